"""Asking for a release, the list of what is waiting, and answering a request."""

from functools import cached_property
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from ..access import Right
from ..core.problems import FlowError
from ..models import PRODUCTION, ReleaseRequest
from ..publishing import preview_release
from ..publishing.approval import State, may_approve, needs_approval
from ..publishing.requests import answer_request, requests_for, waiting_for
from .base import BaseAdmin, actor_of
from .forms.fields import Text
from .forms.widgets import Prose
from .pages.base import FlowPage, Page


class AnswerForm(forms.Form):
    comment = Text(label=gettext_lazy("Comment"), strip=True, widget=Prose())
    state = forms.ChoiceField(choices=State, required=False)


class RequestListPage(Page):
    def get(self, request: HttpRequest) -> HttpResponse:
        page = self.paginate(requests_for(self.actor))
        return self.render("requests", title=_("Release requests"), page=page)


class RequestPage(FlowPage):
    @cached_property
    def asked(self) -> ReleaseRequest:
        return requests_for(self.actor).get(pk=self.kwargs["object_id"])

    @cached_property
    def flow_id(self) -> int:
        return self.asked.flow_id

    def get(self, request: HttpRequest) -> HttpResponse:
        return self._show(AnswerForm())

    def post(self, request: HttpRequest) -> HttpResponse:
        form = AnswerForm(request.POST)
        if form.is_valid():
            state = State(form.cleaned_data["state"] or State.SENT_BACK)
            try:
                answer_request(
                    self.actor, self.kwargs["object_id"], state, form.cleaned_data["comment"]
                )
            except FlowError as error:
                self.tell(error)
            else:
                messages.success(request, _("The request has been %s.") % state.label)
                return self.back()
        return self._show(form)

    def _show(self, form: AnswerForm) -> HttpResponse:
        asked = self.asked
        decides = asked.is_open and self.may_move(asked.label)
        is_guarded = asked.label == PRODUCTION and needs_approval(self.flow.bot)
        approves = decides and is_guarded and asked.state == State.WAITING
        if approves:
            at = asked.version.number
            approves = may_approve(preview_release(self.actor, self.flow_id, asked.label, at=at))
        return self.render(
            "request",
            title=_("Request to release to %s") % asked.label,
            asked=asked,
            form=form,
            decides=decides,
            approves=approves,
            withdraws=asked.is_open and asked.author == self.actor.name,
        )


@admin.register(ReleaseRequest)
class RequestAdmin(BaseAdmin):
    pages = {
        "releaserequest_changelist": ("", RequestListPage),
        "releaserequest_change": ("<int:object_id>/change/", RequestPage),
    }

    def __init__(self, model: Any, admin_site: admin.AdminSite) -> None:
        super().__init__(model, admin_site)
        # It extends the site's admin/index.html. A site that names another keeps the list's link.
        admin_site.index_template = admin_site.index_template or "flows_cms/index.html"

    def get_model_perms(self, request: HttpRequest) -> dict[str, bool]:
        actor = actor_of(request)
        decides = actor.anywhere & {Right.PRODUCTION, Right.OTHER_LABELS}
        return super().get_model_perms(request) if decides and waiting_for(actor).exists() else {}
