"""A call as Pipecat's ``FlowManager`` would run it. Whoever drives it plays the LLM's part."""

import json
from collections.abc import Mapping, Sequence
from copy import copy, deepcopy
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Self

from ..format.parts import (
    BUILT_IN_ACTIONS,
    RETURN,
    Action,
    Branch,
    ContextStrategy,
    FlowDraft,
    Function,
    Message,
    Offer,
    case_key,
)
from ..format.placeholders import render
from ..graph.entry import filled_texts, is_awaited, joins_context, running_actions
from ..graph.links import FlowGraph, Link, RuntimeNode, function_links
from ..i18n import gettext as _
from ..problems import FlowError, Path
from .starting import find_node, role_before

ACKNOWLEDGED = {"status": "acknowledged"}
"""What the LLM is told of a function that has no result."""

ConversationEventKind = Literal[
    "entered",  # The text is the node's run-time name.
    "role",  # The new role message.
    "reset",
    "told",  # A task message.
    "reply",  # The LLM takes a turn, in words of its own.
    "heard",  # The caller's words.
    "said",  # The LLM's words.
    "spoken",  # The exact words of an action.
    "action",  # The handler's name, or else the custom type.
    "called",  # The function's name.
    "stayed",
    "waiting",
    "hangup",
]
_PROMPTS = ("reply", "heard", "stayed")
"""The events on which the LLM is asked."""


@dataclass(frozen=True, slots=True)
class ConversationEvent:
    """One thing that happened, ``at`` a node. Only a "told" event has a ``role``."""

    kind: ConversationEventKind
    text: str
    at: RuntimeNode
    role: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class FunctionUse:
    """The LLM's call of a function, with what its tool gives back."""

    name: str
    result: object = None
    arguments: Mapping[str, object] = field(default_factory=dict)
    id: str = ""
    no_response: bool = False
    """Whether the tool returns ``NO_RESPONSE``: the call stays put, and the LLM is not asked."""


class Prompt(NamedTuple):
    """What the LLM has been given and has yet to answer."""

    role_message: str | None
    messages: list[dict[str, Any]]
    functions: list[Function]


