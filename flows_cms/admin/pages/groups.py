"""Reviewing several flows on one page, and publishing or rolling them back together."""

from functools import cached_property, partial
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from ... import publishing
from ...access import NotFound, Right
from ...core.problems import FlowError
from ...models import PRODUCTION, Flow, Label, LabelMove
from ...publishing import Release, ReleaseGroup, Targets
from ...publishing.gates import holds_on
from ...scenarios.running import run_in_request
from ..base import as_id, offers
from ..places import Places, shown_verdict
from ..scenarios.base import answer_run, run_buttons
from .base import STAGING, ConfirmPage
from .releasing import ReleaseForm
from .value_changes import shown_values

MAX_FLOWS = 200
WAYS = {
    "drafts": gettext_lazy("Drafts and values"),
    "values": gettext_lazy("The values only"),
    "back": gettext_lazy("Roll back"),
}


class GroupPage(ConfirmPage[ReleaseGroup]):
    """The flows are each ``flow``, all those of a ``bot``, or those released in one ``step``."""

    template = "group"
    nothing_done = gettext_lazy("Nothing was published.")

    @cached_property
    def form(self) -> ReleaseForm:
        return ReleaseForm(self.request.POST or None)

    @property
    def way(self) -> str:
        way = "back" if self.parameter("step") else self.parameter("way")
        return way if way in WAYS else "drafts"

    @cached_property
    def label(self) -> str:
        rights = self.actor.anywhere
        only_others = Right.OTHER_LABELS in rights and Right.PRODUCTION not in rights
        return self.parameter("label") or (STAGING if only_others else PRODUCTION)

    @cached_property
    def targets(self) -> Targets:
        if self.parameter("step"):
            return self._before_step()
        ids = [as_id(each) for each in self.request.GET.getlist("flow")]
        if not ids and (bot := self.parameter("bot")):
            if Right.VIEW not in self.actor.on(bot):
                raise NotFound
            self.actor.require_label(self.label, bot)
            flows = self.actor.flows().filter(bot=bot)
            live = flows.filter(labels__name=self.label)
            ids = list(
                (live if self.way != "drafts" or live else flows).values_list("pk", flat=True)
            )
        if len(ids) > MAX_FLOWS:
            message = _("One page reviews up to %d flows. Choose fewer, or use flows_publish.")
            raise FlowError(message % MAX_FLOWS)
        if self.way == "back":
            return publishing.previous_versions(self.actor, ids, self.label)
        return dict.fromkeys(ids)

    def _before_step(self) -> Targets:
        try:
            moves = LabelMove.objects.filter(step=UUID(self.parameter("step")), label=self.label)
        except ValueError:
            raise NotFound from None
        moves = moves.filter(flow__in=self.actor.flows(), previous__isnull=False)
        return dict(moves.values_list("flow", "previous__number"))

    def preview(self) -> ReleaseGroup:
        only = self.way == "values"
        return publishing.preview_group(self.actor, self.targets, self.label, values_only=only)

    def post(self, request: HttpRequest) -> Any:
        if "run" not in request.POST:
            return super().post(request)
        holds = (hold for each in self.preview().releases for hold in holds_on(each))
        return answer_run(self, [trial for hold in holds for trial in hold.trials])

    def confirm(self, previewed: str) -> HttpResponse | None:
        if not self.form.is_valid():
            return None
        release = partial(
            publishing.release_group,
            self.actor,
            self.targets,
            self.label,
            values_only=self.way == "values",
            previewed=previewed,
            note=self.form.cleaned_data["note"],
            override=self.form.cleaned_data["override"],
        )
        results = publishing.with_scenarios_run(release, run_in_request)
        if not (moved := [each.version for each in results if each.moved]):
            message = _("Nothing was published: all of this was already on %s.")
            messages.warning(self.request, message % self.label)
            return None
        flows = ", ".join(f"{version.flow} ({version})" for version in moved)
        message = _("Live on %(label)s, for new calls: %(flows)s.")
        messages.success(self.request, message % {"label": self.label, "flows": flows})
        return self.back()

    def describe(self, preview: ReleaseGroup) -> dict[str, Any]:
        entries = {release.flow.pk: self._entry(release) for release in preview.releases}
        changes = [(release, change) for release in preview.moving for change in release.changes]
        page = self.paginate(changes)
        for release, change in page:
            entry = entries[release.flow.pk]
            about = {"url": entry["places"] and entry["places"].node(change.key)}
            entry["changes"].append(
                {"change": change, "by": release.authors.get(change.key)} | about
            )
        shut = [entry for entry in entries.values() if entry["shut"]]
        awaits_a_run = bool(shut) and all(entry["awaits_a_run"] for entry in shut)
        self.form.fields["override"].widget.attrs["required"] = not awaits_a_run
        return {
            "title": self._title(),
            "form": self.form,
            "label": self.label,
            "labels": self._labels(preview),
            "way": self.way,
            "ways": {} if self.parameter("step") else self._ways(preview),
            "entries": entries.values(),
            "others": self._others(preview),
            "value_changes": shown_values(preview.moving),
            "page": page,
            "moves": bool(preview.moving),
            "shut": bool(shut),
            "awaits_a_run": awaits_a_run,
            **run_buttons([t for entry in shut for hold in entry["holds"] for t in hold.trials]),
            "may_override": bool(shut) and all(entry["overridable"] for entry in shut),
        }

    def _entry(self, release: Release) -> dict[str, Any]:
        draft = release.draft
        places = Places(self.admin.admin_site, release.flow, draft.draft) if draft else None
        holds = [] if release.blocking else holds_on(release)
        choice = {"values": "only" if release.values_only else None, "at": release.version.number}
        return {
            "release": release,
            "url": self.admin.url("flow_publish", release.flow.pk, label=self.label, **choice),
            "places": places,
            "access": offers(self.actor.on(release.flow.bot)),
            "holds": holds,
            "awaits_a_run": bool(holds) and all(hold.awaits_a_run for hold in holds),
            "shut": bool(release.blocking or holds),
            "overridable": release.goes_back or (holds and all(h.overridable for h in holds)),
            "changes": [],
            **shown_verdict(release.verdict, places),
        }

    def _title(self) -> str:
        return {
            "drafts": _("Publish together to %s"),
            "values": _("Publish the values only to %s"),
            "back": _("Roll %s back together"),
        }[self.way] % self.label

    def _ways(self, preview: ReleaseGroup) -> dict[str, Any]:
        releases = preview.releases
        are_live = all(release.live for release in releases)
        has_values = any(release.edition.values for release in releases)
        try:
            can_go_back = bool(publishing.previous_versions(self.actor, self.targets, self.label))
        except FlowError:
            can_go_back = False
        offered = {"drafts": True, "values": are_live and has_values, "back": can_go_back}
        return {way: title for way, title in WAYS.items() if offered[way] or way == self.way}

    def _labels(self, preview: ReleaseGroup) -> list[str]:
        flows = [release.flow for release in preview.releases]
        names = Label.objects.filter(flow__in=flows).values_list("name", flat=True)
        offered = [PRODUCTION, STAGING, *names] if self.way == "drafts" else [*names]
        return [
            label
            for label in dict.fromkeys(
                [self.label] if self.parameter("step") else [*offered, self.label]
            )
            if all(Right.to_move(label) in self.actor.on(flow.bot) for flow in flows)
        ]

    def _others(self, preview: ReleaseGroup) -> list[Flow]:
        """The other flows of the same bots, which can be added."""
        flows = self.actor.flows().filter(bot__in={each.flow.bot for each in preview.releases})
        flows = flows if self.way == "drafts" else flows.filter(labels__name=self.label)
        return list(flows.exclude(pk__in=list(self.targets))[:MAX_FLOWS])
