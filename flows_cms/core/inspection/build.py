"""Turning a bot's handlers into its manifest."""

import inspect
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ..i18n import gettext as _
from ..manifest import Handler, Manifest, Writes
from ..problems import FlowError, did_you_mean
from .effects import Effects, dotted_keys, read_effects
from .namespaces import all_names, load_handlers, look_up
from .results import tool_results
from .signatures import UNREAD, describe, takes_two


def build_manifest(
    handlers: object,
    *,
    session_facts: Iterable[str] = (),
    action_types: Iterable[str] = (),
    state_writes: Mapping[str, Iterable[str]] | None = None,
    pipecat_version: str | None = None,
) -> Manifest:
    """Describes a module, mapping, object or dotted path, or a list of these.

    ``state_writes`` maps a handler or an action type to the keys that its source does not show.
    """
    described = _describe_all(load_handlers(handlers), pipecat_version)
    types = dict.fromkeys(_names(action_types, "action_types"), UNREAD)
    for name, declared in (state_writes or {}).items():
        keys = _names(declared, f"state_writes[{name!r}]")
        if name not in described and name not in types:
            message = _("State writes are declared for '%s', which is no handler or action type.")
            offered = [known for known, h in described.items() if not (h.fault or h.hidden)]
            raise FlowError(message % name + did_you_mean(name, [*offered, *types]))
        if name in types:
            types[name] = Writes(keys=keys)
        if handler := described.get(name):
            writes = Writes(keys=tuple(sorted({*handler.writes.keys, *keys})))
            described[name] = handler.model_copy(update={"writes": writes})
    return Manifest(
        handlers=described,
        action_types=types,
        session_facts=_names(session_facts, "session_facts"),
        pipecat_version=pipecat_version,
    )


def _names(given: Iterable[str], argument: str) -> tuple[str, ...]:
    names = tuple(given)
    if isinstance(given, str) or not all(isinstance(name, str) for name in names):
        raise FlowError(_("%s must be a list of names.") % argument)
    return tuple(dict.fromkeys(names))


def _describe_all(namespaces: Sequence[object], pipecat_version: str | None) -> dict[str, Handler]:
    described: dict[str, Handler] = {}
    read: dict[str, tuple[Any, Effects]] = {}
    listed = {name for each in namespaces if isinstance(each, Mapping) for name in each}
    for name in all_names(namespaces):
        if not (found := look_up(namespaces, name)):
            continue
        handler = described[name] = describe(found, pipecat_version, listed=name in listed)
        target: Any = found[0]
        # Whatever its parameters are called, a flow may name a hidden function as a handler.
        if not handler.fault and (
            not handler.hidden or (inspect.iscoroutinefunction(target) and takes_two(target))
        ):
            read[name] = target, read_effects(target, as_tool=not handler.tool_fault)

    # One handler may add to a dictionary that another made.
    opened = {part for _target, effects in read.values() for part in effects.opens}
    first_names: dict[int, str] = {}
    for name, (target, effects) in read.items():
        first = first_names.setdefault(id(target), name)
        keys = tuple(sorted(dotted_keys(effects.writes, opened)))
        handler = described[name]
        is_tool = not handler.tool_fault
        described[name] = handler.model_copy(
            update={
                "writes": Writes(keys=keys, incomplete=effects.incomplete),
                "results": tool_results(target, effects) if is_tool else None,
                "reads": tuple(sorted(effects.reads)) if is_tool else (),
                "same_as": None if first == name else first,
                "may_stay": is_tool and effects.may_stay,
                "hidden": handler.hidden or (name.startswith("_") and name not in listed),
            }
        )
    return described
