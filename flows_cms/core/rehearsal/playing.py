"""Plays a scenario's lines to an LLM, on one ``Conversation``.

``Play.requests()`` is a generator that yields each request and is sent its answer. So it waits for
nothing itself, and its driver decides what is looked up, what is asked, and how much at once.
"""

import json
from collections.abc import Generator, Mapping
from dataclasses import dataclass
from typing import Any, Self

from ..format.parts import FlowDraft, Function, NodeKey
from ..format.storable import parse_json
from ..i18n import gettext as _
from ..manifest import Manifest
from ..problems import FlowError
from .conversation import Conversation, FunctionUse, Prompt
from .judging import contains, judge_objection, judge_request, listed_calls
from .outcome import PlayedTurn, ScenarioFailure, TranscriptLine
from .request import LLMAnswer, LLMCall, LLMRequest, Toolbox
from .scenario import MAX_CALLS_IN_TURN, Expectation, Scenario, Turn
from .starting import is_called
from .state import lay_over
from .walking import begin, expected_node, stand_in_use

MAX_REQUEST_CHARACTERS = 400_000
SHOWN = ("entered", "reset", "said", "spoken", "action", "called", "waiting", "hangup")

Asking = Generator[LLMRequest, LLMAnswer, None]


class LLMUnavailable(FlowError):
    """The provider gave no answer. A driver throws this into ``Play.requests()``."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Stage:
    """What a scenario is played on: a served flow, its sample values and its bot's tools."""

    flow: FlowDraft
    samples: Mapping[str, Any]
    toolbox: Toolbox

    @classmethod
    def of(cls, flow: FlowDraft, samples: Mapping[str, Any], manifest: Manifest) -> Self:
        toolbox = Toolbox.of(flow, manifest)
        everywhere = [*flow.global_functions, *(Function(name=name) for name in toolbox.added)]
        flow = flow.model_copy(update={"global_functions": everywhere})
        return cls(flow=flow, samples=samples, toolbox=toolbox)


class _Unmet(Exception):
    def __init__(self, expected: str, happened: str, node: NodeKey | None = None) -> None:
        self.expected, self.happened, self.node = expected, happened, node


class _Paused(Exception):
    pass


class Play:
    """With ``pauses``, it stops at a tool that has no stand-in, and names it in ``awaited``."""

    def __init__(self, stage: Stage, scenario: Scenario, *, pauses: bool = False) -> None:
        self.stage, self.scenario, self._pauses = stage, scenario, pauses
        self.conversation: Conversation | None = None
        self.turns: list[PlayedTurn] = []
        """The opening comes first, whether or not the scenario has a turn for it."""

        self.failure: ScenarioFailure | None = None
        self.awaited: LLMCall | None = None
        self.number = 1
        """The scenario's turn that is being played."""

        self._uses: list[FunctionUse] = []
        self._first_event = 0

    def requests(self) -> Asking:
        try:
            call = self.conversation = begin(self.stage.flow, self.stage.samples, self.scenario)
            for number, turn in enumerate(self.scenario.turns, 1):
                self.number = number
                yield from self._play(call, turn)
        except _Paused:
            pass
        except _Unmet as unmet:
            failure = ScenarioFailure.at(self.number, call, unmet.happened, unmet.expected)
            self.failure = failure.model_copy(update={"node": unmet.node or failure.node})
        except FlowError as error:
            self.failure = ScenarioFailure.at(self.number, self.conversation, str(error))
            if isinstance(error, LLMUnavailable):
                self.failure.kind = "error"

    def _play(self, call: Conversation, turn: Turn) -> Asking:
        first, began_in = len(self.turns), call.current.key
        if self.number == 1:
            yield from self._exchange(call, turn, "", first)
        else:
            lay_over(call.state, turn.state)
        if turn.caller:
            yield from self._exchange(call, turn, turn.caller, first)
        _check(turn.expect, self.turns[first:], call, began_in)
        if turn.expect.judge:
            answer = yield judge_request(self.turns, turn.expect.judge)
            _require_whole(answer)
            if objection := judge_objection(answer.text):
                raise _Unmet(turn.expect.judge, objection)

    def _exchange(self, call: Conversation, turn: Turn, caller: str, first: int) -> Asking:
        """The caller's line, and the LLM's answers until it is the caller's turn again."""
        played = PlayedTurn(caller=caller)
        self.turns.append(played)
        self._uses = []
        made = [name for earlier in self.turns[first:] for name in earlier.calls]
        try:
            if caller:
                call.hear(caller)
            while prompt := call.prompt:
                answer = yield self._request(prompt)
                played.seconds += answer.seconds
                played.tokens += answer.tokens
                self._take(call, turn, prompt, answer, made)
        finally:
            self._transcribe(call, played)

    def _request(self, prompt: Prompt) -> LLMRequest:
        request = self.stage.toolbox.request(prompt)
        if len(json.dumps(request, ensure_ascii=False)) > MAX_REQUEST_CHARACTERS:
            message = _("The request to the LLM would have more than %s characters.")
            raise FlowError(message % f"{MAX_REQUEST_CHARACTERS:,}")
        return request

    def _take(
        self, call: Conversation, turn: Turn, prompt: Prompt, answer: LLMAnswer, made: list[str]
    ) -> None:
        _require_whole(answer)
        if not (answer.text.strip() or answer.calls or self._has_spoken(call) or call.ended):
            raise FlowError(_("The LLM said nothing, and left the caller in silence."))
        call.say(answer.text.strip())
        if len(made) + len(answer.calls) > MAX_CALLS_IN_TURN:
            message = _("The LLM keeps calling functions and does not reply: %s, and so on.")
            raise FlowError(message % ", ".join([*made, *(c.name for c in answer.calls)][:9]))
        offered = {function.name: function for function in prompt.functions}
        uses = []
        for each in answer.calls:
            if each.name not in offered:
                message = _("The LLM called '%(name)s', which node '%(node)s' does not offer.")
                raise FlowError(message % {"name": each.name, "node": call.node})
            function, stand_in = offered[each.name], turn.stand_in(each.name, made)
            arguments = _arguments(each, function, self.stage.toolbox)
            if call.ended:
                message = _("The LLM called '%s' while the bot was hanging up.")
                raise FlowError(message % each.name)
            is_new = made.count(each.name) >= len(turn.tools.get(each.name, ()))
            if self._pauses and is_new and not function.transition_only:
                self.awaited = each
                raise _Paused
            made.append(each.name)
            expected = turn.expect.calls
            if expected is not None and stand_in is None and each.name not in expected:
                # Without a stand-in it may fail in some way that hides the real cause.
                raise _Unmet(listed_calls(expected), listed_calls(made))
            uses.append(stand_in_use(call, each.name, stand_in, arguments=arguments, id=each.id))
        if uses:
            self._uses += uses
            call.use(uses)

    def _has_spoken(self, call: Conversation) -> bool:
        return any(event.kind in ("said", "spoken") for event in call.events[self._first_event :])

    def _transcribe(self, call: Conversation, played: PlayedTurn) -> None:
        uses = iter(self._uses)
        for event in call.events[self._first_event :]:
            if event.kind in SHOWN:
                line = TranscriptLine(kind=event.kind, text=event.text)
                if event.kind == "called":
                    use = next(uses)
                    line.arguments, line.result = _shown(use.arguments or None), _shown(use.result)
                played.lines.append(line)
        played.node, self._first_event = call.node, len(call.events)


