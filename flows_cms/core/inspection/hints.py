"""What a type annotation says: the choices of a value, and the fields of a class."""

import dataclasses
import inspect
from collections.abc import Mapping
from enum import Enum, Flag
from types import NoneType, UnionType
from typing import Any, Literal, Protocol, Union, get_args, get_origin, get_type_hints

from pydantic import BaseModel, RootModel

JSON_TYPES = (str, int, float, list, tuple, dict, NoneType)


def hints_of(target: object) -> dict[str, Any]:
    """Nothing if they cannot be evaluated. Pipecat evaluates only a tool's own."""
    try:
        return get_type_hints(target)
    except Exception:  # A hint in quotes is an arbitrary expression.
        return {}


def options(hint: Any) -> list[Any]:
    """The members of a union, looking through ``type`` statements."""
    if type(hint).__name__ == "TypeAliasType":
        try:
            return options(hint.__value__)
        except (NameError, RecursionError):
            return [Any]
    if get_origin(hint) in (Union, UnionType):
        return [option for part in get_args(hint) for option in options(part)]
    return [NoneType if hint is None else hint]


def choices(hint: Any) -> list[object] | None:
    """Every value that the type allows, if it lists them."""
    values: list[object] = []
    for option in options(hint):
        if get_origin(option) is Literal:
            values += get_args(option)
        elif option is bool:
            values += [True, False]
        elif option is NoneType:
            values.append(None)
        elif is_a(option, Enum) and not is_a(option, Flag):
            values += list(option)
        else:
            return None
    return values


def is_a(target: Any, kind: Any) -> bool:
    """``issubclass`` for anything at all, without waking a lazy proxy."""
    try:
        return issubclass(type(target), type) and issubclass(target, kind)
    except TypeError:  # Protocols and TypedDicts refuse the question.
        return False


def is_typed_dict(target: object) -> bool:
    """Unlike ``typing.is_typeddict``, also true for those made with ``typing_extensions``."""
    return is_a(target, dict) and "__required_keys__" in vars(target)


def fields_of(target: Any) -> dict[str, Any] | None:
    """The fields of a TypedDict, dataclass or pydantic model with their types, if it lists all."""
    if is_typed_dict(target):
        return hints_of(target) or dict.fromkeys(target.__annotations__, Any)
    if not is_a(target, object) or is_a(target, Mapping | RootModel):
        return None
    if dataclasses.is_dataclass(target):
        hints = hints_of(target)
        return {field.name: hints.get(field.name, Any) for field in dataclasses.fields(target)}
    if is_a(target, BaseModel) and target.model_config.get("extra") != "allow":
        fields = {name: field.annotation for name, field in target.model_fields.items()}
        return fields | dict.fromkeys(target.model_computed_fields, Any)
    return None


def is_concrete(target: Any) -> bool:
    """Whether a class says what kind of thing its instances are, unlike ``Any`` or an interface."""
    return (
        is_a(target, object)
        and target not in (Any, object)
        and not is_a(target, Mapping)
        and not inspect.isabstract(target)
        and Protocol not in target.__bases__
    )


def is_closed_dict(target: Any) -> bool:
    """Pipecat's own FlowResult is a base to extend, and is often written for results with more."""
    return is_typed_dict(target) and target.__name__ != "FlowResult"
