"""Versions, label moves and kept drafts: listing, reading, comparing and restoring."""

from typing import Any, NamedTuple

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.formats import date_format
from django.utils.timezone import template_localtime  # type: ignore[attr-defined]
from django.utils.translation import gettext as _

from ... import editing
from ...core.changes.diff import changes
from ...core.format.parts import Document
from ...core.problems import FlowError
from ...models import KeptDraft, Version
from ...models.fields import DRAFT
from ...publishing import find_version
from ..base import as_id, editor
from .base import FlowPage

PER_PAGE = 25
KEPT = "kept:"


class Source(NamedTuple):
    title: str
    document: Document
    row: Version | KeptDraft | None


class SourcePage(FlowPage):
    def source(self, name: str) -> Source:
        """What a parameter names: the draft, a version's number, a label or ``kept:ID``."""
        at = self.parameter(name) or DRAFT
        if at == DRAFT:
            return Source(_("the draft"), self.review.draft.document, None)
        if at.startswith(KEPT):
            kept = get_object_or_404(self.flow.kept_drafts, pk=as_id(at.removeprefix(KEPT)))
            time = date_format(template_localtime(kept.created_at), "DATETIME_FORMAT")
            return Source(_("the draft of %s") % time, kept.document(), kept)
        version = find_version(self.flow, at)
        return Source(str(version), version.document(), version)


class HistoryPage(FlowPage):
    def get(self, request: HttpRequest) -> HttpResponse:
        flow = self.flow
        moves = flow.moves.select_related("version", "previous")
        tabs: dict[str, tuple[str, Any]] = {
            "versions": (_("Versions"), flow.versions.defer("body")),
            "moves": (_("Label moves"), moves.defer("version__body", "previous__body")),
            "kept": (_("Kept drafts"), flow.kept_drafts.defer("body", "notes_json")),
        }
        tab = self.parameter("tab") if self.parameter("tab") in tabs else "versions"
        labels = list(flow.labels.with_versions())
        target = self.default_label if self.access.publish else ""
        return self.render(
            "history",
            title=_("History"),
            tabs={name: title for name, (title, _rows) in tabs.items()},
            tab=tab,
            page=Paginator(tabs[tab][1], PER_PAGE).get_page(request.GET.get("page")),
            labels=labels,
            movable=[label for label in labels if self.access.may_move(label.name)],
            target=target,
            been_live=set(flow.moves.filter(label=target).values_list("version", flat=True)),
            live=next((label.version for label in labels if label.name == target), None),
        )


class VersionPage(SourcePage):
    def get(self, request: HttpRequest) -> HttpResponse:
        source = self.source("at")
        return self.render(
            "version",
            title=_("Read %s") % source.title,
            row=source.row,
            **self.paged(changes(None, source.document)),
        )


class ComparePage(SourcePage):
    def get(self, request: HttpRequest) -> HttpResponse:
        old, new = self.source("old"), self.source("new")
        if new.row is None and isinstance(old.row, Version):
            found = self.review.changes_from(old.row)
        else:
            found = changes(old.document, new.document)
        title = _("From %(old)s to %(new)s") % {"old": old.title, "new": new.title}
        return self.render("compare", title=title, **self.paged(found, self.places))


class RestorePage(SourcePage):
    needs = "wording"

    def get(self, request: HttpRequest) -> HttpResponse:
        source = self._chosen()
        found = changes(self.review.draft.document, source.document)
        return self.render("restore", title=_("Restore %s") % source.title, **self.paged(found))

    def post(self, request: HttpRequest) -> HttpResponse:
        source = self._chosen()
        if source.row and editing.restore(source.row, editor(request)):
            message = _("Restored %s, and kept the draft that it replaced in the history.")
            self.admin.log_change(request, self.flow, _("Restored %s.") % source.title)
        else:
            message = _("The draft was already the same as %s.")
        messages.success(request, message % source.title)
        return self.back()

    def _chosen(self) -> Source:
        source = self.source("at")
        if source.row is None:
            raise FlowError(_("Choose what to restore on the history page."))
        return source
