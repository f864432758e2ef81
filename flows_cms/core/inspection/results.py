"""The fields of a tool's result and their values, from its return type and what it returns."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from types import NoneType
from typing import Any, get_args, get_origin

from ..format.parts import case_key
from .effects import Effects
from .hints import choices, fields_of, hints_of, is_closed_dict, is_typed_dict, options
from .values import (
    UNKNOWN,
    Constant,
    Container,
    Instance,
    Outside,
    Tracked,
    Value,
    Values,
    contents,
    is_data,
    names_secret,
    texts,
)

# A longer text is a message for the LLM, not something to branch on.
MAX_CASE_LENGTH = 80
MAX_CASES = 300


@dataclass(slots=True)
class Returned:
    """One thing that a tool returns, taken apart."""

    result: Value = Tracked.UNKNOWN
    marker: Values = UNKNOWN
    """What stands where Pipecat expects ``TRANSITION_IN_YAML`` or ``NO_RESPONSE``."""

    is_pair: bool = True
    fields: dict[str, Values] = field(init=False)

    def __post_init__(self) -> None:
        held = contents(self.result) or {}
        named = {str.__str__(k): v for k, v in held.items() if isinstance(k, str)}
        self.fields = {k: UNKNOWN if names_secret(k) else v for k, v in named.items()}

    @property
    def more_fields(self) -> bool:
        """Pipecat finds fields only in a mapping, so any other known object has none."""
        if isinstance(self.result, Container):
            return not self.result.is_closed
        if isinstance(self.result, Constant | Instance):
            return issubclass(self.result.kind, dict)
        return not self.fields

    @property
    def stays(self) -> bool:
        return self.marker == {Tracked.NO_RESPONSE}


def returned(effects: Effects) -> Iterator[Returned]:
    for value in effects.returns:
        if (
            isinstance(value, Container)
            and value.kind == "tuple"
            and value.written.keys() == {0, 1}
        ):
            yield from (
                Returned(result, value.written[1]) for result in value.written[0] or UNKNOWN
            )
        elif effects.wrapped:
            yield Returned(value)  # The decorator may be what makes the pair.
        elif is_data(value) and not (isinstance(value, Instance) and issubclass(value.kind, tuple)):
            yield Returned(value, is_pair=False)
        else:
            yield Returned()


def cases(values: Values, *, trust_tables: bool = False) -> list[str | None]:
    """Values as case keys, and then None if there may be others.

    A constant table gives only its plain words, since it may hold secrets. They count as all of
    its values only on trust, since code may change its rows.
    """
    spelled = {_spell(value) for value in values}
    known = sorted(text for text in spelled if text is not None)[:MAX_CASES]
    from_table = any(isinstance(value, Outside) for value in values)
    is_whole = known and len(known) == len(spelled) and (trust_tables or not from_table)
    return [*known] if is_whole else [*known, None]


def _spell(value: Value) -> str | None:
    if isinstance(value, Constant):
        text = case_key(value.value)
        return text if len(text) <= MAX_CASE_LENGTH and text.isprintable() else None
    listed = texts({value}) if isinstance(value, Outside) and value.listed else ()
    return next((w for w in listed if w.islower() and w.replace("_", "").isalpha()), None)


def describe_results(tool: Callable[..., Any], effects: Effects) -> dict[str, Any]:
    """A ``Handler``'s fields. Nothing enforces a return type, so the source is added to it."""
    everything = list(returned(effects))
    # No branch sees the result that comes with NO_RESPONSE, or one that Pipecat refuses.
    branched = [each for each in everything if each.is_pair and not each.stays]
    complete = bool(branched) and not (effects.wrapped or any(r.more_fields for r in branched))
    on_paths = [each for _path, part in effects.paths for each in returned(part) if not each.stays]
    declared = _declared_fields(tool)
    results: dict[str, tuple[str, ...] | None] = {}
    seen = {}
    for name in [*declared, *sorted({name for each in branched for name in each.fields})]:
        found = cases({value for each in branched for value in each.fields.get(name, ())})
        known = tuple(value for value in found if value is not None)
        if listed := declared.get(name):
            results[name] = tuple(dict.fromkeys([*listed, *known]))
        else:
            results[name] = known if complete and None not in found else None
            # On a path, a test can show what an unknown value is.
            tested = (value for each in on_paths for value in cases(each.fields.get(name, UNKNOWN)))
            seen[name] = () if results[name] else tuple(sorted({*known, *filter(None, tested)}))
    # A decorator passes on the return type, whatever it returns itself.
    spreads = hasattr(tool, "__wrapped__") or any(
        each.fields and each.more_fields for each in branched
    )
    if declared and not complete:
        results = results | {n: None for n in _subtype_fields(tool, declared) if n not in results}
    return {
        "results": results if results or complete else None,
        "more_fields": bool(results) and not complete and (spreads or not declared),
        "seen": {name: values for name, values in seen.items() if values},
        "may_stay": effects.returns >= UNKNOWN
        or any(Tracked.NO_RESPONSE in each.marker for each in everything),
    }


def _subtype_fields(tool: Callable[..., Any], declared: Iterable[str]) -> list[str]:
    """A TypedDict may stand for any that has its fields and more. These are the ones in sight."""
    nearby = getattr(tool, "__globals__", {}).values()
    shapes = (shape.__annotations__ for shape in nearby if is_typed_dict(shape))
    return [name for fields in shapes if set(declared) <= fields.keys() for name in fields]


def _declared_fields(tool: Callable[..., Any]) -> dict[str, list[str] | None]:
    shapes = []
    for pair in options(hints_of(tool).get("return")):
        if get_origin(pair) is not tuple or len(get_args(pair)) != 2:
            return {}
        shapes += [shape for shape in options(get_args(pair)[0]) if shape is not NoneType]
    if not all(map(is_closed_dict, shapes)):
        return {}
    declared: dict[str, list[str] | None] = {}
    for shape in shapes:
        for name, hint in (fields_of(shape) or {}).items():
            before, listed = declared.get(name, []), choices(hint)
            is_known = before is not None and listed is not None
            declared[name] = [*(before or ()), *map(case_key, listed or ())] if is_known else None
    return declared
