"""Which keys a call has in its state at each node: surely, and perhaps.

Each key in use has a bit. A pair of masks says what some step surely sets and what it may set, and
the routes are followed once for each.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import accumulate, chain
from operator import and_, or_
from typing import NamedTuple, TypeVar

from ...format.parts import SPEECH_ACTIONS, Branch, Function, NodeKey
from ...graph.links import Link
from ...manifest import Handler, Manifest, Outcome, Writes
from ...problems import Path
from .results import moving_outcomes, outcomes_by_value, staying_outcomes, tool_of
from .routes import CallRoutes, RouteGains, RouteStop
from .spelling import MAX_KEY_DEPTH
from .survey import FlowSurvey

EVERYTHING = -1
UNKNOWN_KEY = 1
"""The one bit that stands for all the keys that nothing is known to set."""

_Part = TypeVar("_Part", Handler, Outcome, Writes)


class KeyMasks(NamedTuple):
    sure: int
    possible: int


_UNREADABLE = KeyMasks(0, EVERYTHING)


class KeyIndex:
    """Finds the keys that a write gives a value to: itself, those around it and those inside it."""

    def __init__(self, needed: set[str]) -> None:
        self.needed = needed
        self._inside: dict[str, list[str]] = defaultdict(list)
        for key in needed:
            for prefix in prefixes(key):
                self._inside[prefix].append(key)

    def set_by(self, written: str, *, is_plain: bool = False) -> list[str]:
        around = [prefix for prefix in prefixes(written) if prefix in self.needed]
        return around if is_plain else around + self._inside.get(written, [])


def prefixes(key: str) -> Iterator[str]:
    return accumulate(key.split(".", MAX_KEY_DEPTH), "{}.{}".format)


class KeyBits:
    """The bits of the keys in use, and which of them each piece of the bot's code sets."""

    def __init__(self, manifest: Manifest, needed: set[str]) -> None:
        self._index = KeyIndex(needed)
        self.bits: dict[str, int] = {}
        self.setters: dict[str, dict[str, None]] = defaultdict(dict)
        """For each key, the names of the code that was seen to set it."""

        self._masks: dict[tuple[str, bool], int] = {}
        self._named: dict[str, list[str]] = defaultdict(list)
        for key in needed:
            for name in key.split("."):
                self._named[name].append(key)
        self._together: dict[str, KeyMasks] = {}
        for name, writes in manifest.writers():
            for written in writes.keys:
                for key in self._index.set_by(written, is_plain=written in writes.plain):
                    self.setters[key][name] = None
            mask = self.of(writes).sure
            for top in {written.partition(".")[0] for written in writes.keys}:
                sure, possible = self._together.get(top, (mask, mask))
                self._together[top] = KeyMasks(sure & mask, possible | mask)

    def bit(self, key: str) -> int:
        return self.bits.get(key, UNKNOWN_KEY)

    def _mask(self, keys: Iterable[str]) -> int:
        return reduce(or_, (self.bits.setdefault(key, 2 << len(self.bits)) for key in keys), 0)

    def set_by(self, keys: Iterable[str], writes: Writes) -> int:
        mask = 0
        for written in keys:
            if (entry := (written, written in writes.plain)) not in self._masks:
                self._masks[entry] = self._mask(self._index.set_by(written, is_plain=entry[1]))
            mask |= self._masks[entry]
        return mask

    def elsewhere(self, writes: Writes) -> int:
        return self._mask(key for name in writes.elsewhere for key in self._named.get(name, ()))

    def of(self, writes: Writes) -> KeyMasks:
        mask, elsewhere = self.set_by(writes.keys, writes), self.elsewhere(writes)
        return KeyMasks(mask, EVERYTHING if writes.incomplete else mask | elsewhere)

    def written_by(self, tool: Handler, outcome: Outcome) -> KeyMasks:
        sure = self.set_by(outcome.sets, tool.writes)
        possible = self.set_by(outcome.sometimes_sets, tool.writes) | self.elsewhere(tool.writes)
        return KeyMasks(sure, EVERYTHING if outcome.unread else sure | possible)

    def of_outcome(self, tool: Handler, outcome: Outcome) -> KeyMasks:
        """A key that the tool has found shows that a setter has run, and set its other keys too."""
        sure, possible = self.written_by(tool, outcome)
        for found in outcome.finds:
            together = self._together.get(found, KeyMasks(0, 0))
            sure, possible = sure | together.sure, possible | together.possible
        return KeyMasks(sure, possible)

    def looked_at(self, tool: Handler) -> int:
        keys = chain.from_iterable(map(self._index.set_by, tool.reads))
        return reduce(or_, (self.bits.get(key, 0) for key in keys), 0)


