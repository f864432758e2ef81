"""The base of the pages about one bot's values."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from django.http import HttpResponse

from ...access import NotFound, Right
from ...core.changes.values import Cell, CellChange
from ...core.format.values import ValueSet
from ...models import values_of
from ...values.plans import ValuesPlan, known_bots, managed_cells, structural
from ..base import offers
from ..pages.base import Page


class ValuesPage(Page):
    @cached_property
    def bot(self) -> str:
        if (bot := str(self.kwargs["bot"])) not in known_bots():
            raise NotFound
        return bot

    @property
    def sees_all(self) -> bool:
        return Right.VIEW in self.actor.on(self.bot)

    @cached_property
    def managed(self) -> set[Cell]:
        return managed_cells(self.actor, self.bot)

    @cached_property
    def values(self) -> ValueSet:
        """For someone who may see all of them."""
        if not self.sees_all:
            raise NotFound
        return values_of(self.bot)

    @cached_property
    def structural(self) -> set[str]:
        return structural(self.bot, self.values)

    @property
    def subject(self) -> Cell:
        """The cell that stands for the value or the variant that the URL names."""
        if name := self.request.GET.get("value"):
            return Cell("default", name)
        return Cell("aliases", "", self.request.GET.get("variant", ""))

    def warnings(self, plan: ValuesPlan) -> list[str]:
        """None for a site's manager, since they name other variants."""
        return plan.warnings if self.sees_all else []

    def page_of(self, cell: Cell) -> str:
        if cell.variant:
            return self.admin.url("values_variant", self.bot, variant=cell.variant)
        return self.admin.url("values_value", self.bot, value=cell.name)

    def back(self) -> HttpResponse:
        return self.redirect("values", self.bot) if self.sees_all else super().back()

    def render(self, template: str, **context: Any) -> HttpResponse:
        shared = {"bot": self.bot, "access": offers(self.actor.on(self.bot))}
        return super().render(f"values/{template}", **shared | context)

    def listed(
        self, changes: Sequence[CellChange], authors: Mapping[Cell, list[str]] = {}
    ) -> dict[str, Any]:
        """What ``parts/cell_changes.html`` needs, for one page of changes."""
        page = self.paginate(changes, 100)
        return {"page": page, "cells": [(each, authors.get(each.cell, [])[-1:]) for each in page]}
