"""What each kind of result comes with, gathered from the paths through a tool."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from ..manifest import Outcome
from .effects import Effects, Key
from .hints import JSON_TYPES
from .results import Returned, cases, returned
from .values import MAX_DEPTH, Constant, Container, Instance, Tracked, Value, Values, is_data

MAX_OUTCOMES = 50


def outcomes_of(whole: Effects, keys: Collection[str]) -> tuple[Outcome, ...]:
    """``keys`` are all that the tool writes."""
    written = [_written_by(effects.writes, keys) for _path, effects in whole.paths]
    # What no path was seen to do is put down to all of them.
    unplaced = set(keys).difference(*written)
    unread = whole.incomplete and not any(effects.incomplete for _path, effects in whole.paths)
    alike: dict[str, list[Outcome]] = {}
    for (path, effects), sets in zip(whole.paths, written, strict=True):
        for key in path.finds:
            # An earlier call of the tool set the key that this one finds, and others with it.
            earlier = [other for other in written if any(k.partition(".")[0] == key for k in other)]
            sets = sets | set.intersection(*earlier) if earlier else sets
        for kind in _kinds(effects, wrapped=whole.wrapped):
            details = {
                "sets": sets | unplaced,
                "blank": effects.blank,
                "finds": path.finds,
                "unread": unread or effects.incomplete,
                "guarded": path.guarded,
                "doubtful": path.doubtful or whole.wrapped,
            }
            alike.setdefault(kind.model_dump_json(), []).append(kind.model_copy(update=details))
    outcomes = tuple(_merged(alike[kind]) for kind in sorted(alike))
    return outcomes if len(outcomes) <= MAX_OUTCOMES else ()


def needed_keys(whole: Effects) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The keys without which the code always fails, and those without which it may."""
    paths = [path for path, _effects in whole.paths]
    needs = set.intersection(*(path.needs for path in paths)) if paths else set()
    usual = [path.needs | path.later_needs for path in paths if not path.guarded]
    may_need = (set.intersection(*usual) if usual else set()).union(*(p.needs for p in paths))
    return tuple(sorted(needs)), tuple(sorted(may_need - needs))


def _written_by(writes: Collection[Key], keys: Collection[str]) -> set[str]:
    """Those of the tool's keys that lie on the way to one of ``writes``, or are one."""
    on_the_way = {".".join(key[:end]) for key in writes for end in range(1, len(key) + 1)}
    return on_the_way.intersection(keys)


def _merged(paths: list[Outcome]) -> Outcome:
    sets = [set(path.sets) for path in paths]
    has = [{*path.sets, *path.finds} for path in paths]
    some = set.union(*sets)
    always = {key for key in some if all({key, key.split(".")[0]} & h for h in has)}
    return paths[0].model_copy(
        update={
            "sets": tuple(sorted(always)),
            "sometimes_sets": tuple(sorted(some - always)),
            "blank": tuple(sorted(some.difference(*({*p.sets} - {*p.blank} for p in paths)))),
            "finds": tuple(sorted(set.intersection(*(set(path.finds) for path in paths)))),
            "unread": any(path.unread for path in paths),
            "guarded": all(path.guarded for path in paths),
            "doubtful": all(path.doubtful for path in paths),
        }
    )


def _kinds(effects: Effects, *, wrapped: bool) -> Iterator[Outcome]:
    for each in returned(replace(effects, wrapped=wrapped)):
        outcome = Outcome(
            values={name: _cases(values) for name, values in sorted(each.fields.items())},
            more_fields=each.more_fields or wrapped,
            empty=isinstance(each.result, Container)
            and each.result.is_closed
            and not each.result.written,
            stays=each.stays,
        )
        if wrapped:
            yield outcome
        elif bad_return := _bad_return(each):
            yield Outcome(bad_return=bad_return)
        else:
            kind, certain = _not_json({each.result})
            if kind:
                yield Outcome(not_json=kind)
            if not certain:
                yield outcome


def _cases(values: Values) -> tuple[str | None, ...]:
    """A value that was only tested may be the boolean that the test suggests."""
    if len(values) == 1 and values <= {Tracked.TRUTHY, Tracked.FALSY}:
        return "true" if Tracked.TRUTHY in values else "false", None
    return tuple(cases(values, trust_tables=True))


def _bad_return(each: Returned) -> str | None:
    if not each.is_pair:
        return _sketch(each.result)
    if each.marker and all(map(is_data, each.marker)):
        return f"(..., {min(map(_sketch, each.marker))})"
    return None


def _sketch(value: Value) -> str:
    """A value as it might look in the source, with nothing of its content."""
    if isinstance(value, Container):
        return "{...}" if value.kind == "dict" else f"({', '.join(['...'] * len(value.written))})"
    assert isinstance(value, Constant | Instance)
    return {"NoneType": "None", "str": '"..."'}.get(name := value.kind.__name__, f"{name}(...)")


def _not_json(values: Values, depth: int = 0) -> tuple[str | None, bool]:
    """A class in any of the values that JSON cannot hold, and whether all of them have one."""
    if depth and Tracked.UNKNOWN in values:
        return None, False  # The unknown value may be what the code has turned the other into.
    found = [_first_not_json(value, depth) for value in values]
    kind = min((kind for kind, _certain in found if kind), default=None)
    return kind, bool(found) and all(certain for _kind, certain in found)


def _first_not_json(value: Value, depth: int) -> tuple[str | None, bool]:
    if isinstance(value, Constant | Instance) and not issubclass(value.kind, JSON_TYPES):
        return value.kind.__name__, True
    box = value.holds if isinstance(value, Instance) else value
    if not isinstance(box, Container) or box.kind == "state" or depth > MAX_DEPTH:
        return None, False
    inside = [_not_json(values, depth + 1) for values in box.written.values()]
    kind, certain = max(inside, key=lambda each: (each[1], each[0] or ""), default=(None, False))
    # Unread code may have put it right, and a list may be empty.
    return kind, certain and box is value and not box.leaked
