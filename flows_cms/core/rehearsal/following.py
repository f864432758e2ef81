"""Keeps scenarios in step with a flow whose nodes and functions are renamed."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

from ..changes.diff import Change, changes
from ..changes.renaming import Renames
from ..changes.snapshot import Snapshot
from ..format.parts import NodeKey
from ..graph.links import FlowGraph, RuntimeNode
from ..problems import FlowError
from .conversation import link_taken
from .scenario import Scenario, Turn
from .starting import find_node, is_called

FunctionRenames = Mapping[NodeKey | None, Mapping[str, str]]
"""Old names to new ones, under the former key of their node, or None for global functions."""


def _function_renames(made: Iterable[Change]) -> FunctionRenames:
    """A function counts as renamed if its name is gone and a new one stands in its place."""
    found = {}
    for change in made:
        part = "functions" if change.key else "global_functions"
        old, new = ((side or {}).get(part, []) for side in (change.old, change.new))
        gone = [f for f in old if all(f["name"] != other["name"] for other in new)]
        come = [f for f in new if all(f["name"] != other["name"] for other in old)]
        if pairs := dict(_paired(gone, come)):
            found[change.former_key or change.key] = pairs
    return found


def _paired(gone: list[dict[str, Any]], come: list[dict[str, Any]]) -> Iterator[tuple[str, str]]:
    for old in gone:
        for keys in ("transition_to", "description"), ("transition_to",), ("description",):
            alike = [new for new in come if all(old.get(key) == new.get(key) for key in keys)]
            if len(alike) == 1 and any(old.get(key) for key in keys):
                come.remove(alike[0])
                yield old["name"], alike[0]["name"]
                break


@dataclass(frozen=True)
class Renaming:
    """``graph`` is the flow under its old names."""

    graph: FlowGraph
    nodes: Renames
    functions: FunctionRenames

    @classmethod
    def made_by(cls, made: Sequence[Change], before: Snapshot) -> Self | None:
        """None if the changes rename nothing."""
        nodes = {c.former_key: c.key for c in made if c.former_key and c.key}
        functions = _function_renames(made)
        return cls(FlowGraph(before.flow), nodes, functions) if nodes or functions else None

    @classmethod
    def between(cls, old: Snapshot, new: Snapshot, nodes: Renames) -> Self | None:
        return cls.made_by(changes(old, new, nodes), old)

    def of(self, scenario: Scenario) -> Scenario:
        at = self._find(scenario.start) if scenario.start else self.graph.enter(self.graph.start)
        turns = []
        for turn in scenario.turns:
            renamed, at = self._turn(turn, at)
            turns.append(renamed)
        return scenario.model_copy(update={"start": self._node(scenario.start), "turns": turns})

    def _turn(self, turn: Turn, at: RuntimeNode | None) -> tuple[Turn, RuntimeNode | None]:
        """Follows the turn's calls, since two nodes may each have a function of one name."""
        calls: list[str] = []
        old_calls = turn.expect.calls or []
        began = at
        for index, name in enumerate(old_calls):
            calls.append(self._function(name, at))
            stand_in = turn.stand_in(name, old_calls[:index])
            at = self._after(at, name, stand_in and stand_in.result)
        new_names = dict(zip(old_calls, calls, strict=True))
        tools = {new_names.get(n) or self._function(n, began): s for n, s in turn.tools.items()}
        if turn.expect.calls is None:
            at = None
        if turn.expect.node and not (at and is_called(at, turn.expect.node)):
            at = self._find(turn.expect.node)
        expect = turn.expect.model_copy(
            update={"calls": calls or turn.expect.calls, "node": self._node(turn.expect.node)}
        )
        return turn.model_copy(update={"tools": tools, "expect": expect}), at

    def _after(self, at: RuntimeNode | None, name: str, result: object) -> RuntimeNode | None:
        flow = self.graph.flow
        for offer in flow.offers_of(None) + flow.offers_of(at.key) if at else ():
            if at and offer.function.name == name:
                with suppress(FlowError):
                    link = link_taken(offer, result)
                    return self.graph.follow(link, at.runner) if link else at
        return None

    def _function(self, name: str, at: RuntimeNode | None) -> str:
        """Where the node is not known, the name changes if it does wherever it is offered."""
        owners = [offer.owner for offer in self.graph.flow.offers() if offer.function.name == name]
        here = [owner for owner in owners if at and owner in (None, at.key)]
        names = {self.functions.get(owner, {}).get(name, name) for owner in here or owners}
        return names.pop() if len(names) == 1 else name

    def _find(self, name: str) -> RuntimeNode | None:
        try:
            return find_node(self.graph, name)
        except FlowError:
            return None

    def _node(self, name: str) -> str:
        at = self._find(name) if name else None
        if at is None:
            return name
        key = self.nodes.get(at.key, at.key)
        if at.runner is None:
            return key.name
        runner = self.nodes.get(NodeKey(None, at.runner), NodeKey(None, at.runner)).name
        return {at.runner: runner, at.name: f"{runner}.{key.name}"}.get(name, str(key))