class Conversation:
    """Starts at once, on a copy of ``state``, and raises ``FlowError`` if the call could not.

    No handler runs: to stand in for one, change ``state`` and pass its result to ``call``.
    ``context_strategy`` is the manager's own, which nodes take unless they set one.
    ``start`` names a node to begin at, under the role message that the way there would have set.
    """

    current: RuntimeNode

    def __init__(
        self,
        config: FlowDraft,
        state: Mapping[str, Any] | None = None,
        *,
        context_strategy: ContextStrategy = "append",
        start: str | None = None,
    ) -> None:
        self.state: dict[str, Any] = deepcopy(dict(state or {}))
        self.route: list[str] = []
        self.role_message: str | None = None
        self.context: list[Message] = []
        """The task messages and spoken lines that the LLM has. Its own turns are left out."""

        self.messages: list[dict[str, Any]] = []
        """All that the LLM has, its own turns included, as chat completion messages."""

        self.prompt: Prompt | None = None
        self.links: list[Link] = []
        self.events: list[ConversationEvent] = []
        self.ended = False
        self._graph = FlowGraph(config)
        self._deferred: dict[Path, str] | None = None
        self._context_strategy = context_strategy
        self._queue: list[ConversationEvent] = []
        """What is on its way through the pipeline. A custom action overtakes it."""

        self._has_queued_action = False
        first = find_node(self._graph, start) if start else self._graph.enter(self._graph.start)
        if first is None:
            raise FlowError(_("The call cannot begin, because the flow has no node to start at."))
        if start and not first.node.role_message and (role := role_before(self._graph, first)):
            self.role_message = render(role, self.state)
        self._enter(first)

    def fork(self) -> Self:
        """A copy that can go on without changing this one."""
        other = copy(self)
        for name in ("route", "context", "messages", "links", "events", "_queue"):
            setattr(other, name, list(getattr(self, name)))
        other.state = deepcopy(self.state)
        return other

    @property
    def node(self) -> str:
        """The run-time name of the current node: ``outer.inner`` in a subflow."""
        return self.current.name

    @property
    def functions(self) -> list[Function]:
        """What the LLM may call now, global functions first."""
        return [offer.function for offer in self.offers]

    @property
    def offers(self) -> list[Offer]:
        """The same functions, each with where it is written."""
        flow = self._graph.flow
        return [] if self.ended else flow.offers_of(None) + flow.offers_of(self.current.key)

    def call(self, name: str, result: object = None) -> None:
        """Have the LLM call a function whose tool returns ``result``.

        Raises ``FlowError`` where Pipecat would fail. The conversation can still go on, from
        wherever that left it.
        """
        self.use([FunctionUse(name=name, result=result)])

    def use(self, uses: Sequence[FunctionUse]) -> None:
        """Have the LLM call functions in one answer. The last that leads anywhere is followed."""
        self._require_caller()
        self.prompt = None
        taken = None
        for use in uses:
            offer = self.offer(use.name)
            self._record("called", use.name)
            self.messages += _exchange(use)
            if not use.no_response:
                taken = link_taken(offer, use.result) or taken
        if taken is None:
            self._record("stayed", _("The call stays in this node."))
            if not all(use.no_response for use in uses):
                self._ask()
            return
        at = self._graph.follow(taken, self.current.runner)
        if at is None:
            message = _("'%(name)s' leads to '%(target)s', where there is no node to go on with.")
            name = taken.function and taken.function.name
            raise FlowError(message % {"name": name, "target": taken.target or RETURN})
        self.links.append(taken)
        self._enter(at)

    def offer(self, name: str) -> Offer:
        """Raises ``FlowError`` unless the LLM may call a function of this name now."""
        self._require_caller()
        for offer in self.offers:
            if offer.function.name == name:
                return offer
        message = _("The LLM cannot call '%(name)s', which node '%(node)s' does not offer.")
        raise FlowError(message % {"name": name, "node": self.node})

    def hear(self, words: str) -> None:
        """Have the caller speak, which prompts the LLM."""
        self._require_caller()
        self._record("heard", words)
        self.messages.append({"role": "user", "content": words})
        self._ask()

    def say(self, words: str) -> None:
        """Have the LLM answer its prompt in words. They come before any post-action's."""
        prompt, self.prompt = self.prompt, None
        if prompt is None or not words:
            return
        self.messages.insert(len(prompt.messages), {"role": "assistant", "content": words})
        after = (n for n in range(len(self.events), 0, -1) if self.events[n - 1].kind in _PROMPTS)
        self.events.insert(next(after), ConversationEvent("said", words, self.current))
        self._release()

    def finish_turn(self) -> None:
        """Have the bot finish a reply, which releases the post-actions that waited for one."""
        self._require_caller()
        self._reply()
        self._drain()
        self._release()

    def _release(self) -> None:
        texts, self._deferred = self._deferred, None
        if texts is not None:
            self._run(self.current, "post_actions", texts)
            self._drain()

    def _require_caller(self) -> None:
        if self.ended:
            raise FlowError(_("The call has ended, so nothing more can happen."))

    def _record(
        self,
        kind: ConversationEventKind,
        text: str,
        at: RuntimeNode | None = None,
        role: str | None = None,
    ) -> None:
        self.events.append(ConversationEvent(kind, text, at or self.current, role))

    def _ask(self) -> None:
        self.prompt = Prompt(self.role_message, list(self.messages), self.functions)

    def _tell(self, role: str, content: str) -> None:
        self.context.append(Message(role=role, content=content))
        self.messages.append({"role": role, "content": content})

    def _reply(self) -> None:
        self._queue.append(ConversationEvent("reply", _("The LLM replies."), self.current))

    def _drain(self) -> None:
        self.events += self._queue
        self._queue = []

    def _enter(self, at: RuntimeNode) -> None:
        try:
            texts = {path: render(text, self.state) for path, text in filled_texts(at.node)}
        except FlowError as error:
            message = _("Node '%(node)s' fails to start, and the caller hears nothing: %(cause)s")
            raise FlowError(message % {"node": at.name, "cause": error}) from error
        self._deferred = None
        self._record("entered", at.name, at)
        self._run(at, "pre_actions", texts)
        self.current = at
        self.route.append(at.name)
        if not self.ended:
            self._instruct(texts)
        if at.node.respond_immediately:
            self._run(at, "post_actions", texts)
        else:
            self._deferred = texts
        self._drain()

    def _instruct(self, texts: dict[Path, str]) -> None:
        node = self.current.node
        if role_message := texts.get(("role_message",)):
            self.role_message = role_message
            self._record("role", role_message)
        if (node.context_strategy or self._context_strategy) == "reset":
            self.context, self.messages = [], []
            self._record("reset", _("The LLM forgets the conversation so far."))
        for index, message in enumerate(node.task_messages):
            content = texts["task_messages", index, "content"]
            self._tell(message.role, content)
            self._record("told", content, role=message.role)
        if node.respond_immediately:
            self._ask()
            self._reply()
        else:
            self._record("waiting", _("The bot waits for the caller to speak."))

    def _run(self, at: RuntimeNode, when: str, texts: dict[Path, str]) -> None:
        before, after = running_actions(at.node)
        actions = before if when == "pre_actions" else after
        for index, action in enumerate(actions):
            self._start(action, at, texts.get((when, index, "text")))
            if not is_awaited(actions, index):
                continue
            if any(event.kind != "reply" for event in self._queue):
                self._drain()
            elif not self._has_queued_action:
                # Pipecat waits to hear that a queued action has finished, and in this call there
                # has not been one.
                self._drain()
                message = _("Node '%s' freezes at a 'tts_say' action that has nothing to say.")
                raise FlowError(message % at.name + " " + _("The caller is left waiting."))

    def _start(self, action: Action, at: RuntimeNode, filled: str | None) -> None:
        """Run a custom action, or queue a built-in one behind whatever the bot has to say."""
        if action.type not in BUILT_IN_ACTIONS:
            self._record("action", action.handler or action.type, at)
            return
        if action.type == "function":
            self._has_queued_action = True
            self._queue.append(ConversationEvent("action", action.handler or action.type, at))
            return
        text = action.extras.get("text") if filled is None else filled
        self._has_queued_action |= bool(text)
        if text and isinstance(text, str):
            self._queue.append(ConversationEvent("spoken", text, at))
            if joins_context(action):
                self._tell("assistant", text)
        if action.type == "end_conversation":
            self.ended = True
            self._queue.append(ConversationEvent("hangup", _("The bot hangs up."), at))


def _exchange(use: FunctionUse) -> list[dict[str, Any]]:
    arguments, result = (
        json.dumps(value, ensure_ascii=False, default=str)
        for value in (use.arguments, ACKNOWLEDGED if use.result is None else use.result)
    )
    function = {"name": use.name, "arguments": arguments}
    return [
        {
            "role": "assistant",
            "tool_calls": [{"id": use.id, "function": function, "type": "function"}],
        },
        {"role": "tool", "content": result, "tool_call_id": use.id},
    ]


def link_taken(offer: Offer, result: object) -> Link | None:
    """None if the call stays put. Raises ``FlowError`` for a result that cannot be branched on."""
    function, branch = offer.function, offer.function.transition_to
    links = {link.case: link for link in function_links(offer)}
    if not isinstance(branch, Branch):
        return links.get(None)
    if not (isinstance(result, Mapping) and branch.field in result):
        message = _(
            "The result of '%(name)s' has no '%(field)s' to branch on. The LLM is told that the "
            "tool failed, and the caller stays in the same node."
        )
        raise FlowError(message % {"name": function.name, "field": branch.field})
    return links.get(case_key(result[branch.field])) or links.get(None)
