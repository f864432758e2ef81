"""Versions, label moves and kept drafts: listing, reading, comparing and restoring."""

from functools import cached_property
from typing import Any, NamedTuple

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.utils.formats import date_format
from django.utils.timezone import is_aware, localtime
from django.utils.translation import gettext as _

from ... import editing
from ...access import NotFound, Right, whom_to_ask
from ...core.changes.diff import Change, changes
from ...core.changes.snapshot import Snapshot
from ...core.format.parts import Document
from ...core.problems import FlowError
from ...drafts import history
from ...drafts.review import changes_of_version, key_of
from ...drafts.sources import CHANGE, find_source
from ...drafts.values import value_changes
from ...models import KeptChange, KeptDraft, Label, Version
from ...models.fields import DRAFT
from ...models.releases import CONTENT
from ...publishing.planning import moves_with_this_bot
from ..base import as_id
from ..places import shown_problems
from .base import ConfirmPage, FlowPage
from .parts import PartPage
from .value_changes import shown_changes

STRUCTURE_LISTED = 10


class FlowState(NamedTuple):
    """A state of a flow that a page is about."""

    title: str
    snapshot: Snapshot
    row: Version | KeptDraft | KeptChange | None

    @property
    def document(self) -> Document:
        return self.snapshot.document


class SourcePage(FlowPage):
    def source(self, name: str) -> FlowState:
        """What a parameter names: the draft, or whatever ``find_source`` takes."""
        at = self.parameter(name).strip() or DRAFT
        if at == DRAFT:
            return FlowState(_("the draft"), self.review.snapshot, None)
        row = find_source(self.flow, at)
        if isinstance(row, Version):
            snapshot = Snapshot.of(row.document())
        elif isinstance(row, KeptDraft):
            snapshot = history.draft_before(row, self.review.snapshot)
        else:
            snapshot = history.part_before(row, self.review.snapshot)
        return FlowState(_title(row), snapshot, row)


def _title(row: Version | KeptDraft | KeptChange) -> str:
    if isinstance(row, Version):
        return str(row)
    kept = row if isinstance(row, KeptDraft) else row.kept
    time = localtime(kept.created_at) if is_aware(kept.created_at) else kept.created_at
    names = {"time": date_format(time, "DATETIME_FORMAT")}
    if isinstance(row, KeptDraft):
        return _("the draft of %(time)s") % names
    part = row.change.key or _("the flow's settings")
    return _("%(part)s as it was until %(time)s") % (names | {"part": str(part)})


class HistoryPage(FlowPage):
    def get(self, request: HttpRequest) -> HttpResponse:
        flow = self.flow
        ends = ("version", "previous", "candidate")
        moves = flow.moves.select_related(*ends).defer(
            *(f"{e}__{c}" for e in ends for c in CONTENT)
        )
        tabs: dict[str, tuple[str, Any]] = {
            "versions": (_("Versions"), flow.versions.without_content()),
            "moves": (_("Label moves"), moves),
            "kept": (_("Kept drafts"), flow.kept_drafts.defer("body", "notes_json")),
        }
        if flow.requests.exists():
            tabs["requests"] = _("Requests"), flow.requests.with_versions()
        tab = self.parameter("tab") if self.parameter("tab") in tabs else "versions"
        page = self.paginate(tabs[tab][1])
        return self.render(
            "history",
            title=_("History"),
            tabs={name: title for name, (title, _rows) in tabs.items()},
            tab=tab,
            page=page,
            labels=self.labels,
            movable=[label for label in self.labels if self.may_move(label.name)],
            versions=self._with_offers(list(page)) if tab == "versions" else [],
        )

    @cached_property
    def labels(self) -> list[Label]:
        return list(self.flow.labels.with_versions())

    def _with_offers(self, versions: list[Version]) -> list[tuple[Version, dict[str, bool]]]:
        """For each version, the labels that are offered, and whether that would be a rollback."""
        live = {label.name: label.version for label in self.labels}
        offers: dict[Version, dict[str, bool]] = {version: {} for version in versions}
        for name in filter(self.may_move, dict.fromkeys([self.default_label, *live])):
            moves = moves_with_this_bot(self.flow, name).filter(version__in=versions).order_by()
            been_live = set(moves.values_list("version", flat=True).distinct())
            for version in versions:
                is_older = name in live and version.number < live[name].number
                goes_back = is_older and version.pk in been_live
                if goes_back or (name == self.default_label and version != live.get(name)):
                    offers[version][name] = goes_back
        return list(offers.items())


class VersionPage(SourcePage):
    def get(self, request: HttpRequest) -> HttpResponse:
        source = self.source("at")
        return self.render(
            "version",
            title=_("Read %s") % source.title,
            row=source.row,
            **self.paged(changes(None, source.snapshot)),
        )


