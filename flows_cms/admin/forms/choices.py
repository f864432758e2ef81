"""What the lists on one page offer."""

from functools import cached_property
from typing import Any

from django.utils.text import Truncator
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from ...core.format.parts import RETURN
from ...core.manifest import Handler, Manifest
from ...core.rehearsal.state import flatten
from ...drafts.review import Review
from ...drafts.samples import sample_state
from .widgets import Options

DELETED_NODE = gettext_lazy("(a deleted node)")

PREVIEWED = 3000
"""How many characters of a value a prompt's preview shows."""


class Choices:
    """For rows of the main flow or, with ``subflow_id``, of one subflow."""

    def __init__(self, review: Review, subflow_id: int | None = None) -> None:
        self.review, self.subflow_id = review, subflow_id
        self.manifest = review.bot.draft_manifest or Manifest()

    @cached_property
    def nodes(self) -> list[tuple[str, str]]:
        rows = (row for row in self.review.draft.rows.nodes if row.subflow_id == self.subflow_id)
        nodes = sorted(((str(row.id), row.name) for row in rows), key=lambda n: n[1].casefold())
        return nodes if self.subflow_id is None else [(RETURN, _("(leave the subflow)")), *nodes]

    @cached_property
    def targets(self) -> Options:
        return Options([("", _("(stay in the same node)")), *self.nodes], DELETED_NODE)

    @cached_property
    def tools(self) -> Options:
        return _names(self.manifest.tools)

    @cached_property
    def handlers(self) -> Options:
        return _names(self.manifest.action_handlers)

    def script_data(self) -> dict[str, Any]:
        """What the page's scripts need to know about the bot and the flow."""
        manifest = self.manifest
        offered = manifest.tools | manifest.action_handlers
        writes = [
            *(handler.writes for handler in offered.values()),
            *manifest.action_types.values(),
        ]
        return {
            "handlers": {
                name: handler.model_dump(include={"description", "parameters", "results"})
                for name, handler in offered.items()
            },
            "actionTypes": list(manifest.action_types),
            "keys": sorted({*manifest.session_facts, *(key for w in writes for key in w.keys)}),
            "values": {
                name: Truncator(text).chars(PREVIEWED)
                for name, text in self.review.edition.values.filled().items()
            },
            "samples": flatten(sample_state(self.review.flow)),
            "schemas": {
                "cases": _rows(
                    value={"title": _("If it is")},
                    target={"title": _("go to"), "choices": _titled(self.nodes)},
                ),
                "pairs": _rows(
                    key={"title": _("Name")},
                    kind={"title": _("Kind"), "default": "text", "choices": _titled(_kinds())},
                    value={"title": _("Value"), "widget": "textarea"},
                ),
            },
        }


def _names(handlers: dict[str, Handler]) -> Options:
    return Options([("", "---------"), *((name, name) for name in sorted(handlers))])


def _kinds() -> list[tuple[str, str]]:
    return [
        ("text", _("Text")),
        ("number", _("Number")),
        ("boolean", _("True or false")),
        ("json", "JSON"),
    ]


def _titled(choices: list[tuple[str, str]]) -> list[dict[str, str]]:
    return [{"value": value, "title": title} for value, title in choices]


def _rows(**columns: dict[str, Any]) -> dict[str, Any]:
    keys = {name: {"type": "string", **column} for name, column in columns.items()}
    return {"type": "array", "minItems": 0, "items": {"type": "object", "keys": keys}}
