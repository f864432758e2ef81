"""A rollout's page: how its two versions compare, and the ways to raise, complete or stop it."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.utils.translation import gettext as _

from ...calls.judging import RolloutTallies
from ...publishing.rollouts import Rollout, preview_rollout, stop_rollout
from .base import ConfirmPage
from .releasing import LabelPage


class RolloutPage(LabelPage, ConfirmPage[Rollout]):
    template = "rollout"

    def preview(self) -> Rollout:
        return preview_rollout(self.actor, self.flow_id, self.label)

    def describe(self, preview: Rollout) -> dict[str, Any]:
        label = preview.label
        tallies = RolloutTallies.of(label)
        return {
            "title": _("Rollout on %s") % label.name,
            "label": label,
            "note": self.form["note"],
            "may_move": self.may_move(label.name),
            "standing": tallies.standing,
            "rows": [
                (_("Stable"), label.version, 100 - label.share, tallies.stable),
                (_("Candidate"), label.candidate, label.share, tallies.candidate),
            ],
        }

    def confirm(self, previewed: str) -> HttpResponse | None:
        self.actor.require_label(self.label, self.flow.bot)
        if not self.form.is_valid():
            return None
        note = self.form.cleaned_data["note"]
        label = stop_rollout(self.actor, self.flow_id, self.label, previewed=previewed, note=note)
        message = _("The rollout has been stopped. New calls all use version %d.")
        messages.success(self.request, message % label.version.number)
        return self.back()
