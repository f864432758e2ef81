"""Rules on a node's actions."""

from collections import defaultdict
from collections.abc import Iterator
from difflib import get_close_matches

from ...format.parts import BUILT_IN_ACTIONS, SPEECH_ACTIONS, Action, NodeKey
from ...graph.entry import hangs_up_on_entry
from ...i18n import gettext as _
from ...manifest import Manifest
from ...problems import Path, Problems, suggestion
from .routes import CallRoutes, RouteGains, RouteStop
from .spelling import slip_of
from .survey import FlowSurvey

_SPEECH_KEYS = ("text", "append_text_to_context")


def empty_speech(survey: FlowSurvey) -> Problems:
    for key, path, action in survey.actions:
        text = action.extras.get("text")
        if action.type == "tts_say" and (text is None or not str(text).strip()):
            message = _(
                "%(node)s has an action to say exact words (%(type)s), but no words. The call can "
                "freeze there, with the caller in silence. Write what to say, or remove the action."
            )
        elif not isinstance(text, str) and (
            action.type == "tts_say" or (action.type == "end_conversation" and text)
        ):
            message = _(
                "%(node)s gives '%(type)s' a value that is not text, so the caller would not "
                "hear it. Make it text; in a file, put quotes around it."
            )
        else:
            continue
        message %= {"node": key.describe(), "type": action.type}
        yield key.problem("empty_speech", message, *path, "text")


def conflicting_handlers(survey: FlowSurvey) -> Problems:
    custom = [use for use in survey.actions if use[2].type in survey.type_handlers]
    # A call meets only one of the nodes that hang up, so those may differ from each other.
    on_the_way = {a.type for key, _path, a in custom if not hangs_up_on_entry(survey.nodes[key])}
    met: dict[tuple[str, NodeKey | None], str] = {}
    for key, path, action in custom:
        scope = action.type, None if action.type in on_the_way else key
        if not action.handler:
            continue
        first = met.setdefault(scope, action.handler)
        if survey.first_name(action.handler) != survey.first_name(first):
            message = _(
                "%(node)s gives the action type '%(type)s' the handler '%(handler)s', but "
                "elsewhere it has '%(first)s'. Whichever a call meets first would run for both. "
                "Give each handler a type of its own."
            ) % {
                "node": key.describe(),
                "type": action.type,
                "handler": action.handler,
                "first": first,
            }
            yield key.problem("conflicting_action_handlers", message, *path, "handler")


def ignored_keys(survey: FlowSurvey) -> Problems:
    for key, path, action in survey.actions:
        if action.type not in SPEECH_ACTIONS:
            continue
        lacks_words = action.type == "end_conversation" and "text" not in action.extras
        for name, value in action.extras.items():
            if name == "append_text_to_context" and str(value).lower() in ("false", "no") and value:
                message = _(
                    "%(node)s gives '%(name)s' a text, and any text counts as true. Write false "
                    "with no quotes."
                )
            elif name not in _SPEECH_KEYS and (
                meant := survey.hints.nearest("speech key", name, _SPEECH_KEYS)
                or (lacks_words and isinstance(value, str) and " " in value and "text")
            ):
                message = _("%(node)s gives '%(type)s' the key '%(name)s', which it ignores.")
                message += suggestion(meant)
            else:
                continue
            names = {"node": key.describe(), "type": action.type, "name": name}
            yield key.problem(
                "ignored_action_key", message % names, *path, name, severity="warning"
            )


def unknown_types(survey: FlowSurvey, manifest: Manifest) -> Problems:
    known = dict.fromkeys([*BUILT_IN_ACTIONS, *manifest.action_types])
    for key, path, action in _without_handler(survey, manifest, known):
        message = _(
            "%(node)s has an action of type '%(type)s', which the bot does not know. The node "
            "would fail to start and the caller would hear nothing. Correct the type, or choose "
            "a handler for it."
        ) % {"node": key.describe(), "type": action.type}
        hint = suggestion(survey.hints.nearest("type", action.type, known))
        yield key.problem("unknown_action_type", message + hint, *path, "type")


