"""Editing one value across all variants, or all the values of one variant."""

from functools import cached_property
from typing import Any, ClassVar

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils.translation import gettext as _

from ...access import NotFound, Right
from ...core.changes.values import Cell, CellChange, text_in
from ...core.format.parts import NodeKey
from ...core.format.values import ValueSet, value_name_fault, variant_name_fault
from ...core.problems import FlowError, ProblemsError
from ...drafts.review import review
from ...drafts.values import live_values
from ...models import values_of
from ...values.outdated import Outdated
from ...values.saving import CellsClash, save_cells
from ...values.uses import uses_of
from ..places import Places
from .base import ValuesPage
from .inputs import CellInput

# Each has up to four fields, and Django takes a thousand.
CELLS_PER_PAGE = 100
USES_LISTED = 100


class CellsPage(ValuesPage):
    """With no name in the URL it adds, and its cells lack the name until they are saved."""

    noun: ClassVar[str]
    """The template, and the parameter of the URL that holds the name."""

    field: ClassVar[str]
    """The part of a cell that holds the name."""

    @property
    def name(self) -> str:
        return self.request.GET.get(self.noun, "")

    @property
    def stored(self) -> ValueSet:
        """Raises ``NotFound`` unless the user may see this page."""
        raise NotImplementedError

    def own_cells(self) -> list[Cell]:
        raise NotImplementedError

    def overrides(self) -> list[Cell]:
        raise NotImplementedError

    def name_fault(self, name: str) -> str | None:
        raise NotImplementedError

    def describe(self) -> dict[str, Any]:
        raise NotImplementedError

    def get(self, request: HttpRequest) -> HttpResponse:
        return self._show({}, [])

    def post(self, request: HttpRequest) -> HttpResponse:
        if not self.may_edit:
            self.actor.require(Right.WORDING, self.bot)
        posted = {each.cell: each for each in CellInput.posted(request.POST)}
        try:
            return self._save(list(posted.values()))
        except CellsClash as clash:
            for cell in clash.theirs.keys() & posted.keys():
                each, theirs = posted[cell], clash.theirs[cell]
                each.clash, each.shown = CellChange(cell, each.shown, theirs), theirs
            return self._show(posted, [str(clash)])
        except ProblemsError as error:
            return self._show(posted, [problem.message for problem in error.problems])
        except FlowError as error:
            return self._show(posted, [self.explain(error)])

    @cached_property
    def may_edit(self) -> bool:
        return any(map(self._is_editable, [*self.own_cells(), *self.overrides()]))

    def _save(self, posted: list[CellInput]) -> HttpResponse:
        name, changes = self.name, [each.change for each in posted]
        if not name:
            name = self.parameter("new").strip()
            if fault := self.name_fault(name):
                raise FlowError(fault)
            named: dict[str, Any] = {self.field: name}
            changes = [each._replace(cell=each.cell._replace(**named)) for each in changes]
        confirmed = {each.cell: each.confirmed for each in posted if each.confirmed}
        plan = save_cells(self.actor, self.bot, changes, confirmed=confirmed)
        if plan.changes or plan.confirmed:
            messages.success(self.request, _("Saved. Callers get it once it is published."))
        else:
            messages.info(self.request, _("There was nothing new to save."))
        for warning in self.warnings(plan):
            messages.warning(self.request, warning)
        query = self.request.GET.copy()
        query[self.noun] = name
        return HttpResponseRedirect(f"{self.request.path}?{query.urlencode()}")

    def _show(self, posted: dict[Cell, CellInput], errors: list[str]) -> HttpResponse:
        page = self.paginate(self.overrides(), CELLS_PER_PAGE)
        own = self.own_cells()
        # What was typed stays on the page, even if its row has gone.
        typed = (cell for cell, each in posted.items() if each.text != each.shown)
        listed = dict.fromkeys([*page, *(cell for cell in typed if cell.kind == "override")])
        return self.render(
            self.noun,
            name=self.name,
            new=self.parameter("new"),
            own={cell.kind: self._input(cell, posted) for cell in own},
            inputs=[self._input(cell, posted) for cell in listed],
            page=page,
            errors=errors,
            may_edit=self.may_edit,
            **self.describe(),
        )

    def _input(self, cell: Cell, posted: dict[Cell, CellInput]) -> CellInput:
        values = self.stored
        text = text_in(values, cell)
        found = posted.get(cell) or CellInput(cell=cell, shown=text, text=text)
        found.editable = self._is_editable(cell)
        found.is_unpublished = any(text_in(live, cell) != text for live in self._live)
        if cell.kind == "override" and (self.sees_all or cell in self.managed):
            found.default = values.defaults.get(cell.name)
            found.earlier_default = self._outdated.get(cell)
            found.is_lacking = cell.name in values.required and not (found.text or "").strip()
        return found

    def _is_editable(self, cell: Cell) -> bool:
        rights = self.actor.on(self.bot)
        if Right.STRUCTURE in rights or cell in self.managed:
            return True
        is_text = cell.kind in ("default", "override")
        return is_text and Right.WORDING in rights and cell.name not in self.structural

    @cached_property
    def _outdated(self) -> Outdated:
        return Outdated.of(self.bot)

    @cached_property
    def _live(self) -> list[ValueSet]:
        return live_values(self.bot)


