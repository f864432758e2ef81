"""Publishing, promoting, rolling back and unpublishing."""

from functools import cached_property, partial
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from ... import publishing
from ...core.problems import errors
from ...models import PRODUCTION, Version
from ...publishing import Release, Withdrawal
from ...publishing.gates import holds_on
from ...publishing.rollouts import roll_out
from ...scenarios.running import run_in_request
from ..base import as_id
from ..forms.fields import Text
from ..forms.widgets import Prose
from ..places import Places, shown_verdict
from ..scenarios.base import RunningPage
from .base import STAGING, ConfirmPage, FlowPage
from .value_changes import shown_values


class ReleaseForm(forms.Form):
    note = Text(
        label=gettext_lazy("Note"),
        strip=True,
        widget=Prose(),
        help_text=gettext_lazy("Why you are doing this, for the history. Optional."),
    )
    override = Text(
        label=gettext_lazy("Why this should go live all the same"),
        strip=True,
        help_text=gettext_lazy(
            "If the checks are right, calls will go wrong. The history records this under your "
            "name."
        ),
    )
    share = forms.IntegerField(
        label=gettext_lazy("Percent of callers"),
        required=False,
        min_value=1,
        max_value=100,
        help_text=gettext_lazy(
            "The others stay on the live version, and it halts itself if it has more trouble. "
            "Leave it empty for all callers."
        ),
    )


class LabelPage(FlowPage):
    @cached_property
    def label(self) -> str:
        return self.parameter("label") or self.default_label

    @cached_property
    def form(self) -> ReleaseForm:
        return ReleaseForm(self.request.POST or None, initial={"share": self.parameter("percent")})


class PublishPage(LabelPage, RunningPage, ConfirmPage[Release]):
    """Shows what a label would change to: the draft or, with ``at``, a version."""

    template = "publish"
    nothing_done = gettext_lazy("Nothing was published.")

    @property
    def content(self) -> dict[str, Any]:
        """What is to be released, as the operations take it."""
        return {"at": self.parameter("at") or None, "values_only": bool(self.parameter("values"))}

    def preview(self) -> Release:
        return publishing.preview_release(self.actor, self.flow_id, self.label, **self.content)

    def post(self, request: HttpRequest) -> Any:
        return self.run(self.preview().trials) if "run" in request.POST else super().post(request)

    def confirm(self, previewed: str) -> HttpResponse | None:
        if not self.form.is_valid():
            return None
        chosen: dict[str, Any] = self.content | self.form.cleaned_data | {"previewed": previewed}
        share = chosen.pop("share") or 100
        subject = self.actor, self.flow_id, self.label
        operation = partial(publishing.release, *subject, **chosen)
        if share < 100:
            operation = partial(roll_out, *subject, share, **chosen)
        published = publishing.with_scenarios_run(operation, run_in_request)
        if not published.moved:
            self._overtaken_by(published.version, share)
            return None
        names = {"number": published.version.number, "label": self.label, "share": share}
        if share < 100:
            message = _("Version %(number)d goes to %(share)d%% of callers.")
            messages.success(self.request, message % names)
            return self.redirect("flow_rollout", self.flow_id, label=self.label)
        message = _("Version %(number)d is live on %(label)s. New calls use it from now on.")
        messages.success(self.request, message % names)
        return self.back()

    def _overtaken_by(self, version: Version, share: int) -> None:
        moves = self.flow.moves.filter(label=self.label)
        if share < 100:
            move = moves.filter(candidate=version).first()
            message = _("Nothing was changed: %(who)s had already given this to that share.")
        else:
            move = moves.filter(version=version, candidate=None).first()
            message = _("Nothing was published: %(who)s had already put this on %(label)s.")
        text = message % {"who": (move and move.author) or _("somebody"), "label": self.label}
        note = self.form.cleaned_data["note"]
        if note and not (move and move.note == note):
            text += " " + _("Your note was not recorded. It is still below.")
        messages.warning(self.request, text)

    def describe(self, preview: Release) -> dict[str, Any]:
        site, draft = self.admin.admin_site, preview.draft
        places = Places(site, preview.flow, draft.draft) if draft else None
        labels = [PRODUCTION, STAGING, *preview.bot.reports, *map(str, preview.flow.labels.all())]
        retreats = preview.retreats_to(as_id(self.parameter("percent")))
        holds = [] if preview.blocking or retreats else holds_on(preview)
        awaits_a_run = bool(holds) and all(hold.awaits_a_run for hold in holds)
        self.form.fields["override"].widget.attrs["required"] = not awaits_a_run
        trials = preview.trials if preview.is_gated and not preview.blocking else []
        at = None if preview.is_new else preview.version.number
        shut = bool(preview.blocking or holds) and not retreats
        overridable = preview.goes_back or (bool(holds) and all(h.overridable for h in holds))
        report = preview.bot.report_for(self.label)
        return {
            "title": self._title(preview),
            "release": preview,
            "flow": preview.flow,
            "form": self.form,
            "label": self.label,
            "labels": list(filter(self.may_move, dict.fromkeys([*labels, self.label]))),
            "borrows_report": report is not None and report.label != self.label,
            "has_errors": bool(errors(preview.verdict.problems)),
            "holds": [hold for hold in holds if not hold.trials],
            "awaits_a_run": awaits_a_run,
            **(self.standing(preview.testbed, trials, at) if trials else {}),
            "lacks_approval": any(hold.code == "needs_approval" for hold in holds),
            "requests": preview.requests + preview.sent_back,
            "is_behind": not (preview.is_new or preview.goes_back)
            and preview.live
            and preview.live.number > preview.version.number,
            "may_share": preview.is_candidate
            or (preview.live and preview.differs and not preview.goes_back),
            "shut": shut,
            "value_changes": shown_values([preview]),
            "may_override": shut and overridable and preview.moves,
            **shown_verdict(preview.verdict, places),
            **self.paged(preview.changes, places, lambda c: {"by": preview.authors.get(c.key)}),
        }

    def _title(self, release: Release) -> str:
        names = {"label": self.label, "number": release.version.number}
        if release.values_only:
            return _("Publish the values only to %(label)s") % names
        if release.draft:
            return _("Publish to %(label)s") % names
        if release.is_candidate and self.parameter("percent"):
            return _("Change the share of version %(number)d") % names
        if release.goes_back and release.live and release.version.number < release.live.number:
            return _("Roll %(label)s back to version %(number)d") % names
        if not release.differs and release.rollout:
            return _("Keep all of %(label)s on version %(number)d") % names
        if not release.version.moves.exists():
            return _("Publish version %(number)d to %(label)s") % names
        return _("Promote version %(number)d to %(label)s") % names


class UnpublishPage(LabelPage, ConfirmPage[Withdrawal]):
    template = "unpublish"
    nothing_done = gettext_lazy("Nothing was unpublished.")

    def preview(self) -> Withdrawal:
        return publishing.preview_withdrawal(self.actor, self.flow_id, self.label)

    def describe(self, preview: Withdrawal) -> dict[str, Any]:
        title = _("Unpublish from %s") % self.label
        return {"title": title, "label": self.label, "live": preview.live}

    def confirm(self, previewed: str) -> HttpResponse:
        publishing.withdraw(self.actor, self.flow_id, self.label, previewed=previewed)
        messages.success(self.request, _("The flow is no longer live on %s.") % self.label)
        return self.back()
