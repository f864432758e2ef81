"""Rules on what is written for the LLM and the caller."""

from ...format.parts import ROLES, Function, Node, NodeKey
from ...graph.entry import hang_up_at, joins_context
from ...i18n import gettext as _
from ...manifest import Manifest
from ...problems import Problems
from .survey import FlowSurvey, listed
from .timing import hands_call_over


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
        # Pipecat makes a system instruction of the role message, and adds to it for functions.
        keeps_role = has_role and node.context_strategy == "reset"
        is_rivalled = (
            node.role_message or keeps_role or node.functions or survey.flow.global_functions
        )
        # A node that sets no strategy takes the bot's, which may be to reset.
        may_reset = node.role_message and node.context_strategy is None
        if is_rivalled and (may_reset or _opens_context(survey, key, node)):
            message = _(
                "%s opens with a 'system' message while a role message or a function is in "
                "force. Anthropic, Gemini and Bedrock models can lose it, and the bot then "
                "ignores it. Change its role to 'developer', which works everywhere."
            )
            path = ("task_messages", 0, "role")
            yield key.problem("system_role", message % key.describe(), *path, severity="warning")


def _opens_context(survey: FlowSurvey, key: NodeKey, node: Node) -> bool:
    """Whether the node's task messages are sure to be the first that the LLM gets."""
    if node.context_strategy == "reset":
        return True
    greets = any(joins_context(action) for action in node.pre_actions)
    return survey.start is not None and key == survey.start.key and not greets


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
        elif _says_nothing(node):
            message = _(
                "%s has no message, so the LLM goes on with its earlier instructions and the "
                "caller may be stuck. Write a message for it."
            )
            message %= key.describe()
            yield key.problem("empty_message", message, "task_messages", severity="warning")


def _says_nothing(node: Node) -> bool:
    if node.task_messages or node.role_message or "task_messages" not in node.model_fields_set:
        return False
    actions = [action for _path, action in node.actions()]
    if any(action.extras.get("text") or hands_call_over(action) for action in actions):
        return False
    prompts_llm = node.respond_immediately and hang_up_at(node.pre_actions) is None
    return prompts_llm or not (node.functions or actions)


def _answers_from_nothing(survey: FlowSurvey, key: NodeKey, node: Node) -> bool:
    if "task_messages" not in node.model_fields_set:  # Stage one has said so.
        return False
    if not node.respond_immediately or hang_up_at(node.pre_actions) is not None:
        return False
    return _opens_context(survey, key, node)


def unclear_descriptions(survey: FlowSurvey) -> Problems:
    first_with: dict[tuple[NodeKey | None, str], Function] = {}
    for offer in survey.offers:
        owner, _position, function = offer
        if not (function.transition_only and function.description):
            continue
        words = function.description.strip().casefold()
        first = first_with.setdefault((owner, words), function)
        if not words:
            message = _("%(function)s has a blank description. Say when the LLM should call it.")
        elif first.transition_to != function.transition_to:
            message = _(
                "%(function)s has the same description as '%(first)s', which leads elsewhere, so "
                "the LLM may pick either. Say when it should call each."
            )
        else:
            continue
        message %= {"function": offer.describe(), "first": first.name}
        yield offer.problem("unclear_description", message, "description", severity="warning")


def undescribed_tools(survey: FlowSurvey, manifest: Manifest) -> Problems:
    bare = {name for name, tool in manifest.tools.items() if not tool.description}
    for offer in survey.offers:
        if offer.function.name in bare and not offer.function.transition_only:
            bare.remove(offer.function.name)
            message = _(
                "%s runs a tool with no docstring, so the LLM has only its name to go by, and "
                "Bedrock refuses the request. Have a docstring added to the tool."
            )
            message %= offer.describe()
            yield offer.problem("undescribed_tool", message, "name", severity="warning")
