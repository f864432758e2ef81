"""A call stepped through by hand as Pipecat's ``FlowManager`` would run it, with no LLM."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Literal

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

ConversationEventKind = Literal[
    "entered",  # The text is the node's run-time name.
    "role",  # The new role message.
    "reset",
    "told",  # A task message.
    "reply",  # The LLM takes a turn, in words of its own.
    "spoken",  # The exact words of an action.
    "action",  # The handler's name, or else the custom type.
    "called",  # The function's name.
    "stayed",
    "waiting",
    "hangup",
]


@dataclass(frozen=True, slots=True)
class ConversationEvent:
    """One thing that happened, ``at`` a node. Only a "told" event has a ``role``."""

    kind: ConversationEventKind
    text: str
    at: RuntimeNode
    role: str | None = None


class Conversation:
    """Starts at once, on a copy of ``state``, and raises ``FlowError`` if the call could not.

    No handler runs: to stand in for one, change ``state`` and pass its result to ``call``.
    ``context_strategy`` is the manager's own, which nodes take unless they set one.
    """

    current: RuntimeNode

    def __init__(
        self,
        config: FlowDraft,
        state: Mapping[str, Any] | None = None,
        *,
        context_strategy: ContextStrategy = "append",
    ) -> None:
        self.state: dict[str, Any] = deepcopy(dict(state or {}))
        self.route: list[str] = []
        self.role_message: str | None = None
        self.context: list[Message] = []
        """The task messages and spoken lines that the LLM has. Its own turns are left out."""

        self.events: list[ConversationEvent] = []
        self.ended = False
        self._graph = FlowGraph(config)
        self._deferred: dict[Path, str] | None = None
        self._context_strategy = context_strategy
        self._queue: list[ConversationEvent] = []
        """What is on its way through the pipeline. A custom action overtakes it."""

        self._has_queued_action = False
        start = self._graph.enter(self._graph.start)
        if start is None:
            raise FlowError(_("The call cannot begin, because the flow has no node to start at."))
        self._enter(start)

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
        self._require_caller()
        offer = next((each for each in self.offers if each.function.name == name), None)
        if offer is None:
            message = _("The LLM cannot call '%(name)s', which node '%(node)s' does not offer.")
            raise FlowError(message % {"name": name, "node": self.node})
        self._record("called", name)
        link = _link_taken(offer, result)
        if link is None:
            self._record("stayed", _("The call stays in this node."))
            return
        at = self._graph.follow(link, self.current.runner)
        if at is None:
            message = _("'%(name)s' leads to '%(target)s', where there is no node to go on with.")
            raise FlowError(message % {"name": name, "target": link.target or RETURN})
        self._enter(at)

    def finish_turn(self) -> None:
        """Have the bot finish a reply, which releases the post-actions that waited for one."""
        self._require_caller()
        self._reply()
        self._drain()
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
            self._prompt(texts)
        if at.node.respond_immediately:
            self._run(at, "post_actions", texts)
        else:
            self._deferred = texts
        self._drain()

    def _prompt(self, texts: dict[Path, str]) -> None:
        node = self.current.node
        if role_message := texts.get(("role_message",)):
            self.role_message = role_message
            self._record("role", role_message)
        if (node.context_strategy or self._context_strategy) == "reset":
            self.context = []
            self._record("reset", _("The LLM forgets the conversation so far."))
        for index, message in enumerate(node.task_messages):
            content = texts["task_messages", index, "content"]
            self.context.append(Message(role=message.role, content=content))
            self._record("told", content, role=message.role)
        if node.respond_immediately:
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
                self.context.append(Message(role="assistant", content=text))
        if action.type == "end_conversation":
            self.ended = True
            self._queue.append(ConversationEvent("hangup", _("The bot hangs up."), at))


def _link_taken(offer: Offer, result: object) -> Link | None:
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
