"""Rules on a node's actions."""

from collections import defaultdict
from collections.abc import Iterator

from ...format.parts import ACTION_LISTS, BUILT_IN_ACTIONS, Action, NodeKey
from ...graph.entry import hang_up_at, hangs_up_on_entry, running_actions
from ...i18n import gettext as _
from ...manifest import Manifest
from ...problems import Path, Problems, suggestion
from .routes import CallRoutes, RouteGains, RouteStop
from .survey import FlowSurvey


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


def actions_after_end(survey: FlowSurvey) -> Problems:
    for key, node in survey.nodes.items():
        if len(node.pre_actions) + len(node.post_actions) < 2:
            continue
        for when, running in zip(ACTION_LISTS, running_actions(node), strict=True):
            for index, action in list(enumerate(getattr(node, when)))[len(running) :]:
                message = _(
                    "%(node)s has a '%(type)s' action after the one that ends the call, so it "
                    "never runs. Move it before the hang-up, or remove it."
                ) % {"node": key.describe(), "type": action.type}
                path = (when, index, "type")
                yield key.problem("action_after_end", message, *path, severity="warning")


def mistimed_hangups(survey: FlowSurvey) -> Problems:
    for key, path, action in survey.actions:
        if action.type != "end_conversation":
            continue
        node = survey.nodes[key]
        when = "post_actions" if hang_up_at(node.pre_actions) is None else "pre_actions"
        if path != (when, hang_up_at(getattr(node, when))):
            continue
        if not hangs_up_on_entry(node):
            message = _(
                "%s waits for the caller to speak first, so it hangs up only after the bot's "
                "next reply. A caller who says nothing stays on the line. Have the node respond "
                "immediately, or make the hang-up a pre-action."
            )
            message %= key.describe()
            yield key.problem("deferred_hangup", message, *path, "type", severity="warning")
        elif node.functions:
            message = _(
                "%s offers functions, but hangs up before the caller can answer. End the call "
                "in a node of its own, or remove the functions."
            )
            message %= key.describe()
            yield key.problem("early_hangup", message, *path, "type", severity="warning")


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
    for key, path, action in survey.actions:
        handler = manifest.handlers.get(action.handler or "")
        if action.type == "function" and handler and not handler.fault and handler.action_fault:
            message = _(
                "%(node)s runs '%(handler)s' as a 'function' action, but %(fault)s. The action "
                "would fail and the call may freeze. Choose another handler, or have this one "
                "changed."
            ) % {"node": key.describe(), "handler": action.handler, "fault": handler.action_fault}
            yield key.problem("invalid_action_handler", message, *path, "handler")
