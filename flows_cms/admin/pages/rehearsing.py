"""Walking a draft or a version by hand. The page carries the steps, and replays them each time."""

from collections.abc import Iterator
from typing import NamedTuple

from django.http import HttpRequest, HttpResponse
from django.utils.text import normalize_newlines
from django.utils.translation import gettext as _
from pydantic import JsonValue, TypeAdapter, ValidationError

from ...core.format import placeholders
from ...core.format.editions import Edition
from ...core.format.parts import Branch, Function
from ...core.graph.entry import filled_texts
from ...core.graph.links import FlowGraph
from ...core.graph.walks import nodes_around
from ...core.problems import FlowError
from ...core.rehearsal.conversation import Conversation
from ...core.rehearsal.recording import scenario_of_steps
from ...core.rehearsal.state import flatten
from ...core.rehearsal.steps import RehearsalStep, replay, restarted, unmatched_value
from ...drafts.samples import sample_state
from ...models import Version
from ...scenarios.saving import free_name
from ..scenarios.editing import save_recording
from .history import FlowState, SourcePage

MAX_STEPS = 500
MAX_LISTED = 60
STATE = "state:"

STEPS = TypeAdapter(list[RehearsalStep])


class StateField(NamedTuple):
    """A key's input. ``value`` differs from ``held`` if it was typed and has yet to be used."""

    key: str
    value: str
    held: str

    @property
    def is_multiline(self) -> bool:
        return "\n" in normalize_newlines(self.value)


class RehearsePage(SourcePage):
    def get(self, request: HttpRequest) -> HttpResponse:
        source = self.source("at")
        edition = self._edition(source)
        variant = request.POST.get("variant", request.GET.get("variant")) or None
        graph = self.review.graph
        if source.row or edition.values:
            graph = FlowGraph(edition.flow(variant))
        steps, unused = self._steps()
        resets = "resets" in request.POST
        done = replay(
            graph.flow,
            sample_state(self.flow),
            steps,
            context_strategy="reset" if resets else "append",
        )
        unsaved = None
        if "save" in request.POST:
            try:
                name, state = self.parameter("name").strip(), sample_state(self.flow)
                made = scenario_of_steps(
                    name, graph.flow, state, steps, resets=resets, variant=variant or ""
                )
                return save_recording(self, made)
            except FlowError as error:
                unsaved = self.explain(error)
        call = done.conversation
        visited = {event.at.key for event in call.events} if call else set()
        unvisited = [
            key for key, node in graph.nodes.items() if key not in visited and not node.flow
        ]
        held = flatten(done.state)
        shown = held | {key: str(value or "") for key, value in unused.items()}
        keys = dict.fromkeys([*_keys_near(graph, call), *unused])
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
            state=[StateField(key, shown.get(key, ""), held.get(key, "")) for key in keys],
            resets=resets,
            variant=variant and edition.values.variant_name(variant),
            variants=edition.values.variants,
            values=[
                each for each in edition.values.filled(variant).items() if each[0] in edition.used
            ],
            unsaved=unsaved,
            scenario_name=free_name(self.flow, _("To %s") % call.node[:150]) if call else "",
            unvisited=[(key, self.places.node(key)) for key in unvisited[:MAX_LISTED]],
            more_unvisited=len(unvisited[MAX_LISTED:]),
        )

    post = get

    def _edition(self, source: FlowState) -> Edition:
        """A version has its own values. An earlier draft is filled with today's."""
        if isinstance(source.row, Version):
            return source.row.edition
        present = self.review.edition
        return Edition.of(source.document, present.values) if source.row else present

    def _steps(self) -> tuple[list[RehearsalStep], dict[str, JsonValue]]:
        """The steps after the button that was pressed, and typed values that none of them uses."""
        posted, typed = self.request.POST, self._typed()
        try:
            *earlier, last = STEPS.validate_json(posted.get("steps", "[]")) or [RehearsalStep()]
            step = RehearsalStep.model_validate_json(posted.get("next", "{}"))
        except ValidationError:
            raise FlowError(_("The rehearsal could not be read. Start it again.")) from None
        if len(earlier) >= MAX_STEPS:
            raise FlowError(_("A rehearsal has at most %d steps. Start it again.") % MAX_STEPS)
        if "back" in posted and earlier:
            return earlier, last.with_state(typed).state
        if "restart" in posted:
            return [restarted([*earlier, last]).with_state(typed)], {}
        if "next" not in posted:
            return [*earlier, last.with_state(typed)], {}
        if "failed" in posted:
            return [*earlier, step.with_state(last.state).with_state(typed)], {}
        return [*earlier, last, step.with_state(typed)], {}

    def _typed(self) -> dict[str, JsonValue]:
        """The values that were changed on the page. An emptied field removes its key."""
        posted = {name: normalize_newlines(str(text)) for name, text in self.request.POST.items()}
        return {
            name.removeprefix(STATE): value or None
            for name, value in posted.items()
            if name.startswith(STATE) and value != posted.get(f"was-{name}")
        }

    def _outcomes(self, function: Function) -> Iterator[tuple[str, str | None, str]]:
        """For each way that a function can turn out: the result, where it leads and the step."""
        to = function.transition_to
        if not isinstance(to, Branch):
            yield "", to, RehearsalStep(function=function.name).model_dump_json()
            return
        unmatched = unmatched_value(to)
        for value, target in [*to.cases.items(), (unmatched, to.default)]:
            step = RehearsalStep(function=function.name, result={to.field: value})
            label = _("anything else") if value == unmatched else f"{to.field} = {value}"
            yield label, target, step.model_dump_json()


def _keys_near(graph: FlowGraph, call: Conversation | None) -> list[str]:
    """The placeholders of the greeting, and of the nodes that the call could reach soon."""
    here = call.current.key if call else graph.start
    if here not in graph.nodes:
        return []
    greeting = graph.enter(graph.start)
    global_targets = [link.target for link in graph.outgoing.get(None, ()) if link.target]
    texts = (
        text
        for key in [
            greeting.key if greeting else here,
            *nodes_around(graph, here, MAX_LISTED),
            *global_targets,
        ]
        for _path, text in filled_texts(graph.nodes[key])
    )
    return list({key: None for text in texts for key in placeholders.keys(text)})[:MAX_LISTED]
