"""A call stepped through by hand as Pipecat's ``FlowManager`` would run it, with no LLM."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Literal

from ..format.parts import (
    BUILT_IN_ACTIONS,
    SPEECH_ACTIONS,
    Branch,
    FlowDraft,
    Function,
    Message,
    case_key,
)
from ..format.placeholders import render
from ..graph.steps import Graph, Step, filled_texts, joins_context, running_actions
from ..i18n import gettext as _
from ..problems import FlowError, Path

EventKind = Literal[
    "entered",  # The text is the step's name.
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
class Event:
    """One thing that happened at ``step``. Only a "told" event has a ``role``."""

    kind: EventKind
    text: str
    step: Step
    role: str | None = None


class Conversation:
    """Starts at once, on a copy of ``state``, and raises ``FlowError`` if the call could not.

    No handler runs: to stand in for one, change ``state`` and pass its result to ``call``.
    """

    step: Step

    def __init__(self, config: FlowDraft, state: Mapping[str, Any] | None = None) -> None:
        self.state: dict[str, Any] = deepcopy(dict(state or {}))
        self.route: list[str] = []
        self.role_message: str | None = None
        self.context: list[Message] = []
        """The task messages and spoken lines that the LLM has. Its own turns are left out."""

        self.events: list[Event] = []
        self.ended = False
        self._graph = Graph(config)
        self._deferred: dict[Path, str] | None = None
        self._has_queued_action = False
        if self._graph.start is None:
            raise FlowError(_("The call cannot begin, because the flow has no node to start at."))
        self._enter(self._graph.start)

    @property
    def node(self) -> str:
        """The run-time name of the current node: ``outer.inner`` in a subflow."""
        return self.step.name

    @property
    def functions(self) -> list[Function]:
        """What the LLM may call now, global functions first."""
        return [] if self.ended else self._graph.flow.global_functions + self.step.node.functions

    def call(self, name: str, result: object = None) -> None:
        """Have the LLM call a function whose tool returns ``result``.

        Raises ``FlowError`` where Pipecat would fail. The conversation can still go on, from
        wherever that left it.
        """
        self._require_caller()
        function = next((f for f in self.functions if f.name == name), None)
        if function is None:
            message = _("The LLM cannot call '%(name)s', which node '%(node)s' does not offer.")
            raise FlowError(message % {"name": name, "node": self.node})
        self._record("called", name)
        target = _target(function, result)
        if target is None:
            self._record("stayed", _("The call stays in this node."))
            return
        if function in self._graph.flow.global_functions:
            step = self._graph.enter(target)
        else:
            step = self._graph.follow(self.step, target)
        if step is None:
            message = _("'%(name)s' leads to '%(target)s', where there is no node to go on with.")
            raise FlowError(message % {"name": name, "target": target})
        self._enter(step)

    def finish_turn(self) -> None:
        """Have the bot finish a reply, which releases the post-actions that waited for one."""
        self._require_caller()
        self._reply()
        texts, self._deferred = self._deferred, None
        if texts is not None:
            self._run(self.step, "post_actions", texts)

    def _require_caller(self) -> None:
        if self.ended:
            raise FlowError(_("The call has ended, so nothing more can happen."))

    def _record(
        self, kind: EventKind, text: str, step: Step | None = None, role: str | None = None
    ) -> None:
        self.events.append(Event(kind, text, step or self.step, role))

    def _reply(self) -> None:
        self._record("reply", _("The LLM replies."))

    def _enter(self, step: Step) -> None:
        try:
            texts = {path: render(text, self.state) for path, text in filled_texts(step.node)}
        except FlowError as error:
            message = _("Node '%(node)s' fails to start, and the caller hears nothing: %(cause)s")
            raise FlowError(message % {"node": step.name, "cause": error}) from error
        self._deferred = None
        self._record("entered", step.name, step)
        self._run(step, "pre_actions", texts)
        self.step = step
        self.route.append(step.name)
        if not self.ended:
            self._prompt(texts)
        if step.node.respond_immediately:
            self._run(step, "post_actions", texts)
        else:
            self._deferred = texts

    def _prompt(self, texts: dict[Path, str]) -> None:
        node = self.step.node
        if role_message := texts.get(("role_message",)):
            self.role_message = role_message
            self._record("role", role_message)
        if node.context_strategy == "reset":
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

    def _run(self, step: Step, when: str, texts: dict[Path, str]) -> None:
        before, after = running_actions(step.node)
        actions = before if when == "pre_actions" else after
        for index, action in enumerate(actions):
            if action.type not in SPEECH_ACTIONS:
                self._has_queued_action |= action.type == "function"
                self._record("action", action.handler or action.type, step)
                continue
            text = texts.get((when, index, "text"), action.extras.get("text"))
            self._has_queued_action |= bool(text)
            if text and isinstance(text, str):
                self._record("spoken", text, step)
                if joins_context(action):
                    self.context.append(Message(role="assistant", content=text))
            if action.type == "end_conversation":
                self.ended = True
                self._record("hangup", _("The bot hangs up."), step)
            elif not self._has_queued_action:
                # Unless a built-in action follows, Pipecat now waits to hear that a queued action
                # has finished, and in this call there has not been one.
                following = actions[index + 1 : index + 2]
                if not following or following[0].type not in BUILT_IN_ACTIONS:
                    message = _("Node '%s' freezes at a 'tts_say' action that has nothing to say.")
                    raise FlowError(message % step.name + " " + _("The caller is left waiting."))


def _target(function: Function, result: object) -> str | None:
    branch = function.transition_to
    if not isinstance(branch, Branch):
        return branch
    if not (isinstance(result, Mapping) and branch.field in result):
        message = _(
            "The result of '%(name)s' has no '%(field)s' to branch on. The LLM is told that the "
            "tool failed, and the caller stays in the same node."
        )
        raise FlowError(message % {"name": function.name, "field": branch.field})
    return branch.cases.get(case_key(result[branch.field]), branch.default or None)
