"""A flow's scenarios: how each stands, and the links that none of them takes."""

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _

from ...core.graph.links import FlowGraph
from ...core.reading.uploads import SCENARIOS_SUFFIX
from ...scenarios.exporting import export_scenarios
from ...scenarios.running import MAX_TIMES
from ..map import Mark, draw, node_called
from .base import TestbedPage

UNTAKEN_LISTED = 50


class ScenariosPage(TestbedPage):
    def get(self, request: HttpRequest) -> HttpResponse:
        if "export" in request.GET:
            return self._download()
        trials = self.testbed.trials()
        graph = FlowGraph(self.testbed.stage().flow)
        taken = {link.path for trial in trials for link in trial.walk.links}
        links = [link for link in graph.links if link.function and not graph.is_loose(link)]
        untaken = [link for link in links if link.path not in taken]
        drawing = trials and draw(
            graph,
            links={
                link.path: Mark(tone="good")
                if link.path in taken
                else Mark(_("untested"), "warning")
                for link in links
            },
            url=self.places.node,
            centre=node_called(graph, self.parameter("node")),
            page=request.get_full_path(),
        )
        return self.render(
            "list",
            title=_("Scenarios on %s") % self.at if self.at else _("Scenarios"),
            drawing=drawing,
            has_history=self.flow.scenario_edits.exists(),
            links=len(links),
            taken=len(links) - len(untaken),
            untaken=untaken[:UNTAKEN_LISTED],
            more_untaken=len(untaken[UNTAKEN_LISTED:]),
            times=range(1, MAX_TIMES + 1),
            **self.standing(self.testbed, trials, self.at),
        )

    def post(self, request: HttpRequest) -> HttpResponseBase:
        return self.run(self.testbed.trials())

    def _download(self) -> HttpResponse:
        disposition = content_disposition_header(True, self.flow.slug + SCENARIOS_SUFFIX)
        return HttpResponse(
            export_scenarios(self.flow, self.at),
            content_type="application/yaml; charset=utf-8",
            headers={"Content-Disposition": disposition},
        )
