"""What the model admins share: their URLs, their page frame, and refusals that say whom to ask."""

from collections.abc import Callable, Collection, Mapping
from functools import wraps
from typing import Any, ClassVar

from django.conf import settings
from django.contrib import admin
from django.core.exceptions import (
    BadRequest,
    ObjectDoesNotExist,
    PermissionDenied,
    RequestDataTooBig,
    SuspiciousOperation,
    TooManyFieldsSent,
    TooManyFilesSent,
)
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, QueryDict
from django.template.response import TemplateResponse
from django.urls import URLPattern, path
from django.utils.translation import gettext as _
from django.views.decorators.csrf import csrf_exempt, csrf_protect

from ..access import Actor, NotAllowed, NotFound, Right, refusal
from ..models.primary import primary
from .keeping import script_context
from .places import admin_url

View = Callable[..., HttpResponseBase]


def actor_of(request: HttpRequest) -> Actor:
    actor: Actor | None = getattr(request, "flows_cms_actor", None)
    if actor is None:
        actor = vars(request)["flows_cms_actor"] = Actor.of(request.user)
    return actor


def offers(rights: Collection[Right]) -> dict[str, bool]:
    """Rights as a template reads them, to offer only what will not be refused."""
    held = {right.name.lower(): right in rights for right in Right}
    return held | {"publish": held["production"] or held["other_labels"]}


class BaseAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    """Uses Django's list, and pages of its own for all else, since only operations may write."""

    pages: ClassVar[Mapping[str, tuple[str, Any]]]
    """For each URL name, without the app's prefix, its route and its class of page."""

    opens_with: ClassVar[Right] = Right.VIEW

    show_add_link = True
    """Django-unfold shows no Add button without it."""

    def get_urls(self) -> list[URLPattern]:
        views = {f"{self.opts.model_name}_changelist": ("", self.changelist_view)}
        for name, (route, page) in self.pages.items():
            views[name] = route, page.as_view(admin=self)
        urls = [
            path(route, self._guarded(view), name=f"flows_cms_{name}")
            for name, (route, view) in views.items()
        ]
        return [*urls, path("<path:unknown>/", self._guarded(_not_found))]

    def _guarded(self, view: View) -> View:
        @wraps(view)
        def answer(request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
            try:
                if "%00" in request.get_full_path():
                    raise BadRequest
                if not self.has_view_permission(request):
                    raise PermissionDenied
                if not as_id(str(kwargs.get("object_id", 1))):
                    raise NotFound
                return view(request, **kwargs)
            except PermissionDenied:
                return self.refuse(request, refusal(self.opens_with, None))
            except (Http404, ObjectDoesNotExist):
                return self.refuse(request, NotFound())
            except (NotAllowed, NotFound) as error:
                return self.refuse(request, error)
            except (BadRequest, SuspiciousOperation) as error:
                return self.refuse(request, _unreadable(error))

        # An operation opens its own transaction, and SQLite waits for a lock only at its start.
        view_for_staff = self._explaining_limits(self.admin_site.admin_view(answer))
        return transaction.non_atomic_requests(primary())(view_for_staff)

    def _explaining_limits(self, view: View) -> View:
        """Checks CSRF here, since the middleware gives a request that is too large a bare 400."""
        protected = csrf_protect(view)

        @csrf_exempt
        @wraps(view)
        def answer(request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
            try:
                return protected(request, **kwargs)
            except (RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent) as error:
                if not self.admin_site.has_permission(request):
                    raise
                request.POST = QueryDict()
                return self.refuse(request, _unreadable(error))

        return answer

    def refuse(self, request: HttpRequest, error: Exception) -> TemplateResponse:
        status, title = {
            NotAllowed: (403, _("Not allowed")),
            NotFound: (404, _("Not found")),
        }.get(type(error), (400, _("Not understood")))
        response = self.page(
            request, "refused", title=title, reason=str(error), missing=status == 404
        )
        response.status_code = status
        return response

    def url(self, name: str, *args: object, **query: object) -> str:
        return admin_url(self.admin_site, name, *args, **query)

    def page(self, request: HttpRequest, template: str, **context: Any) -> TemplateResponse:
        request.current_app = self.admin_site.name
        shared = {"opts": self.opts, "access": offers(actor_of(request).anywhere), "subtitle": None}
        shared["keeping"] = script_context(request)
        context = self.admin_site.each_context(request) | shared | context
        return TemplateResponse(request, f"flows_cms/{template}.html", context)

    def response_action(self, request: HttpRequest, *args: Any, **options: Any) -> Any:
        if not all(map(as_id, request.POST.getlist("_selected_action"))):
            raise BadRequest
        return super().response_action(request, *args, **options)

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        """Only the list's own filters. Django passes on others that the database then fails on."""
        return lookup in (getattr(each, "parameter_name", each) for each in self.list_filter)

    def has_module_permission(self, request: HttpRequest) -> bool:
        return self.has_view_permission(request)

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.opens_with in actor_of(request).anywhere

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


def _unreadable(error: Exception) -> BadRequest:
    if isinstance(error, TooManyFilesSent):
        text = _("That is more than %d files, so nothing was changed. Send them as one zip.")
        return BadRequest(text % settings.DATA_UPLOAD_MAX_NUMBER_FILES)
    return BadRequest(_("This request could not be read, or is too large. Nothing was changed."))


def _not_found(request: HttpRequest, unknown: str) -> HttpResponse:
    raise NotFound


def parameter(request: HttpRequest, name: str) -> str:
    text = request.GET.get(name) or request.POST.get(name) or ""
    if "\0" in text:
        raise BadRequest
    return text


def as_id(text: str) -> int:
    """The number in a URL or a form, or 0, which no row has."""
    return int(text) if text.isascii() and text.isdigit() and len(text) < 19 else 0
