"""What happens when a call enters a node."""

from collections.abc import Iterator
from itertools import takewhile

from ..format.parts import BUILT_IN_ACTIONS, SPEECH_ACTIONS, Action, Node
from ..problems import Path


def filled_texts(node: Node) -> Iterator[tuple[Path, str]]:
    """The texts whose placeholders are filled, all at once, before any of the node's actions."""
    if node.role_message:
        yield ("role_message",), node.role_message
    for index, message in enumerate(node.task_messages):
        yield ("task_messages", index, "content"), message.content
    for path, action in node.actions():
        if action.type == "tts_say" and isinstance(text := action.extras.get("text"), str):
            yield (*path, "text"), text


def hang_up_at(actions: list[Action]) -> int | None:
    """The index of the first ``end_conversation``."""
    for index, action in enumerate(actions):
        if action.type == "end_conversation":
            return index
    return None


def running_actions(node: Node) -> tuple[list[Action], list[Action]]:
    """The leading pre-actions and post-actions that no hang-up cuts off."""
    if (end := hang_up_at(node.pre_actions)) is not None:
        # Built-in actions queue behind the hang-up, but a custom handler is called directly.
        custom = takewhile(lambda action: action.type not in BUILT_IN_ACTIONS, node.post_actions)
        return node.pre_actions[: end + 1], list(custom) if node.respond_immediately else []
    end = hang_up_at(node.post_actions)
    return node.pre_actions, node.post_actions if end is None else node.post_actions[: end + 1]


def is_awaited(actions: list[Action], index: int) -> bool:
    """Whether Pipecat waits for all queued speech to be heard before it goes past this action."""
    if actions[index].type == "tts_say":
        return index + 1 == len(actions) or actions[index + 1].type not in BUILT_IN_ACTIONS
    return actions[index].type == "function"


def hangs_up_on_entry(node: Node) -> bool:
    """Whether the call ends before the caller can say anything in this node."""
    if hang_up_at(node.pre_actions) is not None:
        return True
    return node.respond_immediately and hang_up_at(node.post_actions) is not None


def joins_context(action: Action) -> bool:
    """Whether the LLM gets to see what the action says."""
    speaks = action.type in SPEECH_ACTIONS
    return speaks and bool(action.extras.get("append_text_to_context", True))
