"""Deleting a node or a subflow, which history keeps, and deleting flows, which is final."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple
from uuid import UUID

from django.db.models import Count
from django.utils.translation import gettext as _

from ..access import Actor, NotFound, Right, refusal
from ..core.changes.renaming import without_loose_ends
from ..core.changes.snapshot import Snapshot
from ..core.format.parts import NodeKey
from ..core.graph.links import FlowGraph
from ..core.problems import FlowError, Path
from ..drafts.checking import graph_of
from ..drafts.review import key_of
from ..models import FileBase, Flow, Label, Node, Subflow
from ..operations import confirm, locked, seal
from .plans import Plan, carry_out


class Obstacle(NamedTuple):
    """What has to change before a deletion, and where in the document that is."""

    text: str
    path: Path = ()


@dataclass(frozen=True, slots=True)
class PartDeletion:
    plan: Plan
    obstacles: list[Obstacle]

    @property
    def token(self) -> str:
        return self.plan.token


def preview_delete_part(actor: Actor, row: Node | Subflow) -> PartDeletion:
    flow = actor.flow(row.flow_id, Right.STRUCTURE)
    stored = flow.draft()
    before, graph = flow.snapshot(stored), graph_of(flow.pk, stored)
    if isinstance(row, Node):
        key = key_of(stored, row)
        obstacles = _around_node(graph, key)
        nodes = {other: node for other, node in before.nodes.items() if other != key}
    else:
        name = next((each.name for each in stored.rows.subflows if each.id == row.pk), None)
        if name is None:
            raise NotFound
        obstacles = _runners(graph, name, _("'%s' runs it."))
        nodes = {key: node for key, node in before.nodes.items() if key.subflow != name}
        starts = {
            other: start for other, start in before.settings["flows"].items() if other != name
        }
        before = before.with_settings(flows=starts)
    after = without_loose_ends(Snapshot(before.settings, nodes))
    return PartDeletion(Plan(flow=flow, stored=stored, after=after), obstacles)


def delete_part(
    actor: Actor, row: Node | Subflow, *, previewed: str | None, step: UUID | None = None
) -> None:
    with locked(pk=row.flow_id):
        deletion = preview_delete_part(actor, row)
        _refuse(deletion.obstacles)
        confirm(deletion, previewed)
        carry_out(actor, deletion.plan, _("Before deleting '%s'") % row, step)


def _around_node(graph: FlowGraph, key: NodeKey) -> list[Obstacle]:
    found = []
    for link in graph.incoming.get(key, ()):
        if link.source != key and (link.function or link.resumes):
            via = link.function.name if link.function else _("after its subflow")
            names = {"source": link.source or _("any node"), "via": via}
            found.append(Obstacle(_("'%(source)s' leads here (%(via)s).") % names, link.path))
    if any(other != key and other.subflow == key.subflow for other in graph.nodes):
        if graph.is_start(key):
            found.append(Obstacle(_("It is the start. Mark another node as the start.")))
    elif key.subflow is not None:
        found += _runners(graph, key.subflow, _("It is the only node of a subflow that '%s' runs."))
    return found


def _runners(graph: FlowGraph, subflow: str, text: str) -> list[Obstacle]:
    names = graph.runners.get(subflow, ())
    return [Obstacle(text % name, (*NodeKey(None, name).path, "flow")) for name in names]


def _refuse(obstacles: list[Obstacle]) -> None:
    if obstacles:
        raise FlowError(" ".join(obstacle.text for obstacle in obstacles[:10]))


@dataclass(frozen=True, slots=True)
class FlowsDeletion:
    flows: list[Flow]
    versions: dict[int, int]
    """How many each flow has."""

    obstacles: list[Obstacle]

    @property
    def token(self) -> str:
        return seal([(f.pk, f.slug, f.bot, f.revision, self.versions[f.pk]) for f in self.flows])


def preview_delete_flows(actor: Actor, ids: Collection[int]) -> FlowsDeletion:
    flows = list(actor.flows().filter(pk__in=ids))
    if not flows:
        raise NotFound
    refused = [flow for flow in flows if Right.STRUCTURE not in actor.on(flow.bot)]
    if len(refused) == len(flows):
        raise refusal(Right.STRUCTURE, flows[0].bot)
    obstacles = [Obstacle(f"{flow}: {refusal(Right.STRUCTURE, flow.bot)}") for flow in refused[:10]]
    for label in Label.objects.filter(flow__in=flows).select_related("flow"):
        text = _("%(flow)s is live on %(label)s. Unpublish it first.")
        obstacles.append(Obstacle(text % {"flow": label.flow, "label": label}))
    counts = Flow.objects.filter(pk__in=ids).values_list("pk").annotate(Count("versions"))
    return FlowsDeletion(flows, {flow.pk: 0 for flow in flows} | dict(counts), obstacles)


def delete_flows(actor: Actor, ids: Collection[int], *, previewed: str | None) -> list[Flow]:
    """Delete all of the flows, with their versions and history, or none."""
    with locked(pk__in=ids):
        deletion = preview_delete_flows(actor, ids)
        _refuse(deletion.obstacles)
        confirm(deletion, previewed)
        Flow.objects.filter(pk__in=[flow.pk for flow in deletion.flows]).delete()
        FileBase.objects.prune()
    return deletion.flows