class ValuePage(CellsPage):
    noun, field = "value", "name"

    @cached_property
    def stored(self) -> ValueSet:
        if self.name not in self.values.defaults:
            if self.name:
                raise NotFound
            self.actor.require(Right.WORDING, self.bot)
        return self.values

    def own_cells(self) -> list[Cell]:
        return [Cell("default", self.name), Cell("required", self.name)]

    def overrides(self) -> list[Cell]:
        variants = self.stored.variants
        return [Cell("override", self.name, variant) for variant in variants if self.name]

    def name_fault(self, name: str) -> str | None:
        if name in self.stored.defaults:
            return _("There is already a value called '%s'.") % name
        return value_name_fault(name)

    def describe(self) -> dict[str, Any]:
        if not self.name:
            return {"title": _("Add a value")}
        uses = uses_of(self.bot).get(self.name, [])
        flows = self.actor.flows().filter(slug__in={use.slug for use in uses[:USES_LISTED]})
        places = {f.slug: Places(self.admin.admin_site, f, review(f).draft) for f in flows}
        return {
            "title": _("Value: %s") % self.name,
            "uses": [
                (use.slug, NodeKey.split(use.path)[0], places[use.slug].field(use.path))
                for use in uses[:USES_LISTED]
                if use.slug in places
            ],
            "more_uses": len(uses[USES_LISTED:]),
            "holders": [name for name, inner in self.stored.inner.items() if self.name in inner],
        }


class VariantPage(CellsPage):
    noun = field = "variant"

    @cached_property
    def stored(self) -> ValueSet:
        is_managed = any(cell.variant == self.name for cell in self.managed)
        values = values_of(self.bot) if is_managed else self.values
        if self.name not in values.variants:
            if self.name:
                raise NotFound
            self.actor.require(Right.STRUCTURE, self.bot)
        return values

    def own_cells(self) -> list[Cell]:
        return [Cell("aliases", "", self.name)] if self.sees_all else []

    def overrides(self) -> list[Cell]:
        found = (Cell("override", name, self.name) for name in self.stored.defaults)
        return [cell for cell in found if self.sees_all or cell in self.managed]

    def name_fault(self, name: str) -> str | None:
        if name in self.stored.variants:
            return _("There is already a variant called '%s'.") % name
        return variant_name_fault(name)

    def describe(self) -> dict[str, Any]:
        title = _("Variant: %s") % self.name if self.name else _("Add a variant")
        return {"title": title, "manages_people": self.actor.manages_people and self.sees_all}