def mistyped_types(survey: FlowSurvey) -> Problems:
    for key, path, action in survey.actions:
        is_custom = action.handler and action.type not in BUILT_IN_ACTIONS
        if is_custom and get_close_matches(action.type.lower(), ["function"], cutoff=0.85):
            message = _(
                "%(node)s has an action of type '%(type)s', which is a custom type, so it runs at "
                "once and does not wait for the bot to speak."
            ) % {"node": key.describe(), "type": action.type} + suggestion("function")
            yield key.problem("mistyped_action_type", message, *path, "type", severity="warning")


def _without_handler(
    survey: FlowSurvey, manifest: Manifest, known: dict[str, None]
) -> Iterator[tuple[NodeKey, Path, Action]]:
    """Pipecat remembers a type's handler, so it is enough that every route has met one."""
    bits = {name: 1 << index for index, name in enumerate(survey.type_handlers)}
    named: dict[RouteStop, int] = defaultdict(int)
    borrowing = []
    for key, path, action in survey.actions:
        if action.type in known:
            continue
        if action.handler:
            named[key] |= bits[action.type]
        elif action.type not in bits:
            yield key, path, action
        elif not named[key] & bits[action.type]:
            borrowing.append((key, path, action))
    if borrowing:
        met = CallRoutes(survey, manifest).gather(RouteGains(named, {})).always
        for key, path, action in borrowing:
            if key in met and not met[key] & bits[action.type]:
                yield key, path, action


def invalid_handlers(survey: FlowSurvey, manifest: Manifest) -> Problems:
    # A type that the bot registers wins over a handler that the flow names.
    registered = {*SPEECH_ACTIONS, *manifest.action_types}
    for key, path, action in survey.actions:
        handler = manifest.handlers.get(action.handler or "")
        if handler is None or handler.fault or action.type in registered:
            continue
        names = {"node": key.describe(), "handler": action.handler, "type": action.type}
        path = (*path, "handler")
        if action.type == "function":
            if handler.action_fault:
                message = _(
                    "%(node)s runs '%(handler)s' as a 'function' action, but %(fault)s. The "
                    "action would fail and the call may freeze. Choose another handler, or have "
                    "this one changed."
                ) % (names | {"fault": handler.action_fault})
                yield key.problem("invalid_action_handler", message, *path)
        elif handler.refuses_action:
            message = _(
                "%(node)s runs '%(handler)s' for a '%(type)s' action, but it takes neither "
                "(action, flow_manager) nor (action). The node would stop there, and the call "
                "may freeze. Choose another handler, or have this one changed."
            )
            yield key.problem("invalid_action_handler", message % names, *path)
        elif handler.action_fault and not handler.tool_fault:
            message = _(
                "%(node)s runs '%(handler)s' for a '%(type)s' action, but it is a tool, and would "
                "get the action where it expects the flow manager. Choose an action's handler."
            )
            yield key.problem("tool_as_handler", message % names, *path, severity="warning")


def missing_keys(survey: FlowSurvey, manifest: Manifest) -> Problems:
    for key, path, action in survey.actions:
        name = action.handler or survey.type_handlers.get(action.type, "")
        handler = manifest.handlers.get(name)
        if handler is None or action.type in (*SPEECH_ACTIONS, *manifest.action_types):
            continue
        unread = [each for each in action.extras if each not in handler.action_reads]
        for wanted in handler.action_reads:
            if wanted in ("type", "handler") or wanted in action.extras:
                continue
            details = {"node": key.describe(), "handler": name, "wanted": wanted}
            if typed := slip_of(wanted, unread):
                message = _("%(node)s gives '%(handler)s' the key '%(typed)s', which it ignores.")
                message = message % (details | {"typed": typed}) + suggestion(wanted)
                yield key.problem("ignored_action_key", message, *path, typed, severity="warning")
            elif wanted in handler.action_needs:
                message = _(
                    "%(node)s runs '%(handler)s' without the key '%(wanted)s', which it reads. "
                    "The action would fail and the call may freeze. Add the key to the action."
                )
                yield key.problem(
                    "missing_action_key", message % details, *path, severity="warning"
                )
