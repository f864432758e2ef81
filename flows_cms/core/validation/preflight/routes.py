"""The routes that a call can take, and what it is sure to have gathered along them.

This is a data-flow analysis over the flow's links. What a call gathers (keys in state, say) is a
set of bits in an int, and nothing is ever lost, so what a node can count on is what all the routes
into it have in common. A subflow needs no copy for each node that runs it: what it gathers between
its start and its return is worked out once, and each runner's move to ``return_to`` gathers that.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from ...format.parts import RETURN, Function, NodeKey, Offer
from ...graph.entry import hangs_up_on_entry
from ...graph.links import Link
from ...manifest import Manifest
from ...problems import Path
from .results import possible_links
from .survey import FlowSurvey

RouteStop = NodeKey | None
"""A node, or None for the global functions, to which every node has one move."""


class RouteMove(NamedTuple):
    """A move to ``target``, by a function's link or by passing through a whole subflow."""

    target: RouteStop
    link: Link | None = None
    subflow: str | None = None


class RouteGains(NamedTuple):
    """The bits gathered by being at a stop, and by taking the link that has a path."""

    at: Mapping[RouteStop, int]
    by_link: Mapping[Path, int]


# Finding shortest routes can take one pass over the flow for each bit. Those left over go unshown.
MAX_SEARCH_PASSES = 16

_TO_GLOBALS = RouteMove(None)


class CallRoutes:
    """Leaves out what cannot happen: moves past a hang-up, and results that a tool never gives."""

    def __init__(self, survey: FlowSurvey, manifest: Manifest) -> None:
        graph = self._graph = survey.graph
        self.start = graph.start
        self.moves: dict[RouteStop, list[RouteMove]] = defaultdict(list)
        self.staying: dict[RouteStop, list[tuple[Function, Link | None]]] = defaultdict(list)
        """The tools that can run at a stop and leave the call there, by a loop or by no link."""

        ended = {key for key, node in survey.nodes.items() if hangs_up_on_entry(node)}
        for offer in survey.offers:
            if offer.owner not in ended:
                self._add_function(offer, manifest)
        for key in survey.nodes:
            if key not in ended:
                self.moves[key].append(_TO_GLOBALS)

        self._subflows = {
            name: self._order(graph.start_of(name), name) for name in graph.flow.flows
        }
        for link in graph.links:
            if link.function is None and link.source and link.source.subflow is None:
                subflow = graph.nodes[link.source].flow
                if not link.resumes:
                    self.moves[link.source].append(RouteMove(link.target))
                elif subflow and _exit(subflow) in self._subflows.get(subflow, ()):
                    self.moves[link.source].append(RouteMove(link.target, subflow=subflow))
        self._stops = self._order(self.start)

    def _add_function(self, offer: Offer, manifest: Manifest) -> None:
        owner, _position, function = offer
        for link in possible_links(offer, manifest):
            target = owner if link is None else link.target or _exit(owner and owner.subflow)
            if target != owner:
                self.moves[owner].append(RouteMove(target, link))
            if function.transition_only:
                continue
            if target == owner:
                self.staying[owner].append((function, link))
            elif owner is None and link and (reached := self._graph.follow(link)):
                # A global function loops back when it is called from its own target.
                self.staying[reached.key].append((function, link))

    def _order(self, start: NodeKey, within: str | None = None) -> dict[RouteStop, None]:
        """The stops reached from ``start``, each before those it leads to, loops apart."""
        seen: set[RouteStop] = {start} if within is None else {start, None}
        stack: list[tuple[RouteStop, Iterator[RouteMove]]] = [(start, iter(self.moves[start]))]
        finished = []
        while stack:
            for move in stack[-1][1]:
                if move.target not in seen:
                    seen.add(move.target)
                    stack.append((move.target, iter(self.moves[move.target])))
                    break
            else:
                finished.append(stack.pop()[0])
        return dict.fromkeys(reversed(finished))

    def gather(self, gains: RouteGains) -> "RouteTotals":
        """Follow every route from the start."""
        totals = RouteTotals(self, gains)
        for name, stops in self._subflows.items():
            totals.by_subflow[name] = totals.settle(stops).get(_exit(name), 0)
        totals.always = totals.settle(self._stops)
        return totals


class RouteTotals:
    """What calls gather under one set of gains."""

    def __init__(self, routes: CallRoutes, gains: RouteGains) -> None:
        self.routes = routes
        self.gains = gains
        self.by_subflow: dict[str, int] = {}
        self.always: dict[RouteStop, int] = {}
        """For each stop that can be reached, the bits that every route has on arriving."""

    def _along(self, move: RouteMove) -> int:
        if move.link is None:
            return 0 if move.subflow is None else self.by_subflow[move.subflow]
        return self.gains.by_link.get(move.link.path, 0)

    def settle(self, stops: dict[RouteStop, None]) -> dict[RouteStop, int]:
        """The bits held at each of ``stops`` on every route from the first of them."""
        order = list(stops)
        held = dict.fromkeys(order, -1) | {order[0]: 0}
        changed = set(order)
        while changed:
            for stop in order:
                if stop in changed:
                    changed.remove(stop)
                    leaving = held[stop] | self.gains.at.get(stop, 0)
                    for move in self.routes.moves[stop]:
                        before = held.get(move.target, 0)
                        if before and (after := before & (leaving | self._along(move))) != before:
                            held[move.target] = after
                            changed.add(move.target)
            # Sweeping one way only would take a sweep for each link of a chain that leads back.
            order.reverse()
        return held

    def route_without(self, bit: int, stop: RouteStop) -> Iterator[tuple[RouteStop, RouteMove]]:
        """The shortest route to ``stop`` that lacks ``bit``, backwards, as stops and moves."""
        while arrival := next((a for a in self._arrivals[stop] if a[0] & bit), None):
            _lacking, stop, move = arrival
            yield stop, move

    @cached_property
    def _arrivals(self) -> dict[RouteStop, list[tuple[int, RouteStop, RouteMove]]]:
        """For each stop, the last move of the shortest route to it that lacks each bit.

        One breadth-first search serves all bits. An entry holds the bits that it is the answer
        for, the stop before, and the move from there.
        """
        moves = self.routes.moves
        arrivals: dict[RouteStop, list[tuple[int, RouteStop, RouteMove]]] = defaultdict(list)
        frontier: dict[RouteStop, int] = {self.routes.start: -1}
        seen = defaultdict(int, frontier)
        allowance = MAX_SEARCH_PASSES * sum(map(len, moves.values()))

        def leave(stop: RouteStop, lacking: int) -> None:
            lacking &= ~self.gains.at.get(stop, 0)
            for move in moves[stop]:
                if new := lacking & ~(seen[move.target] | self._along(move)):
                    seen[move.target] |= new
                    frontier[move.target] = frontier.get(move.target, 0) | new
                    arrivals[move.target].append((new, stop, move))

        while frontier and allowance > 0:
            level, frontier = frontier, {}
            for stop, lacking in level.items():
                allowance -= len(moves[stop])
                leave(stop, lacking)
            # Reaching for a global function is not a step of its own.
            if None in frontier:
                allowance -= len(moves[None])
                leave(None, frontier.pop(None))
        return arrivals


def _exit(subflow: str | None) -> NodeKey:
    """The stop at which a subflow's links out of it meet. No node can have this name."""
    return NodeKey(subflow, RETURN)
