"""Turning a bot's handlers, and what it declares about them, into its manifest."""

import inspect
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypedDict

from ..i18n import gettext as _
from ..manifest import Handler, Manifest, Writes
from ..problems import FlowError, did_you_mean
from .effects import Effects, dotted_keys, plain_keys, read_effects
from .facts import Facts, read_facts
from .namespaces import all_names, load_handlers, look_up, refuse_classes
from .outcomes import needed_keys, outcomes_of
from .results import describe_results
from .signatures import UNREAD, describe, is_like_tool, takes_two


class Declarations(TypedDict, total=False):
    """What a bot says of itself, for those who pass it on to ``build_manifest``."""

    session_facts: Facts
    blank_facts: Iterable[str]
    action_types: Iterable[str]
    global_tools: Iterable[str] | None
    state_writes: Mapping[str, Iterable[str]] | None


def build_manifest(
    handlers: object,
    *,
    session_facts: Facts = (),
    blank_facts: Iterable[str] = (),
    action_types: Iterable[str] = (),
    global_tools: Iterable[str] | None = None,
    state_writes: Mapping[str, Iterable[str]] | None = None,
    pipecat_version: str | None = None,
) -> Manifest:
    """Describes a module, mapping, object or dotted path, or a list of these.

    ``state_writes`` maps a handler, action type or global tool to keys that its source hides.
    """
    refuse_classes(namespaces := load_handlers(handlers))
    described = _describe_all(namespaces, pipecat_version)
    types = dict.fromkeys(_names(action_types, "action_types"), UNREAD)
    added = dict.fromkeys(_names(global_tools or (), "global_tools"), UNREAD)
    for name, declared in (state_writes or {}).items():
        keys = _names(declared, f"state_writes[{name!r}]")
        if not any(name in known for known in (described, types, added)):
            message = _("State writes are declared for '%s', which is no handler or action type.")
            offered = [known for known, h in described.items() if not (h.fault or h.hidden)]
            raise FlowError(message % name + did_you_mean(name, [*offered, *types, *added]))
        for unread in types, added:
            if name in unread:
                unread[name] = Writes(keys=keys)
        if name in described:
            described[name] = _with_declared(described[name], keys)
    added |= {name: described[name].writes for name in added.keys() & described.keys()}
    facts, blank = read_facts(session_facts), _names(blank_facts, "blank_facts")
    facts |= {key: False for key in blank if not any(_is_within(fact, key) for fact in facts)}
    return Manifest(
        handlers=described,
        action_types=types,
        global_tools=None if global_tools is None else added,
        session_facts=tuple(facts),
        plain_facts=tuple(key for key, is_plain in facts.items() if is_plain),
        blank_facts=tuple(key for key in facts if any(_is_within(key, each) for each in blank)),
        pipecat_version=pipecat_version,
    )


def _is_within(key: str, outer: str) -> bool:
    return f"{key}.".startswith(f"{outer}.")


def _names(given: Iterable[str], argument: str) -> tuple[str, ...]:
    names = tuple(given)
    if isinstance(given, str) or not all(isinstance(name, str) for name in names):
        raise FlowError(_("%s must be a list of names.") % argument)
    return tuple(dict.fromkeys(names))


def _with_declared(handler: Handler, declared: Sequence[str]) -> Handler:
    """Declared keys come with every result. Dotted ones give the shape of what they lie in."""
    read = handler.writes.keys
    inside = {key: [each for each in declared if _is_within(each, key)] or [key] for key in read}
    new = set(declared).difference(*inside.values())

    def shaped(keys: Iterable[str], more: Iterable[str] = ()) -> tuple[str, ...]:
        return tuple(sorted({*more, *(each for key in keys for each in inside[key])}))

    outcomes = tuple(
        outcome.model_copy(
            update={
                # Unread code may be what sets a key that the source shows for other results.
                "sets": shaped(outcome.sets, declared if outcome.unread else new),
                "sometimes_sets": shaped(outcome.sometimes_sets),
                "unread": False,
            }
        )
        for outcome in handler.outcomes
    )
    plain = tuple(key for key in handler.writes.plain if key not in declared)
    writes = Writes(keys=shaped(read, new), plain=plain)
    return handler.model_copy(update={"writes": writes, "outcomes": outcomes})


def _describe_all(namespaces: Sequence[object], pipecat_version: str | None) -> dict[str, Handler]:
    described: dict[str, Handler] = {}
    read: dict[str, tuple[Any, Effects]] = {}
    listed = {name for each in namespaces if isinstance(each, Mapping) for name in each}
    for name in all_names(namespaces):
        if not (found := look_up(namespaces, name)):
            continue
        handler = described[name] = describe(found, pipecat_version, listed=name in listed)
        target: Any = found[0]
        if handler.hidden and not name.startswith("_") and is_like_tool(target):
            described[name] = handler.model_copy(update={"like_tool": True})
        # Whatever its parameters are called, a flow may name a hidden function as a handler.
        if not handler.fault and (
            not handler.hidden or (inspect.iscoroutinefunction(target) and takes_two(target))
        ):
            read[name] = target, read_effects(target, "handler" if handler.tool_fault else "tool")

    # One handler may add to a dictionary that another made.
    opened = {part for _target, effects in read.values() for part in effects.opens}
    first_names: dict[object, str] = {}
    for name, (target, effects) in read.items():
        # A method is bound afresh each time that it is looked up.
        first = first_names.setdefault(target if inspect.ismethod(target) else id(target), name)
        keys = tuple(sorted(dotted_keys(effects.writes, opened)))
        handler = described[name]
        details: dict[str, Any] = {
            "writes": Writes(
                keys=keys,
                incomplete=effects.incomplete,
                plain=tuple(sorted(plain_keys(effects, opened))),
                blank=tuple(sorted(effects.blank)),
                elsewhere=tuple(sorted(effects.elsewhere)),
            ),
            "same_as": None if first == name else first,
            "hidden": handler.hidden or (name.startswith("_") and name not in listed),
        }
        if handler.tool_fault:
            action = read_effects(target, "action")
            details["action_reads"] = tuple(sorted(action.reads))
            details["action_needs"] = sum(needed_keys(action), ())
        else:
            details |= describe_results(target, effects)
            details |= {
                "outcomes": outcomes_of(effects, keys),
                "reads": tuple(sorted(effects.reads)),
            }
            details["needs"], details["may_need"] = needed_keys(effects)
        described[name] = handler.model_copy(update=details)
    return described
