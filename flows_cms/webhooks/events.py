"""Putting an event into words, and storing it beside its cause."""

import re
from collections.abc import Mapping
from html import escape
from uuid import uuid4

from django.conf import settings
from django.urls import NoReverseMatch, reverse
from django.utils import timezone
from django.utils.text import Truncator

from ..conf import read_settings
from ..core.format.served import compact_json
from ..models import Delivery, Flow
from ..models.primary import on_commit
from .receivers import receivers
from .sending import keep_sending

NOTE_LENGTH = 500
_LOOKALIKES = str.maketrans("*`~_@", "∗ˋ∼ˍ＠")
# Within a word, Slack takes none of _, @ and : for markup, so names and addresses stay exact.
_MARKUP = re.compile(r"[*`~]|(?<![^\W_])[_@]|_(?![^\W_])")
_EMOJI = re.compile(r":(?=[a-z][\w+-]*:)")


def announce(
    kind: str, sentence: str, flow: Flow, data: Mapping[str, object], *, page: str = "history"
) -> None:
    """Store an event for each receiver. Call it in the transaction of what it announces.

    ``sentence`` is a format, filled from ``data`` and the flow's ``flow`` and ``bot``. A ``note``
    in the data follows it, and then a link to the flow's ``page``.
    """
    listed = receivers()
    if not listed:
        return
    data = {"flow": flow.slug, "bot": flow.bot, **data, "url": _link(flow, page)}
    text = sentence % {name: plain(str(value)) for name, value in data.items()}
    if note := data.get("note"):
        text += f": “{plain(str(note))}”"
    event = {"type": kind, "text": f"{text} {data['url']}".strip(), "data": data}
    shared = {"message_id": f"msg_{uuid4().hex}", "due_at": timezone.now()}
    Delivery.objects.bulk_create(
        Delivery(receiver=receiver, position=position, body=compact_json(event), **shared)
        for position, receiver in enumerate(listed)
    )
    on_commit(keep_sending)


def plain(text: str) -> str:
    """Text on one line, in which Slack finds no mention, link label or formatting."""
    line = Truncator(" ".join(text.split())).chars(NOTE_LENGTH)
    line = _MARKUP.sub(lambda found: found[0].translate(_LOOKALIKES), line)
    return escape(_EMOJI.sub(":\u200b", line), quote=False)


def _link(flow: Flow, page: str) -> str:
    try:
        path = reverse(f"admin:flows_cms_flow_{page}", args=[flow.pk])
    except NoReverseMatch:
        return ""
    if site := read_settings().site_url:
        return site.rstrip("/") + path
    host = next((host for host in settings.ALLOWED_HOSTS if host[:1] not in "*."), "localhost")
    return f"{'https' if settings.SESSION_COOKIE_SECURE else 'http'}://{host}{path}"
