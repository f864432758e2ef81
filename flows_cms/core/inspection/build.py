"""Turning a bot's handlers into its manifest."""

from collections.abc import Iterable, Mapping

from ..i18n import gettext as _
from ..manifest import Manifest, Writes
from ..problems import FlowError, did_you_mean
from .namespaces import all_names, load_handlers, look_up
from .signatures import UNREAD, describe


def build_manifest(
    handlers: object,
    *,
    session_facts: Iterable[str] = (),
    action_types: Iterable[str] = (),
    state_writes: Mapping[str, Iterable[str]] | None = None,
    pipecat_version: str | None = None,
) -> Manifest:
    namespaces = load_handlers(handlers)
    described = {}
    for name in all_names(namespaces):
        if found := look_up(namespaces, name):
            described[name] = describe(found, pipecat_version)
    types = dict.fromkeys(action_types, UNREAD)
    for name, keys in (state_writes or {}).items():
        if name in types:
            types[name] = Writes(keys=tuple(keys))
        elif name in described:
            described[name] = described[name].model_copy(
                update={"writes": Writes(keys=tuple(keys))}
            )
        else:
            message = _("State writes are declared for '%s', which is no handler or action type.")
            raise FlowError(message % name + did_you_mean(name, [*described, *types]))
    return Manifest(
        handlers=described,
        action_types=types,
        session_facts=tuple(session_facts),
        pipecat_version=pipecat_version,
    )
