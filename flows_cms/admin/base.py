"""What the model admins share."""

from typing import Any, ClassVar

from django.contrib import admin, messages
from django.db import IntegrityError
from django.db.models import RestrictedError
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext as _

from ..access import Access
from ..core.rehearsal.state import flatten
from ..editing import Editor
from ..models import Flow
from ..models.primary import atomic
from .forms.page import PageForm
from .places import admin_url
from .samples import sample_state


def editor(request: HttpRequest) -> Editor:
    return Editor(request.user.get_username(), Access(request.user).structure)


class BaseAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    def url(self, name: str, *args: object, **query: object) -> str:
        return admin_url(self.admin_site, name, *args, **query)

    def page(self, request: HttpRequest, template: str, **context: Any) -> TemplateResponse:
        request.current_app = self.admin_site.name
        shared = {"opts": self.opts, "access": Access(request.user), "subtitle": None}
        context = self.admin_site.each_context(request) | shared | context
        return TemplateResponse(request, f"flows_cms/{template}.html", context)

    def has_module_permission(self, request: HttpRequest) -> bool:
        return self.has_view_permission(request)

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return Access(request.user).view


class PageAdmin(BaseAdmin):
    """For a part of a draft, whose page is a ``PageForm`` laid out by its own template.

    Each write holds the flow's lock from its first read.
    """

    form: Any
    flow_lookup: ClassVar[str]
    """The lookup from a flow to this model's id."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return Access(request.user).structure

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return Access(request.user).wording

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return Access(request.user).structure

    def changeform_view(
        self,
        request: HttpRequest,
        object_id: str | None = None,
        form_url: str = "",
        extra_context: Any = None,
    ) -> HttpResponse:
        if request.method != "POST":
            return super().changeform_view(request, object_id, form_url, extra_context)
        with atomic():
            flows = self.lock(request, object_id)
            if object_id and self.has_change_permission(request) and not flows.exists():
                return self._deleted_meanwhile(request)
            try:
                return super().changeform_view(request, object_id, form_url, extra_context)
            except Http404:
                # The flow or subflow that was being added to.
                return self._deleted_meanwhile(request)
            except IntegrityError:
                # Two people added the same slug at once. This time the form says so.
                return super().changeform_view(request, object_id, form_url, extra_context)

    def delete_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> Any:
        if request.method != "POST":
            return super().delete_view(request, object_id, extra_context)
        try:
            with atomic():
                self.lock(request, object_id)
                return super().delete_view(request, object_id, extra_context)
        except RestrictedError as error:
            # Rows that the document does not show, such as the cases of a function with no branch.
            rows = ", ".join(sorted(map(str, error.restricted_objects)))
            messages.error(request, _("Nothing was deleted, because these refer to it: %s") % rows)
            return HttpResponseRedirect(request.path)

    def lock(self, request: HttpRequest, object_id: str | None) -> Any:
        if object_id:
            return Flow.objects.filter(**{self.flow_lookup: as_id(object_id)}).lock()
        return Flow.objects.filter(pk=as_id(parameter(request, "flow"))).lock()

    def _deleted_meanwhile(self, request: HttpRequest) -> HttpResponse:
        prose = ("name", "role_message", "notes", "content", "description", "text")
        tables = ("metadata", "extras", "sample_values")
        typed = [
            text
            for name, text in request.POST.items()
            if text not in ("", "[]") and name.rpartition("-")[2] in prose + tables
        ]
        title = _("This %s has been deleted") % self.opts.verbose_name
        return self.page(request, "deleted", title=title, typed=typed)

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        return []

    def get_form(
        self, request: HttpRequest, obj: Any = None, change: bool = False, **kw: Any
    ) -> Any:
        return type(self.form.__name__, (self.form,), {"request": request})

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        if form.has_edits():
            form.save_all(editor(request))

    def construct_change_message(
        self, request: HttpRequest, form: Any, formsets: Any, add: bool = False
    ) -> Any:
        return [{"added": {}}] if add else form.summary() if form.has_edits() else ""

    def log_change(self, request: HttpRequest, obj: Any, message: Any) -> Any:
        return super().log_change(request, obj, message) if message else None

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **options: Any
    ) -> HttpResponse:
        form = context["adminform"].form
        context |= {"form": form, "access": form.access, "subtitle": None}
        if form.formsets:
            samples = {"samples": flatten(sample_state(form.flow))}
            context |= {"flow": form.flow, "script_data": form.choices.script_data() | samples}
            context |= self.overview(request, form)
        return super().render_change_form(request, context, *args, **options)

    def overview(self, request: HttpRequest, form: PageForm) -> dict[str, Any]:
        """What the page shows around the form."""
        raise NotImplementedError


def parameter(request: HttpRequest, name: str) -> str:
    return request.GET.get(name) or request.POST.get(name) or ""


def as_id(text: str) -> int:
    """The number in a URL or a form, or 0, which no row has."""
    return int(text) if text.isascii() and text.isdigit() and len(text) < 19 else 0