class ComparePage(SourcePage):
    def get(self, request: HttpRequest) -> HttpResponse:
        asked = {name: self.parameter(name) or DRAFT for name in ("old", "new")}
        asked["labels"] = self.flow.labels.all()  # type: ignore[assignment]
        try:
            old, new = self.source("old"), self.source("new")
        except FlowError as error:
            return self.render("compare", title=_("Compare"), error=self.explain(error), **asked)
        title = _("From %(old)s to %(new)s") % {"old": old.title, "new": new.title}
        found = self.paged(self._changes(old, new), self.places)
        found["value_changes"] = self._values(old, new)
        return self.render("compare", title=title, **asked, **found)

    def _values(self, old: FlowState, new: FlowState) -> list[dict[str, Any]]:
        if not (isinstance(old.row, Version) and isinstance(new.row, Version | None)):
            return []
        later = new.row or Version.of(self.flow, self.review.edition)
        found = value_changes(self.flow.bot, old.row, later)
        return [shown_changes(found)] if found else []

    def _changes(self, old: FlowState, new: FlowState) -> list[Change]:
        if isinstance(old.row, Version) and new.row is None:
            return self.review.changes_from(old.row)
        if isinstance(old.row, Version) and isinstance(new.row, Version):
            return changes_of_version(old.row, old.snapshot, new.snapshot, new.row.wording_time)
        if Version in (type(old.row), type(new.row)):
            # A version has no notes to compare.
            return changes(Snapshot.of(old.document), Snapshot.of(new.document))
        return changes(old.snapshot, new.snapshot)


class EditPage(FlowPage):
    """What one edit changed, each part of which can be put back by itself."""

    def get(self, request: HttpRequest) -> HttpResponse:
        kept = self.flow.kept_drafts.filter(pk=as_id(self.parameter("kept"))).first()
        if kept is None:
            raise NotFound
        if kept.body:
            return self.redirect("flow_compare", self.flow_id, old=f"kept:{kept.pk}")
        page = self.paginate(kept.changes.all())
        return self.render(
            "edit", title=_("What an edit changed"), kept=kept, page=page, changes=_entries(page)
        )


class NodeHistoryPage(PartPage):
    def get(self, request: HttpRequest) -> HttpResponse:
        key = key_of(self.review.draft, self.row)
        page = self.paginate(history.node_changes(self.flow, key))
        return self.render(
            "node_history",
            title=_("History of %s") % str(key),
            node=self.row,
            page=page,
            changes=_entries(page),
        )


def _entries(rows: Any) -> list[dict[str, Any]]:
    return [
        {"change": row.change, "row": row, "source": f"{CHANGE}:{row.pk}" if row.old else None}
        for row in rows
    ]


def shown_plan(plan: editing.Plan) -> dict[str, Any]:
    """What ``parts/left_out.html`` needs."""
    if not plan.left_out:
        return {}
    names = [str(change.key or _("the flow's settings")) for change in plan.left_out]
    return {
        "left_out": names[:STRUCTURE_LISTED],
        "more_left_out": len(names[STRUCTURE_LISTED:]),
        "designers": whom_to_ask(Right.STRUCTURE, plan.flow.bot),
    }


class RestorePage(FlowPage, ConfirmPage[editing.Plan]):
    template = "restore"

    @cached_property
    def at(self) -> str:
        self.actor.require(Right.WORDING, self.flow.bot)
        if self.parameter("at") in ("", DRAFT):
            raise FlowError(_("Choose what to restore on the history page."))
        return self.parameter("at")

    @cached_property
    def restored(self) -> str:
        return _title(find_source(self.flow, self.at))

    def preview(self) -> editing.Plan:
        return editing.preview_restore(self.actor, self.flow_id, self.at)

    def describe(self, preview: editing.Plan) -> dict[str, Any]:
        return {
            "title": _("Restore %s") % self.restored,
            **shown_plan(preview),
            **shown_problems(preview.new_problems),
            **self.paged(preview.changes),
        }

    def confirm(self, previewed: str) -> HttpResponse | None:
        if not editing.restore(self.actor, self.flow_id, self.at, previewed=previewed):
            messages.info(self.request, _("Nothing was changed, as there is nothing to restore."))
            return None
        if Right.STRUCTURE in self.rights:
            message = _("Restored %s. The draft that it replaced is in the history.")
        else:
            message = _("Restored the wording of %s. The draft that it replaced is in the history.")
        messages.success(self.request, message % self.restored)
        self.admin.log_change(self.request, self.flow, _("Restored %s.") % self.restored)
        return self.back()
