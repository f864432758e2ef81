"""Builds a document's data from its keys and values in reading order, for YAML and JSON alike.

On the way it records the line of each, enforces the limits, and reports what a plain load would
lose in silence: duplicate keys, cases that collide, and values that cannot be stored.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

from ..format.parts import ACTION_LISTS, NodeKey, case_key
from ..format.storable import MAX_DEPTH, too_deep, value_fault
from ..i18n import gettext as _
from ..problems import Path
from .limits import (
    MAX_BYTES,
    MAX_NODES,
    MAX_VALUES,
    MAX_VALUES_IN_NODE,
    too_large,
    too_many_nodes,
    too_many_values,
)
from .messages import FileLine, ProblemLog, placed, refusal

UNREAD = object()
"""Stands for a value whose problem has been reported, so that it causes no second one."""

MERGE = object()
"""YAML's ``<<`` key."""

_AWAITED = object()


class SourceMap:
    """The data, and where each of its keys and list items was written."""

    def __init__(self, file: str) -> None:
        self.file = file
        self.top: list[Any] = []
        """Holds the document as its only item, once that has been read."""

        self.misspelt: dict[Path, str] = {}
        """How a key was written, by the path of the key that it was taken for."""

        # Keyed by id(). Holding the container keeps its id from being used again.
        self._places: dict[int, tuple[object, dict[Any, FileLine]]] = {}

    @property
    def data(self) -> Any:
        return self.top[0] if self.top else None

    def places(self, container: object) -> dict[Any, FileLine]:
        return self._places.get(id(container), (container, {}))[1]

    def keep(self, container: object, places: dict[Any, FileLine]) -> None:
        if places:
            self._places[id(container)] = container, places

    def line_of(self, path: Path) -> FileLine:
        """Where ``path`` is written, or else the nearest thing that holds it."""
        value, place = self.data, (self.file, 1)
        for length, step in enumerate(path, 1):
            step = self.misspelt.get(path[:length], step)
            if step not in (places := self.places(value)):
                break
            value, place = value[step], places[step]
        return place


@dataclass(slots=True)
class _Open:
    """A mapping or list that is being filled.

    ``key`` is the key whose value comes next, ``_AWAITED`` if a key comes next, and None in a list.
    """

    container: Any
    places: dict[Any, FileLine]
    path: Path
    key: Any
    deepest: int
    holds_nodes: bool = False
    cases: dict[object, str] | None = None
    merged: list[dict[str, Any]] | None = None


class Reusable(NamedTuple):
    """A value that an alias or an include may repeat, with its bytes and levels of nesting."""

    value: object
    size: int
    height: int


