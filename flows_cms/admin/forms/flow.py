"""The flow page's form."""

from typing import Any

from ...access import Right
from ...drafts.review import review
from ...models import Flow
from ...models.serializer import read_mapping
from .base import Values
from .choices import Choices
from .fields import Pairs, Text, from_pairs, like, to_pairs, write_mapping
from .page import PageForm
from .parts import FunctionForm
from .widgets import Options, Prose, Select


class FlowForm(PageForm):
    slug = Text(strip=True, **like(Flow, "slug"))
    bot = Text(widget=Select, **like(Flow, "bot"))
    notes = Text(widget=Prose(), **like(Flow, "notes"))
    sample_values = Pairs(**like(Flow, "sample_values"))

    part = "flow"

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        flow, bots = self.flow, list(self.actor.bots(Right.STRUCTURE))
        self.offer("bot", Options((name, name) for name in bots))
        self.has_bots = bool(bots)
        if flow.pk:
            self.choices = Choices(review(flow))
            self.add_rows("global_functions", FunctionForm)
        elif len(bots) == 1:
            self.shown["bot"] = self.initial["bot"] = bots[0]

    def read(self, row: Flow) -> Values:
        return {
            "slug": row.slug,
            "bot": row.bot,
            "notes": row.notes,
            "sample_values": to_pairs(read_mapping(row.sample_values)),
        }

    def write(self, row: Flow, values: Values, changed: set[str]) -> None:
        self.require(values, "slug", "bot")
        row.slug, row.bot, row.notes = values["slug"], values["bot"], values["notes"]
        if "sample_values" in changed:
            row.sample_values = write_mapping(from_pairs(values["sample_values"]))
