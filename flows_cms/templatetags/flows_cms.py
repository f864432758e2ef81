"""Tags that load a static file in any site, whatever its origins and content security policy."""

from django import template
from django.templatetags.static import static
from django.utils.html import format_html

from ..scenarios.llm import llm_for

register = template.Library()


@register.simple_tag(takes_context=True)
def script(context: template.Context, path: str) -> str:
    """A classic script, since a browser refuses a module from another origin without CORS."""
    return format_html('<script defer src="{}"{}></script>', static(path), _nonce(context))


@register.simple_tag(takes_context=True)
def stylesheet(context: template.Context, path: str) -> str:
    return format_html('<link rel="stylesheet" href="{}"{}>', static(path), _nonce(context))


@register.filter
def has_llm(bot: str) -> bool:
    return llm_for(bot) is not None


def _nonce(context: template.Context) -> str:
    # Django puts its nonce in the context, and django-csp on the request. Each is false until read.
    nonce = context.get("csp_nonce", getattr(context.get("request"), "csp_nonce", None))
    return "" if nonce is None else format_html(' nonce="{}"', nonce)
