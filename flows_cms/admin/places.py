"""Where in the admin a node, a field or a problem is."""

from typing import Any

from django.contrib.admin import AdminSite
from django.urls import reverse
from django.utils.http import urlencode

from ..core.format.parts import BUILT_IN_ACTIONS, NodeKey
from ..core.problems import FlowProblem, Path
from ..drafts.review import Verdict
from ..models import Flow
from ..models.accepted import can_be_accepted, warning_digest
from ..models.serializer import Draft, SubflowRow

PROBLEMS_SHOWN = 100


def admin_url(site: AdminSite, name: str, *args: object, **query: Any) -> str:
    url = reverse(f"admin:flows_cms_{name}", args=args, current_app=site.name)
    query = {key: value for key, value in query.items() if value is not None}
    return f"{url}?{urlencode(query)}" if query else url


def anchor(row: Any, field: str | None = None) -> str:
    """The id of the element that shows a row, given as a model or as the serializer's tuple."""
    name = f"{type(row).__name__.removesuffix('Row').lower()}-{row.id}"
    return f"{name}-{field}" if field else name


def form_field(row: Any, field: str | None) -> str | None:
    """The form field that edits one of a row's fields."""
    if field == "name" and not getattr(row, "transition_only", True):
        return "tool"
    if field == "type" and row.type in BUILT_IN_ACTIONS:
        return "kind"
    return field


class Places:
    """Links into the pages of one draft."""

    def __init__(self, site: AdminSite, flow: Flow, draft: Draft) -> None:
        self.site, self.flow, self.draft = site, flow, draft

    def node(self, key: NodeKey | None) -> str | None:
        row = self.draft.nodes.get(key) if key else None
        return row and admin_url(self.site, "node_change", row.id)

    def field(self, path: Path) -> str:
        row, name = self.draft.place(path)
        if isinstance(row, SubflowRow):
            return admin_url(self.site, "subflow_change", row.id)
        page = self.node(NodeKey.split(path)[0]) or admin_url(
            self.site, "flow_change", self.flow.pk
        )
        return f"{page}#{anchor(row, form_field(row, name))}" if row else page

    def problem(self, problem: FlowProblem) -> str | None:
        if problem.code in ("missing_value", "too_large"):
            return admin_url(self.site, "values", self.flow.bot)
        return self.field(problem.path) if problem.path else None

    def accept(self, problem: FlowProblem) -> str:
        return admin_url(self.site, "flow_accept", self.flow.pk, warning=warning_digest(problem))


def shown_problems(problems: list[FlowProblem], places: Places | None = None) -> dict[str, Any]:
    """What ``parts/problems.html`` needs. Only those of the stored draft have ``places``."""
    shown = [
        {
            "problem": problem,
            "accept": places and can_be_accepted(problem) and places.accept(problem),
            "url": places and places.problem(problem),
        }
        for problem in problems[:PROBLEMS_SHOWN]
    ]
    return {"problems": shown, "more_problems": len(problems) - len(shown)}


def shown_verdict(verdict: Verdict, places: Places | None) -> dict[str, Any]:
    """What ``parts/problems.html`` and ``parts/accepted.html`` need."""
    accepted = [
        (problem, row, places and places.accept(problem))
        for problem, row in verdict.accepted[:PROBLEMS_SHOWN]
    ]
    return shown_problems(verdict.problems, places) | {"accepted": accepted, "verdict": verdict}
