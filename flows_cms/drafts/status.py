"""How each draft stands to what is live, and whether its bot can still run that.

The results of the checks are stored, so that a list runs them only for what has changed.
"""

import json
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery, Value
from django.db.models.functions import Coalesce
from django.utils.translation import get_language

from ..core.manifest import Manifest
from ..core.problems import FlowProblem, errors
from ..models import PRODUCTION, Bot, Flow, Label, Version, load_bots
from ..models.derived import DraftSummary, LabelCheck, code_stamp
from ..models.loading import FLOWS_PER_BATCH
from . import reach
from .checking import check_flow
from .review import Review, fresh_reviews

ERRORS_KEPT = 5


class Summary(NamedTuple):
    digest: str
    errors: int
    warnings: int


class Live(NamedTuple):
    """A label, and whether the draft differs from it."""

    label: Label
    differs: bool
    broken: list[str]
    """The first reasons why the bot can no longer run its version."""

    candidate_broken: list[str]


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
        return [live for live in self.live if live.broken or live.candidate_broken]


def status(draft: Review) -> Status:
    flow = draft.flow
    _check_labels(Flow.objects.filter(pk=flow.pk), {flow.bot: draft.bot})
    return _statuses({flow.pk: _summary(draft)})[flow.pk]


def statuses(flows: Collection[Flow]) -> dict[int, Status]:
    """The status of many flows, as they are stored now, by id. A deleted flow has none."""
    stored = Flow.objects.filter(pk__in=[flow.pk for flow in flows])
    update_statuses(stored)
    rows = DraftSummary.stored.filter(flow__in=stored).values_list("pk", *Summary._fields)
    return _statuses({pk: Summary(*summary) for pk, *summary in rows})


def update_statuses(flows: QuerySet[Flow]) -> None:
    """Check those of the drafts and labels that have changed, or whose bots have."""
    bots = _bots(flows)
    _check_drafts(flows, bots)
    _check_labels(flows, bots)


def live_flows(flows: QuerySet[Flow]) -> QuerySet[Flow]:
    return flows.filter(Exists(_labels()))


def flows_not_live(flows: QuerySet[Flow]) -> QuerySet[Flow]:
    return flows.exclude(Exists(_labels()))


def changed_flows(flows: QuerySet[Flow]) -> QuerySet[Flow]:
    """Those that are live, and whose draft differs from their first label."""
    _check_drafts(flows, _bots(flows))
    first = Subquery(_in_order(_labels()).values("version__digest")[:1])
    changed = live_flows(flows).exclude(summary__digest=first)
    labels = Label.objects.with_versions().filter(flow__in=changed).exclude(version__written="")
    firsts = {label.flow_id: label for label in reversed(_in_order(labels))}
    return changed.exclude(pk__in=[label.flow_id for label in _untouched(firsts.values())])


def flows_with_errors(flows: QuerySet[Flow]) -> QuerySet[Flow]:
    _check_drafts(flows, _bots(flows))
    return flows.filter(summary__errors__gt=0)


def flows_with_warnings(flows: QuerySet[Flow]) -> QuerySet[Flow]:
    _check_drafts(flows, _bots(flows))
    return flows.filter(summary__warnings__gt=0)


def broken_flows(flows: QuerySet[Flow]) -> QuerySet[Flow]:
    _check_labels(flows, _bots(flows))
    broken = Q(checked__errors__startswith="[") | Q(checked__candidate_errors__startswith="[")
    return flows.filter(Exists(_labels().filter(broken)))


def version_problems(version: Version, manifest: Manifest) -> list[FlowProblem]:
    return check_flow(version.flow_id, version.edition, manifest).problems


def _labels() -> QuerySet[Label]:
    labels: QuerySet[Label] = Label.objects.filter(flow=OuterRef("pk"))
    return labels


def _in_order(labels: QuerySet[Label]) -> QuerySet[Label]:
    return labels.alias(is_other=~Q(name=PRODUCTION)).order_by("is_other", "name")


def _bots(flows: QuerySet[Flow]) -> dict[str, Bot]:
    return load_bots(set(flows.order_by().values_list("bot", flat=True).distinct()))


