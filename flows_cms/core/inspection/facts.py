"""A bot's session facts as dotted keys, from names, examples or classes."""

from collections.abc import Iterable, Iterator, Mapping
from types import NoneType
from typing import Any, get_origin

from pydantic import BaseModel

from ..i18n import gettext as _
from ..problems import FlowError
from .hints import choices, fields_of, is_a, is_concrete, options
from .namespaces import resolve
from .values import MAX_DEPTH

Facts = Iterable[Any] | type
"""An example of the state, a class with its fields, or a list of these and of dotted keys."""

_Found = Iterator[tuple[str, bool]]


def read_facts(facts: Facts) -> dict[str, bool]:
    """Each dotted key, with whether its value is known to be no mapping. No value is kept."""
    is_list = isinstance(facts, Iterable) and not isinstance(facts, str | Mapping | type)
    if isinstance(facts, str):
        raise _refusal()
    found: dict[str, bool] = {}
    for entry in facts if is_list else [facts]:  # type: ignore[union-attr]
        for key, is_plain in _entry(entry):
            found[key] = is_plain and found.get(key, True)
    return found


def _refusal() -> FlowError:
    return FlowError(
        _("session_facts must be a list of names, an example of the state, or a class.")
    )


def _entry(entry: object) -> _Found:
    if isinstance(entry, str) and ":" not in entry:
        yield entry, False
        return
    if isinstance(entry, str):
        key, _equals, path = entry.rpartition("=")
        shape = resolve(path, _("The session facts '%(path)s' could not be imported: %(error)s"))
        entry = {key: shape} if key else shape
    if isinstance(entry, list | tuple) and all(isinstance(name, str) for name in entry):
        yield from ((name, False) for name in entry)
        return
    if (inside := entry if isinstance(entry, Mapping) else fields_of(entry)) is None:
        raise _refusal()
    for name, shape in inside.items():
        yield from _keys(str(name), shape, is_hint=inside is not entry)


def _keys(key: str, shape: Any, *, is_hint: bool) -> _Found:
    """``shape`` is a type, or else an example of the value."""
    is_hint = is_hint or is_a(shape, object) or get_origin(shape) is not None
    for option in [o for o in options(shape) if o is not NoneType] or [Any] if is_hint else [shape]:
        inside = fields_of(option) if is_hint else option
        if isinstance(inside, Mapping) and inside and key.count(".") < MAX_DEPTH:
            for name, part in inside.items():
                yield from _keys(f"{key}.{name}", part, is_hint=is_hint)
        elif is_hint:
            is_plain = choices(option) or is_concrete(get_origin(option) or option)
            yield key, bool(is_plain) and not inside and not is_a(option, BaseModel)
        else:
            # None, like an empty dictionary, shows nothing of what a real call will have there.
            yield key, option is not None and not isinstance(option, Mapping)
