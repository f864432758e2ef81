"""Reading a draft's history: earlier drafts, a node's earlier states, and who changed what."""

import json
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from itertools import groupby
from typing import Any

from django.db.models import Q, QuerySet

from ..core.changes.diff import undone
from ..core.changes.renaming import Renames, in_sequence, inverse, renamed
from ..core.changes.snapshot import Snapshot
from ..core.format.parts import NodeKey, Notes
from ..models import Flow, KeptChange, KeptDraft
from ..models.kept import as_text, read_key


def changes_of(flow: Flow) -> QuerySet[KeptChange]:
    found: QuerySet[KeptChange] = KeptChange.objects.filter(kept__flow=flow)
    return found


def draft_before(kept: KeptDraft, now: Snapshot) -> Snapshot:
    """The draft with that edit, and each one since, taken back."""
    if kept.body:
        notes = Notes.from_json(json.loads(kept.notes_json))
        return Snapshot.of(json.loads(kept.body), notes, now.settings["sample_values"], now.bot)
    since = changes_of(kept.flow).filter(kept__gte=kept.pk).order_by("-kept_id", "id")
    for _kept_id, rows in groupby(since, lambda row: row.kept_id):
        now = undone(now, (row.change for row in rows))
    return now


def part_before(row: KeptChange, now: Snapshot) -> Snapshot:
    """The draft with one node, or some settings, as they were before a change, in today's names."""
    change, later = row.change, renames(row.kept.flow, kept__gt=row.kept_id)
    old = change.old or {}
    if change.key is None:
        settings = renamed(now.with_settings(**old), later).settings
        return now.with_settings(**{name: settings[name] for name in old if name != "order"})
    ((key, node),) = renamed(Snapshot(now.settings, {change.key: old}), later).nodes.items()
    return undone(now, [replace(change, key=key, old=node, new=None, former_key=None)])


def renames(flow: Flow, **which: Any) -> Renames:
    """From the names before the matching changes to the names after them."""
    return in_sequence(step for _kept_id, step in _renaming_steps(flow, **which))


def renames_between(flow: Flow, start: datetime, end: datetime | None = None) -> Renames:
    """From the names at one time to those at another, or now."""
    if end is None:
        return renames(flow, kept__created_at__gt=start)
    if end < start:
        return inverse(renames_between(flow, end, start))
    return renames(flow, kept__created_at__range=(start, end))


def _renaming_steps(flow: Flow, **which: Any) -> Iterator[tuple[int, Renames]]:
    rows = changes_of(flow).filter(**which).exclude(former_key="").order_by("kept_id")
    for kept_id, step in groupby(rows.values_list("kept", "former_key", "key"), lambda r: r[0]):
        yield kept_id, {_key(old): _key(new) for _id, old, new in step}


def _key(text: str) -> NodeKey:
    return NodeKey(*json.loads(text))


def node_changes(flow: Flow, key: NodeKey) -> QuerySet[KeptChange]:
    """The changes to a node, under this name and its earlier ones, newest first."""
    earlier, before = Q(pk__in=[]), Q()
    for kept_id, step in reversed(list(_renaming_steps(flow))):
        if former := inverse(step).get(key):
            earlier |= before & Q(key=as_text(key), kept__gte=kept_id)
            key, before = former, Q(kept__lt=kept_id)
        elif key in step:
            # Until then the name was another node's.
            before &= Q(kept__gt=kept_id)
            break
    found = changes_of(flow).filter(earlier | (before & Q(key=as_text(key))))
    return found.select_related("kept").defer("kept__body").order_by("-id")


def last_notes(flow: Flow, keys: list[NodeKey]) -> dict[NodeKey, str]:
    """The notes that deleted nodes had."""
    removals = changes_of(flow).filter(new="", key__in=map(as_text, keys))
    found = (row.change for row in removals)
    return {
        change.key: change.old.get("notes", "") for change in found if change.key and change.old
    }


def authors(
    flow: Flow, start: datetime | None, end: datetime | None, *, served_only: bool = True
) -> dict[NodeKey | None, list[str]]:
    """Who changed each node, or what is served of it, between two times, by its name at the end."""
    rows = changes_of(flow).filter(served=True) if served_only else changes_of(flow)
    rows = rows.filter(kept__created_at__gt=start) if start else rows
    rows = rows.filter(kept__created_at__lte=end) if end else rows
    found: dict[str, dict[str, None]] = {}
    columns = rows.values_list("kept", "key", "former_key", "kept__author")
    for _kept_id, step in groupby(columns, lambda row: row[0]):
        # All are taken out before any is put back, since two nodes may have swapped names.
        edited = [(key, found.pop(former or key, {}) | {by: None}) for _id, key, former, by in step]
        for key, names in edited:
            found[key] = found.get(key, {}) | names
    return {read_key(key): list(filter(None, names)) for key, names in found.items()}


def authors_before_history(flow: Flow, start: datetime | None, end: datetime) -> set[str]:
    """Who wrote nodes between two times in ways that have no changes kept, as by creating them."""
    first = flow.kept_drafts.filter(body="").values_list("created_at", flat=True).last()
    until = min(first or end, end)
    if start and start >= until:
        return set()
    overwritten = changes_of(flow).filter(written_at__lt=until).order_by()
    written = [
        *flow.nodes.order_by().values_list("edited_by", "edited_at").distinct(),
        *overwritten.values_list("written_by", "written_at").distinct(),
    ]
    return {by for by, at in written if by and at and at < until and (not start or at > start)}


def former_bots(flow: Flow) -> list[tuple[datetime, str]]:
    """Each time that the flow was given to another bot, with the one that it left."""
    rows = changes_of(flow).filter(key="", old__contains='"bot":')
    settings = ((at, json.loads(old)) for at, old in rows.values_list("kept__created_at", "old"))
    return [(at, old["bot"]) for at, old in settings if "bot" in old]


def with_this_bot_since(flow: Flow) -> datetime | None:
    return max((at for at, _bot in former_bots(flow)), default=None)
