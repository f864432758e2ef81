"""Rules on when things happen in a node: before the bot speaks, after it, or never."""

import re

from ...format.parts import ACTION_LISTS, BUILT_IN_ACTIONS, Action, Node
from ...graph.entry import hang_up_at, hangs_up_on_entry, running_actions
from ...i18n import gettext as _
from ...problems import Problems
from .survey import FlowSurvey

FAREWELL = re.compile(
    r"\b(?:good-?bye|bye|thank\s+th\w+|hang up|end\s+the\s+(?:call|conversation))\b", re.I
)
_HANDOVER = re.compile(
    r"(?<![a-z])(?:transfer|dial|hang_?up|hand_?(?:off|over)|disconnect|(?:forward|end)_?call)(?![a-z])"
)
_BOOKKEEPING = re.compile(r"(?:log|record|track|note|notify|mark|save|store|set|prepare)_")


def hands_call_over(action: Action) -> bool:
    """Whether the action's name says that it takes the caller away from the bot."""
    name = action.handler or action.type
    return not _BOOKKEEPING.match(name) and bool(_HANDOVER.search(f"{action.type} {name}"))


def says_farewell(node: Node) -> bool:
    return any(FAREWELL.search(message.content) for message in node.task_messages)


def early_handovers(survey: FlowSurvey) -> Problems:
    for key, node in survey.nodes.items():
        if not node.respond_immediately or hang_up_at(node.pre_actions) is not None:
            continue
        for index, action in enumerate(node.post_actions):
            if action.type in BUILT_IN_ACTIONS:
                break
            if hands_call_over(action):
                message = _(
                    "%(node)s has a '%(type)s' action among its actions after, but a custom "
                    "action does not wait for the bot to speak. The caller would be gone before "
                    "hearing this node. Make it a 'function' action, or put exact words to say "
                    "(tts_say) before it."
                ) % {"node": key.describe(), "type": action.type}
                path = ("post_actions", index, "type")
                yield key.problem("early_action", message, *path, severity="warning")


def silent_hangups(survey: FlowSurvey) -> Problems:
    for key, path, action in survey.actions:
        is_abrupt = path == ("pre_actions", 0) and action.type == "end_conversation"
        if is_abrupt and not action.extras.get("text") and says_farewell(survey.nodes[key]):
            message = _(
                "%s hangs up before the LLM speaks, so the caller hears no goodbye. Move the "
                "hang-up to the actions after, or give it words to say."
            )
            message %= key.describe()
            yield key.problem("silent_hangup", message, *path, "type", severity="warning")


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
