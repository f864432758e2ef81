"""The routes that a call can take, and what is gathered along all of them.

What a call gathers (keys in state, say) is a set of bits in an int, and nothing is ever lost. So
a subflow needs no copy for each node that runs it: what it gathers between its start and its
return is worked out once, and its runner has a way to ``return_to`` that gathers just that.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from ...format.parts import RETURN, Branch, Function, NodeKey
from ...graph.steps import hangs_up_on_entry
from ...manifest import Manifest
from .functions import branch_values
from .review import Review

Place = NodeKey | None
"""A node, or None for the global functions, to which every node has one way."""


class Way(NamedTuple):
    """A move to ``target``, by calling a function or by passing through a whole subflow."""

    target: Place
    function: Function | None = None
    subflow: str | None = None


class Gains(NamedTuple):
    """The bits gathered by being at a place, and by calling a tool."""

    at: Mapping[Place, int]
    by_tool: Mapping[str, int]


# Finding shortest routes can take one pass over the flow for each bit. Those left over go unshown.
MAX_SEARCH_PASSES = 16

_TO_GLOBALS = Way(None)


class Routes:
    """Leaves out what cannot happen: ways past a hang-up, and results that a tool never gives."""

    def __init__(self, review: Review, manifest: Manifest) -> None:
        flow = review.flow
        self._graph = review.graph
        self.start = NodeKey(None, flow.initial_node)
        self.ways: dict[Place, list[Way]] = defaultdict(list)
        self.optional_tools: dict[Place, list[str]] = defaultdict(list)
        """The tools that can run at a place and leave the call there."""

        ended = {key for key, node in review.nodes.items() if hangs_up_on_entry(node)}
        for owner, _position, function in review.offers:
            if owner not in ended:
                self._add_function(owner, function, manifest)
        for key in review.nodes:
            if key not in ended:
                self.ways[key].append(_TO_GLOBALS)

        starts = {name: NodeKey(name, sub.initial_node) for name, sub in flow.flows.items()}
        self._subflows = {name: self._order(start, name) for name, start in starts.items()}
        for name, node in flow.nodes.items():
            if node.flow in starts:
                ways = self.ways[NodeKey(None, name)]
                ways.append(Way(starts[node.flow]))
                if node.return_to and NodeKey(node.flow, RETURN) in self._subflows[node.flow]:
                    ways.append(Way(NodeKey(None, node.return_to), subflow=node.flow))
        self._places = self._order(self.start)

    def _add_function(self, owner: Place, function: Function, manifest: Manifest) -> None:
        subflow = owner.subflow if owner else None
        for name in _outcomes(function, manifest):
            target = owner if name is None else NodeKey(subflow, name)
            if target != owner:
                self.ways[owner].append(Way(target, function))
            if function.transition_only:
                continue
            if target == owner:
                self.optional_tools[owner].append(function.name)
            elif owner is None and name and (step := self._graph.enter(name)):
                # A global function loops back when it is called from its own target.
                self.optional_tools[step.key].append(function.name)

    def _order(self, start: NodeKey, within: str | None = None) -> dict[Place, None]:
        """The places reached from ``start``, each before those it leads to, loops apart."""
        seen: set[Place] = {start} if within is None else {start, None}
        stack: list[tuple[Place, Iterator[Way]]] = [(start, iter(self.ways[start]))]
        finished = []
        while stack:
            for way in stack[-1][1]:
                if way.target not in seen:
                    seen.add(way.target)
                    stack.append((way.target, iter(self.ways[way.target])))
                    break
            else:
                finished.append(stack.pop()[0])
        return dict.fromkeys(reversed(finished))

    def gather(self, gains: Gains) -> "Gathering":
        """Follow every route from the start."""
        gathering = Gathering(self, gains)
        for name, places in self._subflows.items():
            gathering.by_subflow[name] = gathering.settle(places).get(NodeKey(name, RETURN), 0)
        gathering.always = gathering.settle(self._places)
        return gathering


class Gathering:
    """What calls gather under one set of gains."""

    def __init__(self, routes: Routes, gains: Gains) -> None:
        self.routes = routes
        self.gains = gains
        self.by_subflow: dict[str, int] = {}
        self.always: dict[Place, int] = {}
        """For each place that can be reached, the bits that every route has on arriving."""

    def _along(self, way: Way) -> int:
        if way.function is None:
            return 0 if way.subflow is None else self.by_subflow[way.subflow]
        return 0 if way.function.transition_only else self.gains.by_tool.get(way.function.name, 0)

    def settle(self, places: dict[Place, None]) -> dict[Place, int]:
        """The bits held at each of ``places`` on every route from the first of them."""
        order = list(places)
        held = dict.fromkeys(order, -1) | {order[0]: 0}
        changed = set(order)
        while changed:
            for place in order:
                if place in changed:
                    changed.remove(place)
                    leaving = held[place] | self.gains.at.get(place, 0)
                    for way in self.routes.ways[place]:
                        before = held.get(way.target, 0)
                        if before and (after := before & (leaving | self._along(way))) != before:
                            held[way.target] = after
                            changed.add(way.target)
            # Sweeping one way only would take a sweep for each link of a chain that leads back.
            order.reverse()
        return held

    def route_without(self, bit: int, place: Place) -> Iterator[tuple[Place, Way]]:
        """The shortest route to ``place`` that lacks ``bit``, backwards: each place and way on."""
        while link := next((a for a in self._arrivals[place] if a[0] & bit), None):
            _lacking, place, way = link
            yield place, way

    @cached_property
    def _arrivals(self) -> dict[Place, list[tuple[int, Place, Way]]]:
        """A breadth-first search for all bits at once: which first arrive lacking, from where."""
        ways = self.routes.ways
        arrivals: dict[Place, list[tuple[int, Place, Way]]] = defaultdict(list)
        frontier: dict[Place, int] = {self.routes.start: -1}
        seen = defaultdict(int, frontier)
        allowance = MAX_SEARCH_PASSES * sum(map(len, ways.values()))

        def leave(place: Place, lacking: int) -> None:
            lacking &= ~self.gains.at.get(place, 0)
            for way in ways[place]:
                if new := lacking & ~(seen[way.target] | self._along(way)):
                    seen[way.target] |= new
                    frontier[way.target] = frontier.get(way.target, 0) | new
                    arrivals[way.target].append((new, place, way))

        while frontier and allowance > 0:
            level, frontier = frontier, {}
            for place, lacking in level.items():
                allowance -= len(ways[place])
                leave(place, lacking)
            # Reaching for a global function is not a step of its own.
            if None in frontier:
                allowance -= len(ways[None])
                leave(None, frontier.pop(None))
        return arrivals


def _outcomes(function: Function, manifest: Manifest) -> list[str | None]:
    """The targets that a call can have. None means staying."""
    to = function.transition_to
    tool = None if function.transition_only else manifest.handlers.get(function.name)
    stay = [None] if tool and tool.may_stay else []
    if not isinstance(to, Branch):
        return [to, *stay]
    values = branch_values(function, manifest)
    if values is None:
        return [*to.cases.values(), to.default or None, *stay]
    return [*{to.cases.get(value, to.default or None): None for value in values}, *stay]
