"""How each draft stands to what is live, and whether its bot can still run that."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass
from typing import NamedTuple

from django.utils.translation import get_language

from ..caching import BoundedCache
from ..core.manifest import Manifest
from ..core.problems import FlowProblem, errors
from ..core.validation.variants import check_edition
from ..models import PRODUCTION, Bot, Flow, Label, Version, load_bots
from .review import Review, fresh_reviews


class Summary(NamedTuple):
    digest: str
    errors: int
    warnings: int


class Live(NamedTuple):
    """A label, whether the draft differs from it, and why its bot can no longer run it."""

    label: Label
    differs: bool
    broken: list[FlowProblem]


@dataclass(frozen=True, slots=True)
class Status:
    summary: Summary
    live: list[Live]
    """Production first."""

    @property
    def unpublished(self) -> bool:
        return not self.live or self.live[0].differs

    @property
    def broken(self) -> list[Live]:
        return [live for live in self.live if live.broken]


_summaries: BoundedCache[Summary] = BoundedCache(8_000_000)
_breakages: BoundedCache[list[FlowProblem]] = BoundedCache(8_000_000)


def status(draft: Review) -> Status:
    flow = draft.flow
    return _statuses({flow.pk: draft.bot}, {flow.pk: _summary(draft)})[flow.pk]


def statuses(flows: Collection[Flow]) -> dict[int, Status]:
    """The status of many flows, as they are stored now, by id. A deleted flow has none."""
    stored = Flow.objects.filter(pk__in=[flow.pk for flow in flows])
    stamps = list(stored.values_list("pk", "revision", "bot"))
    bots = load_bots({bot for _pk, _revision, bot in stamps})
    keys = {pk: (revision, bots[bot].fingerprint) for pk, revision, bot in stamps}
    summaries = {pk: found for pk, key in keys.items() if (found := _summaries.get(key))}
    if unknown := keys.keys() - summaries.keys():
        for fresh in fresh_reviews(Flow.objects.filter(pk__in=unknown)):
            summaries[fresh.flow.pk] = _summaries.put(keys[fresh.flow.pk], _summary(fresh), 0)
    return _statuses({pk: bots[bot] for pk, _revision, bot in stamps}, summaries)


def version_problems(version: Version, manifest: Manifest) -> list[FlowProblem]:
    return check_edition(version.edition, manifest).problems


def _summary(draft: Review) -> Summary:
    count = len(errors(draft.problems))
    return Summary(draft.edition.digest, count, len(draft.problems) - count)


def _statuses(bots: dict[int, Bot], summaries: dict[int, Summary]) -> dict[int, Status]:
    labels = list(Label.objects.with_versions().filter(flow__in=list(summaries)))
    labels.sort(key=lambda label: label.name != PRODUCTION)

    def key(label: Label) -> Hashable:
        return label.version.digest, label.name, bots[label.flow_id].fingerprint, get_language()

    known = {label: _breakages.get(key(label)) for label in labels}
    unknown = [label.version_id for label, broken in known.items() if broken is None]
    versions = {version.pk: version for version in Version.objects.filter(pk__in=unknown)}
    found = {pk: Status(summary, []) for pk, summary in summaries.items()}
    for label, broken in known.items():
        if broken is None:
            if (version := versions.get(label.version_id)) is None:
                continue  # The flow was deleted after its labels were read.
            manifest = bots[label.flow_id].manifest_for(label.name)
            broken = errors(version_problems(version, manifest)) if manifest else []
            _breakages.put(key(label), broken, sum(500 + len(p.message) for p in broken))
        differs = label.version.digest != summaries[label.flow_id].digest
        found[label.flow_id].live.append(Live(label, differs, broken))
    return found
