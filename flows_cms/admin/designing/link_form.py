"""The dialog that asks for what a link still needs."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any, Self, get_args

from django import forms
from django.utils.translation import gettext_lazy as _

from ...core.designing.linking import LinkKind, NewNode, Via
from ...core.format.parts import RETURN, Branch, NodeKey
from ...core.graph.links import Link
from ...core.manifest import Manifest
from ...drafts.review import Review
from ...models import Function
from ..forms.fields import Text, like
from ..forms.widgets import Prose
from ..map.choosing import end_of
from ..outline import link_sentence

KINDS = {
    "move": _("The LLM decides to (a plain transition)"),
    "tool": _("A tool has run"),
    "case": _("A tool's result has a certain value (a case)"),
    "otherwise": _("A tool's result matches none of its cases"),
}
NEEDED = {
    "move": ["name", "description"],
    "tool": ["tool"],
    "case": ["tool", "field", "case"],
    "otherwise": ["tool"],
}


class LinkForm(forms.Form):
    """It only reads what was sent. The edit itself finds out whether that fits the draft."""

    target = Text(label=_("Go to"), widget=forms.Select)
    node_name = Text(label=_("Name of the new node"), strip=True)
    message = Text(label=_("What the LLM is told there"), widget=Prose())
    ends_call = forms.BooleanField(label=_("The call ends there"), required=False)
    kind = forms.ChoiceField(
        label=_("When"),
        choices=[(kind, kind) for kind in get_args(LinkKind)],
        widget=forms.RadioSelect,
        required=False,
    )
    description = Text(widget=Prose(), **like(Function, "description"))
    name = Text(
        label=_("Name of the transition"), strip=True, help_text=like(Function, "name")["help_text"]
    )
    tool = Text(label=_("Tool"), strip=True)
    field = Text(strip=True, **like(Function, "branch_field"))
    case = Text(label=_("If it is"))

    def __init__(self, data: Mapping[str, str] | None = None, **options: Any) -> None:
        super().__init__(data, auto_id="fc-link-%s", **options)

    @classmethod
    def offered(cls, review: Review, source: NodeKey | None, links: Sequence[Link]) -> Self:
        """For a new link from ``source``, or for changing some of its ``links``."""
        form, subflow = cls(), source and source.subflow
        names = sorted((k for k in review.graph.nodes if k.subflow == subflow), key=_by_name)
        targets: list[tuple[str, Any]] = [("", _("(a new node)"))]
        if subflow is not None:
            targets.append((str(NodeKey(subflow, RETURN)), _("(leave the subflow)")))
        form.fields["target"].widget.choices = targets + [(str(key), key.name) for key in names]
        if links:
            form.initial["target"] = str(end_of(links[0]))
        if len(links) == 1:
            via = Via.of(links[0])
            form.initial.update(asdict(via), tool=via.name)
        elif not links:
            runs = source and review.graph.nodes[source].flow
            form.initial["kind"] = "resume" if runs else "move"
        if review.bot.draft_manifest:
            tools = _tools(review, source)
            choices = [("", "---------"), *((tool, tool) for tool in sorted(tools))]
            form.fields["tool"].widget = forms.Select(choices=choices)
        for name in ("field", "case"):
            form.fields[name].widget.attrs["list"] = f"fc-link-{name}s"
        return form

    def clean(self) -> None:
        values = self.cleaned_data
        needed = NEEDED.get(values.get("kind", ""), [])
        for name in needed if values.get("target") else ["node_name", *needed]:
            if values.get(name) == "":
                self.add_error(name, self.fields[name].error_messages["required"])

    @property
    def via(self) -> Via:
        values = self.cleaned_data
        name = values["name" if values["kind"] == "move" else "tool"]
        return Via(values["kind"], name, values["description"], values["field"], values["case"])

    @property
    def new_node(self) -> NewNode | None:
        values = self.cleaned_data
        node = NewNode(values["node_name"], values["message"], values["ends_call"])
        return None if values["target"] else node


def about(review: Review, source: NodeKey | None, links: Sequence[Link]) -> dict[str, Any]:
    """What the dialog shows around its fields."""
    tools = _tools(review, source)
    branches = any(tool["field"] for tool in tools.values())
    return {
        "source": source,
        "links": [(link, link_sentence(link)) for link in links],
        "kinds": [each for each in KINDS.items() if branches or each[0] != "otherwise"],
        "tools": json.dumps(tools),
    }


def _tools(review: Review, source: NodeKey | None) -> dict[str, dict[str, Any]]:
    """The values that each tool's code shows for its fields, and what it branches on here."""
    tools: dict[str, dict[str, Any]] = {}
    for name, tool in (review.bot.draft_manifest or Manifest()).tools.items():
        results = {f: known or tool.seen.get(f, ()) for f, known in (tool.results or {}).items()}
        tools[name] = {"results": results, "field": ""}
    for _owner, _position, function in review.graph.flow.offers_of(source):
        if not function.transition_only:
            to = function.transition_to
            known = tools.setdefault(function.name, {"results": {}})
            known["field"] = to.field if isinstance(to, Branch) else ""
    return tools


def _by_name(key: NodeKey) -> str:
    return key.name.casefold()
