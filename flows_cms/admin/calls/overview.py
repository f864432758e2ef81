"""A version's calls: by day, on its map, by cause of trouble, and beside another version's."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from ...calls.counting import VersionFigures
from ...core.calls.figures import Figures, NodeFigures
from ...core.calls.records import Ending
from ...core.calls.rollouts import standing
from ..base import as_id
from ..map import Drawing, draw, node_called
from ..pages.base import FlowPage
from .chart import columns
from .choosing import PERIODS, CallChoice, version_name
from .marks import link_marks, node_marks
from .wording import ENDINGS, TroubleTeller

TROUBLES_SHOWN = 30
NODES_PER_PAGE = 50


class ChosenCallsPage(FlowPage):
    def choose(self) -> CallChoice | None:
        names = ("label", "version", "variant", "days")
        return CallChoice.of(self.flow, *map(self.parameter, names))

    def render_choice(self, template: str, choice: CallChoice, **context: Any) -> HttpResponse:
        """With what ``calls/choice.html`` needs."""
        return self.render(
            template,
            choice=choice,
            versions=[(number, version_name(number)) for number in choice.called[choice.label]],
            variants=choice.variants(),
            periods=PERIODS,
            **context,
        )


class CallsPage(ChosenCallsPage):
    def get(self, request: HttpRequest) -> HttpResponse:
        if (choice := self.choose()) is None:
            return self.render("calls/none", title=_("Calls"))
        shown = {choice.number: choice.counted(choice.number)}
        tally, figures = shown[choice.number]
        against = as_id(self.parameter("against")) if self.parameter("against") else None
        if against is not None and against in choice.called[choice.label]:
            shown[against] = choice.counted(against)
        teller = TroubleTeller(choice.graph, self.review.graph, self.places)
        troubles = list(figures.troubles().items())
        endings = [
            e for e in ENDINGS if any(e in each.figures.endings() for each in shown.values())
        ]
        return self.render_choice(
            "calls/overview",
            choice,
            title=_("Calls"),
            tally=tally,
            against=against,
            standing=len(shown) > 1 and standing(shown[against or 0].tally, tally),
            summaries=[_summary(number, counted, endings) for number, counted in shown.items()],
            endings=[ENDINGS[ending] for ending in endings],
            columns=columns(choice),
            drawing=self._drawing(choice, figures),
            troubles=[
                (teller.tell(kind), calls, self._list_url(choice, trouble=kind.mark))
                for kind, calls in troubles[:TROUBLES_SHOWN]
            ],
            more_troubles=len(troubles[TROUBLES_SHOWN:]),
            list_url=self._list_url(choice),
            **self._node_table(list(shown.values()), teller),
        )

    def _list_url(self, choice: CallChoice, **query: object) -> str:
        return self.admin.url("flow_call_list", self.flow.pk, **choice.query, **query)

    def _drawing(self, choice: CallChoice, figures: Figures) -> Drawing | None:
        if choice.graph is None:
            return None
        return draw(
            choice.graph,
            nodes=node_marks(choice.graph, figures),
            links=link_marks(choice.graph, figures),
            url=self.places.node,
            centre=node_called(choice.graph, self.parameter("node")),
            page=self.admin.url("flow_calls", self.flow.pk, **choice.query),
        )

    def _node_table(self, shown: list[VersionFigures], teller: TroubleTeller) -> dict[str, Any]:
        """The busiest nodes first, each with its figures in each version."""
        counted = [(each.tally, each.figures.nodes()) for each in shown]
        names = {name: None for _tally, nodes in counted for name in nodes}
        first = counted[0][1]
        ranked = sorted(names, key=lambda name: (-first.get(name, NodeFigures()).entered, name))
        page = self.paginate(ranked, NODES_PER_PAGE)
        rows = [
            (
                name,
                self.places.node(teller.key(name)),
                [(tally.calls, nodes.get(name, NodeFigures())) for tally, nodes in counted],
            )
            for name in page
        ]
        return {"page": page, "nodes": rows}


def _summary(number: int, counted: VersionFigures, endings: list[Ending]) -> dict[str, Any]:
    ended = counted.figures.endings()
    whole = sum(counted.figures.nodes().values(), NodeFigures())
    return {
        "number": number,
        "name": version_name(number),
        "tally": counted.tally,
        "endings": [ended.get(ending, 0) for ending in endings],
        "seconds_to_reply": whole.seconds_to_reply,
    }
