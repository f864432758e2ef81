"""Walking a draft or a version by hand. The page carries the steps, and replays them each time."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _
from pydantic import BaseModel, TypeAdapter, ValidationError

from ...core.format import placeholders
from ...core.format.parts import Branch, FlowDraft, Function
from ...core.graph.entry import filled_texts
from ...core.graph.links import FlowGraph
from ...core.graph.walks import nodes_around
from ...core.problems import FlowError
from ...core.rehearsal.conversation import Conversation
from ..samples import assign, flatten, sample_state
from .history import SourcePage

MAX_STEPS = 500
MAX_LISTED = 60
STATE = "state:"


class Step(BaseModel):
    """Changes to the state, and then the start, a function's call or a reply to the caller."""

    state: dict[str, str] = {}
    function: str | None = None
    result: dict[str, str] | None = None
    reply: bool = False


STEPS = TypeAdapter(list[Step])


@dataclass(slots=True)
class Replay:
    state: dict[str, Any]
    steps: list[Step]
    conversation: Conversation | None = None
    failure: str | None = None


def replay(flow: FlowDraft, state: dict[str, Any], steps: list[Step]) -> Replay:
    """Take steps until one fails. That one is dropped, except for its changes to the state."""
    done = Replay(state, [])
    for step in steps:
        for key, value in step.state.items():
            assign(done.state, key, value or None)
        try:
            if done.conversation is None:
                done.conversation = Conversation(flow, done.state)
                done.state = done.conversation.state
            elif step.function is not None:
                done.conversation.call(step.function, step.result)
            elif step.reply:
                done.conversation.finish_turn()
        except FlowError as error:
            done.failure = str(error)
            done.steps.append(Step(state=step.state))
            break
        done.steps.append(step)
    return done


class RehearsePage(SourcePage):
    def get(self, request: HttpRequest) -> HttpResponse:
        source = self.source("at")
        graph = (
            FlowGraph(FlowDraft.model_validate(source.document))
            if source.row
            else self.review.graph
        )
        done = replay(graph.flow, sample_state(self.flow), self._steps())
        if done.conversation is None:
            merged = {key: value for step in self._steps() for key, value in step.state.items()}
            done = replay(graph.flow, sample_state(self.flow), [Step(state=merged)])
        call = done.conversation
        visited = {event.at.key for event in call.events} if call else set()
        unvisited = [
            key for key, node in graph.nodes.items() if key not in visited and not node.flow
        ]
        values = flatten(done.state)
        return self.render(
            "rehearse",
            title=_("Rehearse %s") % source.title,
            call=call,
            failure=done.failure,
            steps=STEPS.dump_json(done.steps, exclude_defaults=True).decode(),
            can_go_back=len(done.steps) > 1,
            events=[(event, self.places.node(event.at.key)) for event in call.events]
            if call
            else [],
            functions=[(f, list(self._outcomes(f))) for f in call.functions] if call else [],
            state=[(key, values.get(key, "")) for key in _keys_near(graph, call)],
            unvisited=[(key, self.places.node(key)) for key in unvisited[:MAX_LISTED]],
            more_unvisited=len(unvisited[MAX_LISTED:]),
        )

    post = get

    def _steps(self) -> list[Step]:
        posted = self.request.POST
        try:
            steps = STEPS.validate_json(posted.get("steps", "[]"))
            step = Step.model_validate_json(posted.get("next", "{}"))
        except ValidationError:
            raise FlowError(_("The rehearsal could not be read. Start it again.")) from None
        if len(steps) > MAX_STEPS:
            raise FlowError(_("A rehearsal has at most %d steps. Start it again.") % MAX_STEPS)
        if "back" in posted:
            return steps[:-1] or [Step()]
        step.state = {
            name.removeprefix(STATE): str(value)
            for name, value in posted.items()
            if name.startswith(STATE) and value != posted.get(f"was-{name}")
        }
        return [*steps, step]

    def _outcomes(self, function: Function) -> Iterator[tuple[str, str | None, str]]:
        """For each way that a function can turn out: the result, where it leads and the step."""
        to = function.transition_to
        if not isinstance(to, Branch):
            yield "", to, Step(function=function.name).model_dump_json()
            return
        unmatched = max(to.cases, key=len, default="") + "?"
        for value, target in [*to.cases.items(), (unmatched, to.default)]:
            step = Step(function=function.name, result={to.field: value})
            label = _("anything else") if value == unmatched else f"{to.field} = {value}"
            yield label, target, step.model_dump_json()


def _keys_near(graph: FlowGraph, call: Conversation | None) -> list[str]:
    """The placeholders of the nodes that the call could reach soon."""
    here = call.current.key if call else graph.start
    if here not in graph.nodes:
        return []
    global_targets = [link.target for link in graph.outgoing.get(None, ()) if link.target]
    texts = (
        text
        for key in [*nodes_around(graph, here, MAX_LISTED), *global_targets]
        for _path, text in filled_texts(graph.nodes[key])
    )
    return list({key: None for text in texts for key in placeholders.keys(text)})[:MAX_LISTED]