def _shown(value: object) -> str:
    return "" if value is None else json.dumps(value, ensure_ascii=False)


def _require_whole(answer: LLMAnswer) -> None:
    if answer.refusal or answer.finish_reason == "content_filter":
        raise FlowError(" ".join([_("The LLM refused to answer."), answer.refusal]).strip())
    if answer.finish_reason == "length":
        raise FlowError(_("The LLM's answer was too long, and was cut off."))


def _arguments(made: LLMCall, function: Function, toolbox: Toolbox) -> dict[str, Any]:
    """Raises ``FlowError`` for arguments that the real tool could not be called with."""
    names = {"name": made.name, "arguments": made.arguments[:300]}
    try:
        arguments = parse_json(made.arguments.strip() or "{}")
    except FlowError:
        arguments = None
    if not isinstance(arguments, dict):
        message = _("The LLM called '%(name)s' with malformed arguments: %(arguments)s")
        raise FlowError(message % names)
    parameters = toolbox.schema(function).get("parameters", {})
    if missing := [name for name in parameters.get("required", ()) if name not in arguments]:
        message = _("The LLM called '%(name)s' without the argument '%(missing)s'.")
        raise FlowError(message % (names | {"missing": missing[0]}))
    extra = [name for name in arguments if name not in parameters.get("properties", ())]
    if extra and not function.transition_only:
        message = _("The LLM called '%(name)s' with '%(extra)s', which it does not take.")
        raise FlowError(message % (names | {"extra": extra[0]}))
    return arguments


def _check(
    expect: Expectation, played: list[PlayedTurn], call: Conversation, began_in: NodeKey
) -> None:
    """``played`` has the opening too, if this is the first turn."""
    calls = [name for each in played for name in each.calls]
    if expect.calls is not None and calls != expect.calls:
        raise _Unmet(listed_calls(expect.calls), listed_calls(calls), began_in)
    if expect.node and not is_called(call.current, expect.node):
        raise _Unmet(expected_node(expect.node), expected_node(call.node), began_in)
    for phrase in expect.says:
        if not contains(played[-1].words, phrase):
            raise _Unmet(_("The bot says “%s”.") % phrase, _said(played[-1]))
    for phrase in expect.never_says:
        for each in played:
            if contains(each.words, phrase):
                node = None if each is played[-1] else began_in
                raise _Unmet(_("The bot never says “%s”.") % phrase, _said(each), node)


def _said(played: PlayedTurn) -> str:
    return _("The bot said: “%s”") % played.words if played.words else _("The bot said nothing.")
