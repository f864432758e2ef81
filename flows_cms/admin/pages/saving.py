"""What the pages that edit a flow, a node or a subflow share: showing a form, and saving it."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, ClassVar

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from ... import editing
from ...access import NotAllowed, NotFound, Right
from ...core.format.wording import WORDING
from ..base import offers
from ..forms.page import SHOWN, PageForm
from ..forms.sending import sent_fields
from ..forms.stale import StaleNotice, answer
from .base import Page

TYPED = {"name", "metadata", "extras"}.union(*WORDING.values()) - {"position", "role"}


class EditorPage(Page):
    template: ClassVar[str]
    form_class: ClassVar[type[PageForm]]
    saves_with: ClassVar[Right] = Right.WORDING

    @cached_property
    def sent(self) -> Mapping[str, str]:
        return sent_fields(self.request)

    @property
    def adding(self) -> bool:
        return "object_id" not in self.kwargs

    def new_subject(self) -> Any:
        """The unsaved row that the add page starts from."""
        raise NotImplementedError

    def overview(self, form: PageForm) -> dict[str, Any]:
        """What the page shows around the form."""
        return {}

    def outline_query(self, form: PageForm) -> dict[str, object]:
        """What opens the flow's page where the person left it."""
        return {}

    def form(self) -> PageForm:
        if self.adding:
            subject = self.new_subject()
        else:
            subject = self.admin.get_queryset(self.request).get(pk=self.kwargs["object_id"])
        data = self.sent if self.request.method == "POST" else None
        return self.form_class(data, subject=subject, actor=self.actor)

    def get(self, request: HttpRequest) -> HttpResponse:
        return self.show(self.form())

    def post(self, request: HttpRequest) -> HttpResponse:
        try:
            form = self.form()
            self.actor.require(self.saves_with, form.flow.bot or None)
            return self.show(form, redrawn=True) if "_redraw" in request.POST else self.save(form)
        except (NotFound, self.admin.model.DoesNotExist):
            if SHOWN not in self.sent:
                raise
            title = _("This %s has been deleted") % self.admin.opts.verbose_name
            return self.render("deleted", title=title, typed=self.typed())

    def save(self, form: PageForm) -> HttpResponse:
        is_valid = form.is_valid()
        edit, ticked = (self.actor, form.seen, form.sheet), answer(self.sent)
        try:
            if is_valid:
                return self.saved(form, editing.save_sheet(*edit, **ticked, step=form.step))
            refused = editing.preview_save_sheet(*edit, **ticked)
        except editing.SaveRefused as error:
            refused = error.preview
        except ValidationError as error:
            form.add_error(None, error)
            return self.show(form)
        except NotAllowed as error:
            if not form.is_demoted:
                raise
            form.add_error(None, str(error))
            return self.show(form)
        form.add_refusals(refused.errors)
        return self.show(form, stale=refused.overtaken and StaleNotice(form, refused.overtaken))

    def saved(self, form: PageForm, save: editing.SheetSave | None) -> HttpResponse:
        request, subject = self.request, form.instance
        if save is None:
            messages.success(request, _("This had already been saved."))
        elif self.adding:
            self.added(subject)
        elif save.writes:
            rows = [*save.edit.saved, *save.edit.deleted, *save.moved]
            parts = [subject._meta.get_field(name).verbose_name for name in save.changed]
            parts += (row._meta.verbose_name for row in rows)
            summary = ", ".join(dict.fromkeys(capfirst(str(part)) for part in parts))
            self.admin.log_change(request, subject, _("Changed: %s.") % summary)
            messages.success(request, _("“%s” was changed successfully.") % subject)
        else:
            messages.success(request, _("There were no changes to save."))
        if "_continue" in request.POST and subject.pk:
            return self.redirect(f"{self.admin.opts.model_name}_change", subject.pk)
        if "_publish" in request.POST:
            return self.redirect("flow_publish", form.flow.pk)
        if "_ask" in request.POST:
            return self.redirect("flow_ask", form.flow.pk)
        return self.redirect("flow_change", form.flow.pk, **self.outline_query(form))

    def added(self, subject: Any) -> None:
        self.admin.log_addition(self.request, subject, [{"added": {}}])
        messages.success(self.request, _("“%s” was added successfully.") % subject)

    def typed(self) -> list[str]:
        texts = (text for name, text in self.sent.items() if name.rpartition("-")[2] in TYPED)
        return [text for text in texts if text not in ("", "[]")]

    def show(self, form: PageForm, **context: Any) -> HttpResponse:
        subject = form.subject
        context |= {
            "title": str(subject) if subject.pk else _("Add %s") % self.admin.opts.verbose_name,
            "form": form,
            "refused": form.is_bound and "redrawn" not in context,
            "original": subject if subject.pk else None,
            "access": offers(form.rights),
            "has_change_permission": self.saves_with in form.rights,
        }
        if form.formsets:
            context |= {"flow": form.flow, "script_data": form.choices.script_data()}
            context |= self.overview(form)
        return self.render(self.template, **context)
