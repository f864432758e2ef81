"""Taking in a batch of calls. Each counts once, however often it is sent."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from uuid import UUID

from django.db import connections

from ..access import NotAllowed
from ..caching import BoundedCache
from ..core.calls.figures import Figures, trouble_kinds
from ..core.calls.records import CallRecord
from ..core.format.parts import FlowDraft
from ..core.graph.links import FlowGraph
from ..editing.inserting import insert
from ..models import ApiKey, Call, CallDay, Flow, Version
from ..models.calls import FALLBACK, day_of, kept_since, storable
from ..models.primary import primary
from ..operations import locked
from .expiry import prune_some
from .judging import judge

CLOCK_SKEW = timedelta(days=1)
"""How far a bot's clock may be ahead. Such a call counts as having just started."""

_node_names: BoundedCache[frozenset[str]] = BoundedCache(8_000_000)


@dataclass
class Receipt:
    stored: int = 0
    repeated: int = 0
    refused: dict[UUID, str] = field(default_factory=dict)
    """Why, for each call that can never be stored. It does not hold up the rest."""


def take_in(key: ApiKey, records: list[CallRecord]) -> Receipt:
    """Store the calls that are new. Raises ``NotAllowed`` unless the key reports for them all."""
    if not key.reports:
        raise NotAllowed("This key only reads. Make one with --reports LABEL.")
    if any(record.label not in (None, key.reports) for record in records):
        raise NotAllowed(f"This key reports only for '{key.reports}'.")
    by_slug = defaultdict(list)
    for record in records:
        by_slug[record.flow].append(record)
    receipt = Receipt()
    own = {"bot": key.bot, "slug__in": list(by_slug)}
    with locked(**own):
        ids = dict(Flow.objects.filter(**own).values_list("slug", "pk"))
        for slug, sent in by_slug.items():
            if new := _sift(ids.get(slug), sent, receipt):
                _store(ids[slug], key.reports, new)
                receipt.stored += len(new)
                judge(ids[slug], key.reports)
    prune_some()
    return receipt


def _sift(flow_id: int | None, records: list[CallRecord], receipt: Receipt) -> list[CallRecord]:
    """The records to store. The others are noted on the receipt."""
    if flow_id is None:
        # The same words for another bot's flow as for one that does not exist.
        receipt.refused |= {record.id: "This key has no such flow." for record in records}
        return []
    known = Call.objects.filter(flow=flow_id, uuid__in=[record.id for record in records])
    seen = set(known.values_list("uuid", flat=True))
    nodes = _nodes_by_version(flow_id, {record.version or FALLBACK for record in records})
    earliest, latest = kept_since().astimezone(UTC), datetime.now(UTC) + CLOCK_SKEW
    new = []
    for record in records:
        if record.id in seen:
            receipt.repeated += 1
        elif record.started < earliest:
            # Its first copy may have expired, and then it would count twice.
            receipt.refused[record.id] = "It is older than this CMS keeps calls."
        elif record.started > latest:
            receipt.refused[record.id] = "It starts in the future. Check the bot's clock."
        elif record.version and record.version not in nodes:
            receipt.refused[record.id] = f"The flow has no version {record.version}."
        elif record.version and not record.nodes() <= nodes[record.version]:
            receipt.refused[record.id] = f"It names a node that version {record.version} lacks."
        else:
            seen.add(record.id)
            new.append(record)
    return new


def _nodes_by_version(flow_id: int, numbers: set[int]) -> dict[int, frozenset[str]]:
    found = {}
    for version in Version.objects.filter(flow=flow_id, number__in=numbers).only(
        "number", "digest"
    ):
        names = _node_names.get(version.digest)
        if names is None:
            names = frozenset(FlowGraph(FlowDraft.model_validate_json(version.body)).runtime_nodes)
            _node_names.put(version.digest, names, 200 * len(names))
        found[version.number] = names
    return found


def _store(flow_id: int, label: str, records: list[CallRecord]) -> None:
    now, database = datetime.now(UTC), connections[primary()]
    rows = []
    by_day = defaultdict(list)
    for record in records:
        started, number = min(record.started, now), record.version or FALLBACK
        rows.append(
            {
                "flow_id": flow_id,
                "uuid": record.id.hex,
                "number": number,
                "label": label,
                "variant": record.variant,
                "reference": record.reference,
                "started_at": database.ops.adapt_datetimefield_value(storable(started)),
                "stale": record.stale,
                "troubles": " ".join(sorted(kind.mark for kind in trouble_kinds(record))),
                "body": record.as_json(),
            }
        )
        by_day[record.variant, day_of(started), number].append(record)
    insert(Call, rows)
    _count(flow_id, label, by_day)


def _count(flow_id: int, label: str, by_day: dict[tuple[str, date, int], list[CallRecord]]) -> None:
    variants, days, numbers = map(set, zip(*by_day, strict=True))
    stored = CallDay.objects.filter(
        flow=flow_id, label=label, variant__in={"", *variants}, day__in=days, number__in=numbers
    )
    rows = {(row.variant, row.day, row.number): row for row in stored}
    added: dict[tuple[str, date, int], Figures] = defaultdict(Figures)
    for (own_variant, day, number), records in by_day.items():
        figures = Figures.of(records)
        troubled = [record for record in records if record.troubles]
        for variant in {"", own_variant}:
            if (key := (variant, day, number)) not in rows:
                rows[key] = CallDay(
                    flow_id=flow_id, label=label, variant=variant, day=day, number=number
                )
            rows[key].calls += len(records)
            rows[key].troubled += len(troubled)
            rows[key].stale += sum(record.stale for record in troubled)
            added[key] += figures
    for key, figures in added.items():
        rows[key].figures = (Figures.from_json(rows[key].figures) + figures).as_json()
        rows[key].pk = None  # The statement finds a stored row by its unique fields.
    CallDay.objects.bulk_create(
        [rows[key] for key in added],
        update_conflicts=True,
        unique_fields=["flow", "variant", "day", "label", "number"],
        update_fields=["calls", "troubled", "stale", "figures"],
    )
