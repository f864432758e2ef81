"""Giving and taking away the names of values and variants."""

from dataclasses import replace
from uuid import uuid4

from django.utils.translation import gettext as _

from ..access import Actor, NotFound, Right
from ..core.changes.values import Cell, Rename, cells, with_cells
from ..core.format.editions import with_values_renamed
from ..core.format.placeholders import keys
from ..core.format.values import ValueSet, Variant, value_name_fault
from ..core.problems import FlowError
from ..core.validation.variants import state_names
from ..editing.plans import Plan, carry_out
from ..models import Flow, load_bots
from ..operations import confirm
from .plans import ValuesPlan, allowed, locked_values, stored_values, write_values
from .uses import uses_of


def refuse_as_new_name(bot: str, values: ValueSet, name: str) -> None:
    """A new name must not take over a placeholder that is filled during calls."""
    if fault := value_name_fault(name):
        raise FlowError(fault)
    if name in values.defaults:
        raise FlowError(_("There is already a value called '%s'.") % name)
    manifest = load_bots([bot])[bot].draft_manifest
    taken = {*uses_of(bot), *(state_names(manifest) if manifest else ())}
    if name in taken or any(name in keys(text) for text in cells(values).values()):
        raise FlowError(
            _("{{ %s }} is already in use for something else. Choose another name.") % name
        )


def rename_value(actor: Actor, bot: str, old: str, new: str) -> None:
    """In the values and in every draft that uses it."""
    rename, names, step = Rename("name", old, new), {"old": old, "new": new}, uuid4()
    with locked_values(bot):
        before = stored_values(actor, bot, Right.STRUCTURE)
        if old not in before.defaults:
            raise NotFound
        refuse_as_new_name(bot, before, new)
        users = {use.slug for use in uses_of(bot).get(old, ())}
        plan = ValuesPlan(bot=bot, before=before, after=rename.values(before), renamed=rename)
        allowed(actor, plan)
        reason = _("Before renaming the value '%(old)s' to '%(new)s'") % names
        for flow in Flow.objects.filter(slug__in=users):
            stored = flow.draft()
            after = flow.snapshot(stored).with_document(
                with_values_renamed(stored.document, {old: new})
            )
            carry_out(actor, Plan(flow=flow, stored=stored, after=after), reason, step)
        # Last, so that the drafts which were just kept count as older than the new name.
        write_values(actor, plan, _("Renamed '%(old)s' to '%(new)s'") % names, step)


def rename_variant(actor: Actor, bot: str, old: str, new: str) -> None:
    """The old name becomes an alias, so that bots and scenarios which use it go on working."""
    with locked_values(bot):
        before = stored_values(actor, bot, Right.STRUCTURE)
        if old not in before.variants:
            raise NotFound
        if new in before.variants:
            raise FlowError(_("There is already a variant called '%s'.") % new)
        rename, (aliases, overrides) = Rename("variant", old, new), before.variants[old]
        moved = Variant(tuple(name for name in (*aliases, old) if name != new), overrides)
        after = replace(before, variants={**rename.values(before).variants, new: moved})
        plan = allowed(actor, ValuesPlan(bot=bot, before=before, after=after, renamed=rename))
        write_values(actor, plan, _("Renamed '%(old)s' to '%(new)s'") % {"old": old, "new": new})


def preview_delete_cell(actor: Actor, bot: str, cell: Cell) -> ValuesPlan:
    """A value goes with its default, and a variant with its aliases."""
    before = stored_values(actor, bot, Right.STRUCTURE)
    if cell not in cells(before):
        raise NotFound
    return allowed(
        actor, ValuesPlan(bot=bot, before=before, after=with_cells(before, {cell: None}))
    )


def delete_cell(actor: Actor, bot: str, cell: Cell, *, previewed: str | None) -> None:
    with locked_values(bot):
        plan = preview_delete_cell(actor, bot, cell)
        confirm(plan, previewed)
        write_values(actor, plan, _("Deleted '%s'") % (cell.name or cell.variant))


def make_value(actor: Actor, bot: str, name: str, text: str) -> ValueSet:
    """A new value with this default. One that has both already is left as it is."""
    with locked_values(bot):
        before = stored_values(actor, bot, Right.WORDING)
        if before.defaults.get(name) == text:
            return before
        refuse_as_new_name(bot, before, name)
        after = with_cells(before, {Cell("default", name): text})
        plan = allowed(actor, ValuesPlan(bot=bot, before=before, after=after))
        write_values(actor, plan, _("Made from a prompt"))
    return after
