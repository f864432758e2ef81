"""Saving what was typed into some cells, on top of whatever has happened to them meanwhile."""

from collections.abc import Iterable, Mapping

from django.utils.translation import gettext as _

from ..access import Actor, NotFound, Right
from ..core.changes.merge import ABSENT, merge, prose, whole
from ..core.changes.values import Cell, CellChange, cells, with_cells
from ..core.format.placeholders import keys
from ..core.format.values import ValueSet
from ..core.problems import FlowError
from ..models import values_of
from ..operations import seal
from .outdated import Outdated
from .plans import ValuesPlan, allowed, locked_values, managed_cells, stored_values, write_values


class CellsClash(FlowError):
    """Somebody else changed the same words. ``theirs`` is what each such cell holds now."""

    def __init__(self, theirs: Mapping[Cell, str | None]) -> None:
        super().__init__(_("Somebody else changed the same text while you were editing it."))
        self.theirs = theirs


def save_cells(
    actor: Actor, bot: str, typed: Iterable[CellChange], *, confirmed: Mapping[Cell, str] = {}
) -> ValuesPlan:
    """Each change's ``old`` is what the actor was shown. Writes all of them or none.

    ``confirmed`` has the outdated overrides that are still right as they are, each with the
    ``seal`` of the default that the actor was shown.
    """
    with locked_values(bot):
        managed = managed_cells(actor, bot)
        before = values_of(bot) if managed else stored_values(actor, bot, Right.WORDING)
        changes = [change for change in typed if change.old != change.new]
        if Right.WORDING not in actor.on(bot):
            if not {*confirmed, *(change.cell for change in changes)} <= managed:
                raise NotFound
            _refuse_other_placeholders(changes, before, {cell.name for cell in managed})
        after = with_cells(before, written := _merged(before, changes))
        _refuse_what_is_gone(written, after)
        right = _still_right(Outdated.of(bot), confirmed, before)
        plan = ValuesPlan(bot=bot, before=before, after=after, confirmed=right)
        if plan.changes:
            write_values(actor, allowed(actor, plan), _("Edited"))
        elif right:
            reason = _("Found to be still right: %s") % ", ".join(map(Cell.describe, right))
            write_values(actor, allowed(actor, plan), reason)
    return plan


def _still_right(outdated: Outdated, confirmed: Mapping[Cell, str], values: ValueSet) -> list[Cell]:
    found = [cell for cell in confirmed if cell in outdated]
    for cell in found:
        if confirmed[cell] != seal(values.defaults[cell.name]):
            raise FlowError(_("The default of '%s' has changed again. Check it anew.") % cell.name)
    return found


def _merged(values: ValueSet, changes: list[CellChange]) -> dict[Cell, str | None]:
    stored, written, clashes = cells(values), dict[Cell, str | None](), {}
    for cell, shown, new in changes:
        sides = (shown, new, stored.get(cell))
        base, ours, theirs = (ABSENT if side is None else side for side in sides)
        merged = merge(whole if cell.kind == "aliases" else prose, base, ours, theirs)
        written[cell] = None if merged.value is ABSENT else merged.value
        if merged.conflicts:
            clashes[cell] = stored.get(cell)
    if clashes:
        raise CellsClash(clashes)
    return written


def _refuse_what_is_gone(written: Mapping[Cell, str | None], after: ValueSet) -> None:
    kept = cells(after)
    for cell, text in written.items():
        if text is not None and cell not in kept:
            message = _("%s cannot be saved: the value or the variant has been renamed or deleted.")
            raise FlowError(message % cell.describe())


def _refuse_other_placeholders(changes: list[CellChange], values: ValueSet, own: set[str]) -> None:
    """A site's manager sees no checks, so could stop every site's release and never know."""
    stored = cells(values)
    for cell, _shown, new in changes:
        known = {*own, *keys(values.defaults.get(cell.name, "")), *keys(stored.get(cell, ""))}
        for key in keys(new or ""):
            if key not in known:
                raise FlowError(_("{{ %s }} cannot be used here. Write it out.") % key)