class TreeBuilder:
    """Takes a document in reading order. Raises ``ReadError`` as soon as it passes a limit."""

    def __init__(self, file: str, log: ProblemLog) -> None:
        self.source = SourceMap(file)
        self.log = log
        self.remarks: list[str] = []
        self.node: NodeKey | None = None
        self.size = self._values = self._nodes = 0
        self._most_values = MAX_VALUES_IN_NODE
        self._open = _Open(self.source.top, {}, (), None, 0)
        self._outer: list[_Open] = []

    @property
    def awaits_key(self) -> bool:
        return self._open.key is _AWAITED

    @property
    def path(self) -> Path:
        """The path that the next value will have."""
        current = self._open
        if not self._outer or current.key is MERGE:
            return current.path
        if current.key is not None:
            return (*current.path, current.key)
        if self._outer[-1].key is MERGE:
            return current.path
        return (*current.path, len(current.container))

    def grow(self, size: int, place: FileLine) -> None:
        self.size += size
        if self.size > MAX_BYTES:
            raise too_large(place)

    def open(self, container: dict[str, Any] | list[Any], place: FileLine) -> None:
        depth = len(self._outer) + 1
        self._expect_value(place, depth)
        path, parent = self.path, self._open
        self._outer.append(parent)
        self._open = _Open(container, {}, path, None, depth)
        if isinstance(container, dict):
            self._open.key = _AWAITED
            if not path or path[-1] not in ("nodes", "cases"):
                return
            match path:
                case ("nodes",) | ("flows", _, "nodes"):
                    self._open.holds_nodes = True
                case (*start, int(), "transition_to", "cases") if _lists_functions(tuple(start)):
                    self._open.cases = {}

    def close(self, place: FileLine) -> tuple[object, int]:
        """Finish the innermost mapping or list. Returns it, and how many levels it has."""
        done, self._open = self._open, self._outer.pop()
        if done.merged:
            self._merge(done.container, done.places, done.merged)
        done.places.pop(MERGE, None)
        self.source.keep(done.container, done.places)
        if done.holds_nodes:
            self._switch_to(None)
        if done.deepest > self._open.deepest:
            self._open.deepest = done.deepest
        self.add(done.container, place)
        return done.container, done.deepest - len(self._outer)

    def scalar(self, value: object, written: str, place: FileLine) -> None:
        """Take a key or value that may be unstorable. ``written`` is its spelling in the file."""
        if self._open.key is _AWAITED:
            if self._open.cases is None and not isinstance(value, str) and value is not MERGE:
                message = _("YAML does not read the key '%(key)s' as text. Write \"%(key)s\".")
                self.log.add("unquoted_key", place, message % {"key": written})
                value = written
            if isinstance(value, str | int) and (fault := value_fault(value)):
                self.log.add("unstorable", place, fault)
                value = ascii(written)
        elif fault := value_fault(value):
            self.log.add("unstorable", place, fault)
            value = UNREAD
        self.add(value, place, written)

    def add(self, value: Any, place: FileLine, written: str = "") -> None:
        """Take a key or value that is known to be storable."""
        self._values += 1
        if self._values > self._most_values:
            raise too_many_values(place)
        current = self._open
        key = current.key
        if key is _AWAITED:
            if value is not MERGE and current.cases is not None:
                value = self._case(current.cases, value, written or value, place)
            elif value in current.places:
                self._duplicate("<<" if value is MERGE else value, current.places[value], place)
            if current.holds_nodes and value is not MERGE:
                self._enter_node((*current.path, value), place)
            current.key = value
            current.places[value] = place
        elif key is None:
            current.places[len(current.container)] = place
            current.container.append(value)
        else:
            current.key = _AWAITED
            if key is not MERGE:
                current.container[key] = value
                return
            current.merged = value if isinstance(value, list) else [value]
            if not all(isinstance(item, dict) for item in current.merged):
                current.merged = None
                message = _(
                    "'<<' copies the keys of a mapping. Follow it with one, as '<<: *name'."
                )
                if value is not UNREAD:
                    self.log.add("syntax", place, message)

    def repeat(self, reusable: Reusable, place: FileLine) -> None:
        self.grow(reusable.size, place)
        depth = len(self._outer) + reusable.height
        self._open.deepest = max(self._open.deepest, depth)
        self._expect_value(place, depth)
        self.add(reusable.value, place)

    def _expect_value(self, place: FileLine, depth: int) -> None:
        if self._open.key is _AWAITED:
            message = _("A key must be text. If this is text, put it in quotes.")
            raise refusal("syntax", place, message)
        if depth > MAX_DEPTH and depth - _levels_above_free_form(self.path) > MAX_DEPTH:
            raise refusal("too_deep", place, too_deep())

    def _enter_node(self, path: Path, place: FileLine) -> None:
        self._switch_to(NodeKey.split(path)[0])
        self._nodes += 1
        if self._nodes > MAX_NODES:
            raise too_many_nodes(place)

    def _switch_to(self, node: NodeKey | None) -> None:
        self.node = node
        self._most_values = min(self._values + MAX_VALUES_IN_NODE, MAX_VALUES)

    def _duplicate(self, key: str, first: FileLine, place: FileLine) -> None:
        message = _(
            "The key '%(key)s' is a duplicate of the one on line %(line)d, which would be lost. "
            "Rename or remove one of the two."
        )
        self.log.add("duplicate_key", place, message % {"key": key, "line": first[1]})

    def _case(self, seen: dict[object, str], value: object, written: str, place: FileLine) -> str:
        """The text that Pipecat makes of a case's key."""
        text = case_key(value)
        names = {"written": written, "text": text}
        # Values are compared as well as texts, since 1, 1.0 and true are one key to Python.
        if (twin := seen.get(text, seen.get(value))) is not None:
            message = _(
                "The case '%(written)s' is read as a duplicate of the one on line %(line)d, which "
                "would be lost. Remove one, or put both in quotes if they are meant to differ."
            )
            line = self._open.places[twin][1]
            self.log.add("duplicate_key", place, message % (names | {"line": line}))
        elif text != written and text != case_key(written):
            message = _(
                "YAML reads the case %(written)s as '%(text)s', and so does Pipecat. "
                "If the tool returns the text '%(written)s', write \"%(written)s\"."
            )
            self.remarks.append(placed(place, message % names))
        seen[text] = seen[value] = text
        return text

    def _merge(
        self, mapping: dict[str, Any], places: dict[Any, FileLine], sources: list[dict[str, Any]]
    ) -> None:
        """Merged keys come first. The mapping's own values win, and then the earliest source's."""
        own, own_places = dict(mapping), dict(places)
        mapping.clear()
        for source in reversed(sources):
            mapping.update(source)
            places.update(self.source.places(source))
        mapping.update(own)
        places.update(own_places)


def _levels_above_free_form(path: Path) -> int:
    """How many levels of ``path`` lie above its metadata or action.

    They do not count towards the limit on nesting, so that a file and a form share one limit.
    """
    node, inside = NodeKey.split(path)
    match inside:
        case ("metadata", *rest) if node:
            return len(path) - len(rest)
        case (when, int(), *rest) if node and when in ACTION_LISTS:
            return len(path) - len(rest)
        case (str(name), int(), "metadata", *rest) if name.endswith("functions"):
            return len(path) - len(rest)
    return 0


def _lists_functions(path: Path) -> bool:
    node, inside = NodeKey.split(path)
    return inside == (("functions",) if node else ("global_functions",))
