"""The map of a draft, with its problems and its unpublished changes."""

from django.utils.translation import gettext as _

from ...core.format.parts import NodeKey
from ...core.problems import FlowProblem, Path
from ..outline import Outline
from ..places import admin_url
from .drawing import Drawing, draw
from .pieces import Mark


def draw_draft(outline: Outline, centre: NodeKey | None = None) -> Drawing:
    places = outline.places
    nodes = {key: Mark(_("changed"), "changed") for key in outline.changed if key}
    links: dict[Path, Mark] = {}
    for key, problems in outline.problems.items():
        # Errors come first, and have to win.
        links |= {problem.path: _mark(problem) for problem in reversed(problems)}
        if key and problems:
            mark = _mark(problems[0])
            both = f"{nodes[key].text} · {mark.text}" if key in nodes else mark.text
            nodes[key] = mark._replace(text=both)
    page = admin_url(places.site, "flow_map", places.flow.pk)
    return draw(outline.graph, nodes=nodes, links=links, url=places.node, centre=centre, page=page)


def _mark(problem: FlowProblem) -> Mark:
    if problem.severity == "error":
        return Mark(_("error"), "error")
    return Mark(_("warning"), "warning")
