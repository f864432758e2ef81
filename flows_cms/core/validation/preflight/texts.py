"""Rules on what is written for the LLM and the caller."""

import re

from ...format.parts import ROLES, Node, NodeKey
from ...format.placeholders import PLACEHOLDER, UNESCAPED_BRACES, keys
from ...graph.entry import hang_up_at, joins_context
from ...i18n import gettext as _
from ...problems import Problems
from .survey import FlowSurvey, listed

# Braces that open on a quote are a JSON example, not an attempt at a placeholder.
_BRACES = re.compile(UNESCAPED_BRACES + r"""(?!\s*["'])[^{}]{1,200}\}\}?""")


def invalid_roles(survey: FlowSurvey) -> Problems:
    for key, node in survey.nodes.items():
        for index, task in enumerate(node.task_messages):
            if task.role not in ROLES:
                message = _(
                    "%(node)s has a message with the role '%(role)s'. The LLM would never get "
                    "it, or would fail to answer the caller. Use one of %(roles)s."
                ) % {"node": key.describe(), "role": task.role, "roles": listed(ROLES)}
                yield key.problem("invalid_role", message, "task_messages", index, "role")


def system_roles(survey: FlowSurvey) -> Problems:
    has_role = any(node.role_message for node in survey.nodes.values())
    for key, node in survey.nodes.items():
        if not node.task_messages or node.task_messages[0].role != "system":
            continue
        if node.role_message or (has_role and node.context_strategy == "reset"):
            message = _(
                "%s opens with a 'system' message while a role message is in force. Anthropic, "
                "Gemini and Bedrock models can lose it, and the bot then ignores it. Change its "
                "role to 'developer', which works everywhere."
            )
            path = ("task_messages", 0, "role")
            yield key.problem("system_role", message % key.describe(), *path, severity="warning")


def empty_messages(survey: FlowSurvey) -> Problems:
    for key, node in survey.nodes.items():
        for index, task in enumerate(node.task_messages):
            if not task.content.strip():
                message = _(
                    "%s has an empty message. Some LLMs refuse that, and the caller then gets no "
                    "answer. Write the message or remove it."
                )
                message %= key.describe()
                path = ("task_messages", index, "content")
                yield key.problem("empty_message", message, *path, severity="warning")
        if not node.task_messages and _answers_from_nothing(survey, key, node):
            message = _(
                "%s has the LLM speak with no message to go on. Some LLMs refuse that, and the "
                "caller then hears nothing. Add a task message."
            )
            message %= key.describe()
            yield key.problem("empty_message", message, "task_messages", severity="warning")
        elif _is_blank(node):
            message = _(
                "%s is empty, so the LLM goes on with no new instructions and the caller may be "
                "stuck. Write a message for it."
            )
            message %= key.describe()
            yield key.problem("empty_message", message, "task_messages", severity="warning")


def _is_blank(node: Node) -> bool:
    written = node.task_messages or node.role_message or node.functions or node.actions()
    return not written and "task_messages" in node.model_fields_set


def _answers_from_nothing(survey: FlowSurvey, key: NodeKey, node: Node) -> bool:
    if "task_messages" not in node.model_fields_set:  # Stage one has said so.
        return False
    if not node.respond_immediately or hang_up_at(node.pre_actions) is not None:
        return False
    if node.context_strategy == "reset":
        return True
    greets = any(joins_context(action) for action in node.pre_actions)
    return survey.start is not None and key == survey.start.key and not greets


def malformed_placeholders(survey: FlowSurvey) -> Problems:
    for key, path, text in survey.templates:
        for braces in dict.fromkeys(_BRACES.findall(text)):
            if not PLACEHOLDER.fullmatch(braces):
                message = _(
                    "%(node)s has %(braces)s, which is not a placeholder, so it would be read or "
                    "spoken just as typed. Write {{ name }} or {{ name.part }}, where each name "
                    "has only A to Z, digits and _, and does not start with a digit."
                ) % {"node": key.describe(), "braces": braces}
                yield key.problem("malformed_placeholder", message, *path, severity="warning")


def unfilled_placeholders(survey: FlowSurvey) -> Problems:
    for key, path, action in survey.actions:
        text = action.extras.get("text") if action.type == "end_conversation" else None
        if isinstance(text, str) and (found := keys(text)):
            message = _(
                "%(node)s has {{ %(key)s }} in the words that end the call, where it is never "
                "filled: the caller would hear the braces. Put an action to say exact words "
                "(tts_say) just before, and say it there."
            ) % {"node": key.describe(), "key": found[0]}
            yield key.problem("unfilled_placeholder", message, *path, "text")
    for offer in survey.offers:
        if offer.function.transition_only and (found := keys(offer.function.description or "")):
            message = _(
                "%(function)s has {{ %(key)s }} in its description, where it is never filled: "
                "the LLM would see the braces. Move it to a task message."
            ) % {"function": offer.describe(), "key": found[0]}
            yield offer.problem("unfilled_placeholder", message, "description")
