"""Asking for a release: the publish page, for someone who leaves the publishing to another."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from ...access import Right, whom_to_ask
from ...models import PRODUCTION
from ...publishing import Release, preview_release
from ...publishing.requests import ask_for_release
from .releasing import PublishPage


class AskPage(PublishPage):
    nothing_done = gettext_lazy("Nothing was asked for.")
    default_label = PRODUCTION

    def may_move(self, label: str) -> bool:
        return True

    def preview(self) -> Release:
        return preview_release(self.actor, self.flow_id, self.label, asking=True, **self.content)

    def describe(self, preview: Release) -> dict[str, Any]:
        return super().describe(preview) | {
            "title": _("Ask for a release to %s") % self.label,
            "asking": True,
            "holds": [],
            "shut": bool(preview.blocking) or not preview.differs,
            "may_override": False,
            "awaits_a_run": False,
            "may_share": False,
        }

    def confirm(self, previewed: str) -> HttpResponse | None:
        if not self.form.is_valid():
            return None
        note = self.form.cleaned_data["note"]
        request, is_new = ask_for_release(
            self.actor, self.flow_id, self.label, previewed=previewed, note=note, **self.content
        )
        if is_new or (request.author, request.note) == (self.actor.name, note):
            publishers = whom_to_ask(Right.to_move(self.label), self.flow.bot, [self.actor.name])
            messages.success(self.request, _("Your request is waiting for %s.") % publishers)
            return self.back()
        message = _("%s has asked for exactly this already, so nothing more was recorded.")
        messages.warning(self.request, message % request.author)
        return None