def _stamp(bot: Bot) -> str:
    return code_stamp()[:32] + bot.fingerprint[:32]


def _holds(relation: str, bots: Mapping[str, Bot]) -> Q:
    """The related row was made by this code, from today's manifests, for this language."""
    stamps, languages = [_stamp(bot) for bot in bots.values()], ["", get_language()]
    return Q(**{f"{relation}__stamp__in": stamps, f"{relation}__language__in": languages})


def _summary(draft: Review) -> Summary:
    count = len(errors(draft.problems))
    return Summary(draft.edition.digest, count, len(draft.problems) - count)


def _check_drafts(flows: QuerySet[Flow], bots: Mapping[str, Bot]) -> None:
    current = _holds("summary", bots) & Q(summary__revision=F("revision"))
    if stale := list(flows.filter(Q(summary=None) | ~current).order_by()):
        DraftSummary.keep(
            DraftSummary(
                flow=draft.flow,
                revision=draft.flow.revision,
                stamp=_stamp(draft.bot),
                # A warning is accepted in the words that it was shown in.
                language=get_language() or "" if draft.accepted else "",
                wording=draft.edition.written.digest,
                uses=" ".join(draft.edition.used),
                **_summary(draft)._asdict(),
            )
            for draft in fresh_reviews(stale)
        )


def _check_labels(flows: QuerySet[Flow], bots: Mapping[str, Bot]) -> None:
    same = Q(
        checked__digest=F("version__digest"),
        checked__candidate_digest=Coalesce("candidate__digest", Value("")),
        checked__name=F("name"),
        checked__bot=F("flow__bot"),
    )
    labels = Label.objects.filter(flow__in=flows, flow__bot__in=bots).order_by()
    stale = labels.filter(Q(checked=None) | ~(same & _holds("checked", bots)))
    LabelCheck.keep(_label_checks(list(stale.values_list("pk", flat=True)), bots))


def _label_checks(ids: list[int], bots: Mapping[str, Bot]) -> Iterator[LabelCheck]:
    labels = Label.objects.filter(flow__bot__in=bots).select_related("flow", "version", "candidate")
    for start in range(0, len(ids), FLOWS_PER_BATCH):
        for label in labels.filter(pk__in=ids[start : start + FLOWS_PER_BATCH]):
            bot = bots[label.flow.bot]
            manifest = bot.manifest_for(label.name)
            stable, candidate = (_errors(v, manifest) for v in (label.version, label.candidate))
            yield LabelCheck(
                pk=label.pk,
                bot=bot.name,
                name=label.name,
                stamp=_stamp(bot),
                language=get_language() or "" if stable or candidate else "",
                digest=label.version.digest,
                errors=stable,
                candidate_digest=label.candidate.digest if label.candidate else "",
                candidate_errors=candidate,
            )


def _errors(version: Version | None, manifest: Manifest | None) -> str:
    broken = errors(version_problems(version, manifest)) if version and manifest else []
    return json.dumps([problem.message for problem in broken[:ERRORS_KEPT]]) if broken else ""


def _statuses(summaries: dict[int, Summary]) -> dict[int, Status]:
    labels = Label.objects.with_versions().filter(flow__in=list(summaries))
    found = {pk: Status(summary, []) for pk, summary in summaries.items()}
    checked = {name: F(f"checked__{name}") for name in ("errors", "candidate_errors")}
    live = list(_in_order(labels).annotate(**checked))
    differing = {each for each in live if each.version.digest != summaries[each.flow_id].digest}
    differing -= _untouched(differing)
    for label in live:
        broken = (json.loads(getattr(label, name) or "[]") for name in checked)
        found[label.flow_id].live.append(Live(label, label in differing, *broken))
    return found


def _untouched(labels: Collection[Label]) -> set[Label]:
    found: set[Label] = set()
    for bot in reach.with_values(labels):
        _check_drafts(Flow.objects.filter(bot=bot), load_bots([bot]))
        found.update(reach.untouched(bot, labels))
    return found
