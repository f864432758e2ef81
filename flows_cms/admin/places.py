"""Where in the admin a node, a field or a problem is."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from django.contrib.admin import AdminSite
from django.urls import reverse
from django.utils.http import urlencode

from ..core.format.parts import BUILT_IN_ACTIONS, NodeKey
from ..core.problems import FlowProblem, Path
from ..models import Flow
from ..models.serializer import Draft, SubflowRow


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


class Linked(NamedTuple):
    problem: FlowProblem
    url: str | None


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

    def linked(self, problems: Iterable[FlowProblem]) -> list[Linked]:
        return [Linked(p, self.field(p.path) if p.path else None) for p in problems]