class StateRoutes:
    """``used`` has the keys that each node's texts need, and ``needed`` any others of interest."""

    def __init__(
        self,
        survey: FlowSurvey,
        manifest: Manifest,
        used: list[tuple[NodeKey, str]],
        needed: set[str],
    ) -> None:
        self._survey, self._manifest = survey, manifest
        self.keys = KeyBits(manifest, needed | {key for _node, key in used})
        self._moves: dict[object, KeyMasks] = {}
        self._stays: dict[object, int] = {}
        self.racing = 0
        """What is set by ``function`` post-actions, which the LLM does not wait for."""

        routes = CallRoutes(survey, manifest)
        sure_at: dict[RouteStop, int] = defaultdict(int)
        for node, key in used:
            # A call that got into the node had the key, so later nodes need not repeat the problem.
            sure_at[node] |= self.keys.bits.get(key, 0)
        possible_at = sure_at.copy()
        self._add_actions(sure_at, possible_at)
        for stop, calls in routes.staying.items():
            for function, link in calls:
                possible_at[stop] |= self._on_staying(function, link)
        for writes in (manifest.global_tools or {}).values():
            possible_at[None] |= self.keys.of(writes).possible
        if anywhere := possible_at.get(None):
            for node in survey.nodes:
                possible_at[node] |= anywhere
        links = [move.link for moves in routes.moves.values() for move in moves if move.link]
        moves: dict[Path, KeyMasks] = {link.path: self._on_moving(link) for link in links}
        self.sure = routes.gather(RouteGains(sure_at, {p: m.sure for p, m in moves.items()}))
        by_link = {path: masks.possible for path, masks in moves.items()}
        self.possible = routes.gather(RouteGains(possible_at, by_link))
        self.any_unreadable = EVERYTHING in (*possible_at.values(), *by_link.values())

    def _add_actions(
        self, sure_at: dict[RouteStop, int], possible_at: dict[RouteStop, int]
    ) -> None:
        survey, manifest = self._survey, self._manifest
        for node, path, action in survey.actions:
            if action.type in SPEECH_ACTIONS:
                continue
            handler = manifest.handlers.get(
                action.handler or survey.type_handlers.get(action.type, "")
            )
            # A type that the bot registers wins over a handler that the flow names.
            writes = manifest.action_types.get(action.type)
            writes = writes or (handler.writes if handler and not handler.fault else None)
            sure, possible = self.keys.of(writes) if writes else _UNREADABLE
            possible_at[node] |= possible
            if path[0] == "pre_actions":
                sure_at[node] |= sure
            elif action.type == "function":
                self.racing |= sure
            # Deferred post-actions are dropped if the LLM moves on before it speaks.
            elif survey.nodes[node].respond_immediately:
                sure_at[node] |= sure

    def _on_staying(self, function: Function, link: Link | None) -> int:
        """What a call that ends where it began may have set. ``link`` is a loop, if it took one."""
        if (tool := tool_of(function, self._manifest)) is None:
            return EVERYTHING
        alike = _link_kind(function, link)
        if alike not in self._stays:
            # What a tool finds says nothing here, since the LLM need not call it at all.
            masks = [self.keys.written_by(tool, o) for o in staying_outcomes(tool, function, link)]
            masks = masks if tool.outcomes else [self.keys.of(tool.writes)]
            self._stays[alike] = reduce(or_, (each.possible for each in masks), 0)
        return self._stays[alike]

    def _on_moving(self, link: Link) -> KeyMasks:
        function = link.function
        if function is None or function.transition_only:
            return KeyMasks(0, 0)
        if (tool := tool_of(function, self._manifest)) is None:
            return _UNREADABLE
        branch = function.transition_to if isinstance(function.transition_to, Branch) else None
        alike = _link_kind(function, link)
        if alike not in self._moves:
            sure, possible = self._by_results(tool, branch, link.case)
            # A tool that looks for a key, and can then choose the way on, may be guarding that way.
            guards = self.keys.looked_at(tool) if branch or tool.may_stay else 0
            self._moves[alike] = KeyMasks(sure, possible | guards)
        return self._moves[alike]

    def _by_results(self, tool: Handler, branch: Branch | None, case: str | None) -> KeyMasks:
        """What all the kinds of result that take one link have in common."""
        groups = [[each] for each in moving_outcomes(tool)]
        if branch:
            by_value = outcomes_by_value(tool, branch, case)
            unknown = by_value.pop(None, [])
            groups = list(by_value.values()) or [unknown] * bool(unknown)
        if not groups:
            return self.keys.of(tool.writes)
        groups = [group for group in groups if not all(o.guarded for o in group)] or groups
        masks = [self._of_group(tool, branch, group) for group in groups]
        certain = [
            each.possible
            for each, group in zip(masks, groups, strict=True)
            if not all(outcome.doubtful for outcome in group)
        ]
        possible = reduce(and_, certain) if certain else reduce(or_, (m.possible for m in masks))
        return KeyMasks(reduce(and_, (each.sure for each in masks)), possible)

    def _of_group(self, tool: Handler, branch: Branch | None, group: list[Outcome]) -> KeyMasks:
        """What comes with one value of a branch's field, or without a branch with one outcome."""
        possible = reduce(or_, (self.keys.of_outcome(tool, each).possible for each in group))
        exact = [
            each for each in group if not branch or _is_exact(each.values.get(branch.field, ()))
        ]
        if exact := [each for each in exact if not each.guarded] or exact:
            sure = reduce(and_, (self.keys.of_outcome(tool, each).sure for each in exact))
        else:
            # Which value comes with which write is not known, so the flow is believed.
            written = (key for each in group for key in (*each.sets, *each.sometimes_sets))
            sure = self.keys.set_by(written, tool.writes)
        return KeyMasks(sure, possible)


def without_blanks(manifest: Manifest) -> Manifest:
    """The manifest as if None were never stored. Every result counts, as a blank only warns."""

    def strip(part: _Part, blank: tuple[str, ...], *fields: str, **more: object) -> _Part:
        kept = {name: tuple(k for k in getattr(part, name) if k not in blank) for name in fields}
        return part.model_copy(update=kept | more)

    handlers = {}
    for name, handler in manifest.handlers.items():
        blank = handler.writes.blank
        outcomes = tuple(
            strip(o, o.blank, "sets", "sometimes_sets", doubtful=False) for o in handler.outcomes
        )
        writes = strip(handler.writes, blank, "keys")
        handlers[name] = strip(handler, blank, "reads", writes=writes, outcomes=outcomes)
    return manifest.model_copy(update={"handlers": handlers})


def _link_kind(function: Function, link: Link | None) -> object:
    """The same for all the links that the same results of the same tool take."""
    to = function.transition_to
    if not isinstance(to, Branch):
        return function.name, to is None, link is None
    if link and link.case is not None:
        return function.name, to.field, link.case
    return function.name, to.field, link is None, bool(to.default), *to.cases


def _is_exact(values: tuple[str | None, ...]) -> bool:
    return len(values) == 1 and values[0] is not None
