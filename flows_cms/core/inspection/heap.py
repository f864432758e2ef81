"""How the dictionaries in a handler change.

A function is read in two ways. Read whole, its sets of possibilities only ever grow, so reading it
again and again comes to an end, and the order of its statements does not matter. Read along one
path, it runs once, in order, and an assignment replaces what was there.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from .paths import CodePath
from .values import (
    MAX_DEPTH,
    MAX_ROWS,
    NONE,
    UNKNOWN,
    Container,
    Instance,
    Outside,
    Tracked,
    Value,
    Values,
    as_keys,
    boxes,
    constants,
    entries,
    fixed_keys,
    key_values,
    texts,
)


def _from_table(value: Value, key: Hashable) -> Values:
    """What a constant dictionary, list or tuple has under a key."""
    table: Any = value.target if isinstance(value, Outside) else None
    if type(table) not in (dict, list, tuple) or not 0 < len(table) <= MAX_ROWS:
        return UNKNOWN
    rows = table if type(table) is dict else dict(enumerate(table))
    keys = rows if key is Tracked.UNKNOWN else rows.keys() & {key}
    return {value for each in keys for value in entries(rows[each], under=each)} or UNKNOWN


class Heap:
    """The boxes met while reading one handler. ``changed`` says that another pass is needed."""

    def __init__(self, path: CodePath | None = None, earlier: "Heap | None" = None) -> None:
        self.remembered: dict[Hashable, Values] = earlier.remembered if earlier else {}
        """What outer names stand for, kept from one path to the next."""
        self.work = 0
        """How many expressions have been evaluated."""
        self.path = path
        """The path being followed, or None while every branch is read at once."""
        self.state = Container("state")
        self.elsewhere: set[Hashable] = set()
        """The keys stored in unknown objects, any of which may be the state under another name."""
        self.changed = False

    @contextmanager
    def every_branch(self) -> Iterator[None]:
        """Leaves the path for code that may or may not run."""
        path, self.path = self.path, None
        try:
            yield
        finally:
            self.path = path

    def settle(self, read: Callable[[], object]) -> None:
        """Reads every branch of some code, until nothing more is learned."""
        with self.every_branch():
            self.changed = True
            while self.changed:
                self.changed = False
                read()

    def add(self, known: set[Value], values: Values) -> None:
        if not values <= known:
            known |= values
            self.changed = True

    def leak(self, *groups: Values) -> None:
        values = {value for group in groups for value in group}
        held = [value.holds for value in values if isinstance(value, Instance) and value.holds]
        for box in boxes(values) + held + ([self.state] if Tracked.MANAGER in values else []):
            if not box.leaked:
                box.leaked = self.changed = True
                self.leak(*box.written.values())

    def look_at(self, values: Values) -> None:
        """Notes a use that cannot add to a dictionary, but may take a tuple apart."""
        self.leak({box for box in boxes(values) if box.kind == "tuple"})

    def assign(self, containers: Values, keys: Values, values: Values) -> None:
        """``container[key] = value``, which on a path replaces what the key held."""
        if self.path and len(containers) == len(keys) == 1:
            for box in boxes(containers):
                box.written.update({key: set() for key in texts(keys)})
        self.store(containers, keys, values)

    def remove(self, containers: Values, keys: Values) -> None:
        """Only a path forgets a key, and only in a dictionary that it has made."""
        if self.path and len(containers) == 1:
            for box in boxes(containers):
                for key in texts(keys) if box.kind == "dict" else ():
                    box.written.pop(key, None)

    def store(self, containers: Values, keys: Values, values: Values) -> None:
        for container in list(containers):
            if not isinstance(container, Container):
                self.leak(values)
                if isinstance(container, Tracked | Outside):
                    self.elsewhere.update(as_keys(keys))
                elif isinstance(container, Instance) and container.kind is dict:
                    # A module's own dictionary is no call's state, unless it is swapped for it.
                    self.elsewhere.update(texts(keys))
                continue
            for key in as_keys(keys):
                self.add(container.written.setdefault(key, set()), values)
            if container.leaked:
                self.leak(values)

    def load(self, containers: Values, keys: Values) -> Values:
        found: set[Value] = set()
        for container in containers - NONE:
            for key in as_keys(keys):
                if isinstance(container, Container):
                    found.update(*self._under(container, key))
                else:
                    found |= _from_table(container, key)
        return found

    def note_need(self, containers: Values, keys: Values) -> None:
        """Notes a ``state[key]`` that raises unless something set the key before this handler."""
        path, state = self.path, self.state
        if path and containers == {state} and len(keys) == 1 and not path.catching:
            unread = state.leaked or Tracked.UNKNOWN in state.written
            needs = path.later_needs if path.tested_state else path.needs
            needs |= set() if unread else texts(keys) - state.written.keys() - path.finds

    def iterate(self, values: Values) -> Values:
        """What a loop over any of these gives."""
        found: set[Value] = set()
        for value in values:
            if isinstance(value, Outside) and type(value.target) in (list, tuple):
                found |= _from_table(value, Tracked.UNKNOWN)
            elif not isinstance(value, Container):
                found |= fixed_keys(value, set, frozenset, dict) or UNKNOWN
            elif value.kind == "tuple":
                found.update(*value.written.values(), UNKNOWN if value.leaked else ())
            else:
                found |= key_values(value)
        return found

    def _under(self, box: Container, key: Hashable) -> Iterable[Values]:
        if key is Tracked.UNKNOWN:
            yield from box.written.values()
        else:
            yield box.written.get(key, set())
            yield box.written.get(Tracked.UNKNOWN, set())
        if box.kind == "state" and box.depth < MAX_DEPTH:
            top = box.key or (str.__str__(key) if isinstance(key, str) and not box.depth else None)
            yield {box.read.setdefault(key, Container("state", box.depth + 1, top))}
        elif not box.is_closed:
            yield UNKNOWN

    def merge(self, containers: Values, sources: Values) -> None:
        """``containers.update(sources)``."""
        # The code has ruled out None by now, or else it raises.
        for source in list(sources - NONE):
            if fixed := fixed_keys(source, dict):
                for name in fixed:
                    self.store(containers, {name}, self.load({source}, {name}))
                continue
            if isinstance(source, Container) and source.kind == "dict":
                for key, values in list(source.written.items()):
                    keys = UNKNOWN if key is Tracked.UNKNOWN else constants(key)
                    put = self.assign if len(sources) == 1 else self.store
                    put(containers, keys, set(values))
                if not source.leaked:
                    continue
            self.store(containers, UNKNOWN, UNKNOWN | self.load({source}, UNKNOWN))
            self.look_at({source})
