"""Values that are known by their type: annotated ones, dataclasses and pydantic models."""

import dataclasses
import inspect
from collections.abc import Hashable
from enum import Enum
from types import FunctionType
from typing import Any, get_args, get_origin

from pydantic import BaseModel

from . import known
from .frame import Frame
from .hints import (
    JSON_TYPES,
    choices,
    fields_of,
    hints_of,
    is_a,
    is_closed_dict,
    is_concrete,
    options,
)
from .source import Arguments, fixed_attribute
from .values import (
    MANAGER,
    MAX_DEPTH,
    NONE,
    UNKNOWN,
    Constant,
    Instance,
    Tracked,
    Value,
    Values,
    constants,
    entries,
    outside,
    texts,
)

Place = tuple[Hashable, ...]
"""Where in the source a value is made, and then the way into it."""


def typed(frame: Frame, place: Place, hint: Any) -> Values:
    """What a value of this type may be."""
    found: set[Value] = set()
    for index, option in enumerate(options(hint)):
        origin, parts = get_origin(option) or option, get_args(option)
        inner: dict[Hashable, Any] = {}
        if (listed := choices(option)) is not None:
            found |= constants(*listed)
            continue
        if len(place) > MAX_DEPTH:
            found |= UNKNOWN
            continue
        if is_closed_dict(option):
            found.add(box := frame.make((*place, index), "dict"))
            inner.update(fields_of(option) or {})
        elif origin is tuple and parts and ... not in parts:
            found.add(box := frame.make((*place, index), "tuple"))
            inner.update(enumerate(parts))
        elif origin is list and parts:
            found.add(Instance(list, box := frame.make((*place, index), "dict")))
            inner[0] = parts[0]
        else:
            found.add(Instance(origin) if is_concrete(origin) else Tracked.UNKNOWN)
        for key, part in inner.items():
            frame.heap.store({box}, constants(key), typed(frame, (*place, (index, key)), part))
    return found


def refined(frame: Frame, place: Place, values: Values, hint: Any) -> Values:
    """``values``, with the type standing in for any that are unknown."""
    return values - UNKNOWN | typed(frame, place, hint) if Tracked.UNKNOWN in values else values


def among_choices(values: Values, hint: Any) -> Values:
    """``values`` of a field whose type is not enforced, and so is believed only for its choices."""
    exact = {value for value in values if isinstance(value, Constant)}
    listed = choices(hint)
    return exact | constants(*listed) if listed and exact != values else values


def argument(hint: Any, default: object) -> Values:
    """What the LLM may pass for a parameter. It arrives as JSON, whatever its type says."""
    found = set(NONE if default is None else ())
    if choices(hint) and isinstance(default, str | Enum):
        found |= constants(default)
    for option in options(hint):
        origin = get_origin(option) or option
        if (listed := choices(option)) is not None:
            found |= constants(*map(_plain, listed))
        else:
            found.add(Instance(origin) if origin in (str, int, float, list) else Tracked.UNKNOWN)
    return found


def _plain(value: object) -> object:
    return value.value if isinstance(value, Enum) else value


def construct(frame: Frame, place: Place, kind: Any, given: Arguments) -> Instance:
    """An instance of a dataclass or model, holding what its fields were given."""
    fields = fields_of(kind) or {}
    named = dict(zip(fields, given.positional, strict=False)) | dict(given.named)
    more = given.more or not named.keys() <= fields.keys()
    box = frame.make(place, "dict")
    for name, hint in fields.items():
        values = named.get(name, UNKNOWN if more else _default(kind, name, hint))
        if _has_hooks(kind):
            frame.heap.leak(values)
            values = values | UNKNOWN
        values = among_choices(values, hint)
        if is_a(kind, BaseModel):
            values = _validated(frame, (*place, name), values, hint)
        frame.heap.store({box}, constants(name), values)
    return Instance(kind, box)


def _default(kind: Any, name: str, hint: Any) -> Values:
    field = kind.model_fields.get(name) if is_a(kind, BaseModel) else None
    default = field.default if field else getattr(kind, name, ...)
    if isinstance(default, bool | Enum | None) or default in (choices(hint) or ()):
        return constants(default)
    return entries(default) if isinstance(default, str) else UNKNOWN


def _validated(frame: Frame, place: Place, values: Values, hint: Any) -> Values:
    """Pydantic turns what it is given into the field's type."""
    if listed := choices(hint):
        given = [_plain(value.value) for value in values if isinstance(value, Constant)]
        return constants(*([each for each in listed if _plain(each) in given] or listed))
    kinds = [get_origin(option) or option for option in options(hint)]
    if all(kind in JSON_TYPES or kind is Any for kind in kinds):
        return refined(frame, place, values, hint)
    kept = {v for v in values if v in NONE or (isinstance(v, Instance) and v.holds)}
    return kept if kept == values else kept | typed(frame, place, hint)


def _has_hooks(kind: Any) -> bool:
    """Whether the class has code that may change its fields. Any method of a model may be such."""
    if not is_a(kind, BaseModel):
        return hasattr(kind, "__post_init__")
    own = (base for base in kind.__mro__ if base not in BaseModel.__mro__)
    members = (member for base in own for member in vars(base).values())
    return any(isinstance(member, FunctionType | classmethod) for member in members)


def attribute(frame: Frame, place: Place, owner: Value, name: str) -> Values:
    if name == "state" and owner is Tracked.MANAGER:
        return {frame.heap.state}
    if known.names_manager(name):
        return MANAGER
    if isinstance(owner, Instance):
        method = inspect.getattr_static(owner.kind, name, None)
        if type(method) is FunctionType:
            return outside(method, owner)
        return field(frame, place, owner, name)
    if not (owner is Tracked.MANAGER and name.lstrip("_") in known.HARMLESS):
        frame.heap.leak({owner})
    return fixed_attribute(owner, name)


def field(frame: Frame, place: Place, owner: Instance, name: str) -> Values:
    if owner.holds and name in owner.holds.written:
        return frame.heap.load({owner.holds}, constants(name))
    hints = fields_of(owner.kind) or hints_of(owner.kind)
    return typed(frame, place, hints.get(name, Any))


def dump(frame: Frame, place: Place, value: Value, *, as_json: bool = False) -> Values:
    """What ``asdict`` or ``model_dump`` makes of a value."""
    if isinstance(value, Constant):
        return constants(_plain(value.value)) if as_json else {value}
    if not isinstance(value, Instance):
        frame.heap.leak({value})
        return {value} if texts({value}) else UNKNOWN
    kind: Any = value.kind
    config = kind.model_config if is_a(kind, BaseModel) else {}
    if (fields := fields_of(kind)) is None:
        is_kept = is_a(kind, JSON_TYPES) or not (as_json or is_a(kind, BaseModel))
        return {Instance(kind)} if is_kept else UNKNOWN
    if len(place) > MAX_DEPTH or config.get("serialize_by_alias"):
        return UNKNOWN
    made = {frame.make((*place, kind), "dict")}
    serializes = not dataclasses.is_dataclass(kind) and _has_hooks(kind)
    for name in fields:
        for each in field(frame, (*place, name, "field"), value, name):
            plain = as_json or (isinstance(each, Constant) and bool(config.get("use_enum_values")))
            dumped = dump(frame, (*place, name), each, as_json=plain)
            if serializes and not isinstance(each, Constant):
                dumped = UNKNOWN
            frame.heap.store(made, constants(name), dumped)
    if serializes:
        frame.heap.leak(made)
    return made
