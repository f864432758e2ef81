"""The fields of a tool's result and their values, from its return type and its literal returns."""

from collections.abc import Callable, Iterable
from enum import Enum, Flag
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from ..format.parts import case_key
from .effects import Effects
from .known import is_typed_dict
from .values import Box, Constant, Mark, Record, Values, boxes

Results = dict[str, tuple[str, ...] | None]

# A longer text is a message for the LLM, not something to branch on.
MAX_CASE_LENGTH = 80


def tool_results(tool: Callable[..., Any], effects: Effects) -> Results | None:
    """Nothing checks a return type at run time, so what the source shows is added to it."""
    seen, complete = _returned_fields(effects.returns)
    declared = _declared_fields(tool)
    # A decorator passes on the return type, whatever it returns itself.
    if not complete and (declared is None or effects.decorated or _spreads(effects.returns)):
        return None
    results: Results = {}
    for name in {**(declared or {}), **seen}:
        values = seen.get(name, set())
        literals = [value.value for value in values if isinstance(value, Constant)]
        spelled = sorted(map(case_key, literals))
        if choices := (declared or {}).get(name):
            results[name] = _cases([*choices, *spelled])
        else:
            known = complete and literals and len(literals) == len(values)
            results[name] = _cases(spelled) if known else None
    if declared and not complete:
        results |= {name: None for name in _subtype_fields(tool, declared) if name not in results}
    return results


def _spreads(returns: Values) -> bool:
    """Whether a result is made with keys that are not known, as in ``{"ok": True, **data}``."""
    results = (result for pair in boxes(returns) for result in boxes(pair.written.get(0, set())))
    return any(result.kind == "dict" and Mark.UNKNOWN in result.written for result in results)


def _subtype_fields(tool: Callable[..., Any], declared: Results) -> list[str]:
    """A TypedDict may stand for any that has its fields and more. These are the ones in sight."""
    nearby = getattr(tool, "__globals__", {}).values()
    shapes = (shape.__annotations__ for shape in nearby if is_typed_dict(shape))
    return [name for fields in shapes if declared.keys() <= fields.keys() for name in fields]


def _cases(values: list[str]) -> tuple[str, ...] | None:
    fit = all(len(value) <= MAX_CASE_LENGTH and value.isprintable() for value in values)
    return tuple(dict.fromkeys(values)) if fit else None


def _returned_fields(returns: Values) -> tuple[dict[str, Values], bool]:
    """The fields seen in ``return result, next``, and whether there can be no others."""
    fields: dict[str, Values] = {}
    # Pipecat refuses a bare None before any branch is looked at.
    pairs = returns - {Constant(None, NoneType)}
    complete = bool(pairs)
    for pair in pairs:
        if not (isinstance(pair, Box) and pair.kind == "tuple" and len(pair.written) == 2):
            complete = False
            continue
        results = pair.written.get(0) or {Mark.UNKNOWN}
        for result in results - {Constant(None, NoneType)}:
            if isinstance(result, Record):  # Pipecat finds fields only in a mapping.
                continue
            if not (isinstance(result, Box) and result.kind == "dict"):
                complete = False
                continue
            complete &= result.is_closed
            for key, values in result.written.items():
                if isinstance(key, str):
                    name = str.__str__(key)
                    fields[name] = fields.get(name, set()) | values
    return dict(sorted(fields.items())), complete


def _declared_fields(tool: Callable[..., Any]) -> Results | None:
    shapes = []
    for pair in _options(get_type_hints(tool).get("return")):
        if get_origin(pair) is not tuple or len(get_args(pair)) != 2:
            return None
        shapes += [shape for shape in _options(get_args(pair)[0]) if shape not in (None, NoneType)]
    # Pipecat's own FlowResult is a base to extend, and is often written for results with more.
    if not shapes or not all(is_typed_dict(s) and s.__name__ != "FlowResult" for s in shapes):
        return None
    hints: dict[str, list[object]] = {}
    for shape in shapes:
        try:
            fields = get_type_hints(shape)
        except Exception:  # Pipecat never evaluates these, so the tool still works.
            return None
        for name, hint in fields.items():
            hints.setdefault(name, []).extend(_options(hint))
    return {name: _declared_values(options) for name, options in hints.items()}


def _options(hint: Any) -> list[Any]:
    """The members of a union, looking through ``type`` statements."""
    if type(hint).__name__ == "TypeAliasType":
        try:
            return _options(hint.__value__)
        except (NameError, RecursionError):
            return [Any]
    if get_origin(hint) in (Union, UnionType):
        return [option for part in get_args(hint) for option in _options(part)]
    return [hint]


def _declared_values(options: Iterable[object]) -> tuple[str, ...] | None:
    values: list[object] = []
    for option in options:
        if get_origin(option) is Literal:
            values += get_args(option)
        elif option is bool:
            values += [True, False]
        elif option is NoneType:
            values.append(None)
        elif isinstance(option, type) and issubclass(option, Enum) and not issubclass(option, Flag):
            values += list(option)
        else:
            return None
    return tuple(map(case_key, values))
