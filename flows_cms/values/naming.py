"""Renaming and deleting values and variants."""

from dataclasses import dataclass, replace
from uuid import uuid4

from django.utils.translation import gettext as _

from ..access import Actor, NotFound, Right
from ..core.changes.values import Cell, cells, with_cells, with_renames
from ..core.format.editions import with_values_renamed
from ..core.format.placeholders import keys
from ..core.format.values import ValueSet, Variant, value_name_fault
from ..core.problems import FlowError
from ..editing.plans import Plan, carry_out
from ..models import BotValues, Flow, SiteRole
from ..operations import confirm, seal
from .outdated import Outdated
from .plans import ValuesPlan, allowed, locked_values, stored_values, write_values
from .uses import uses_of


@dataclass(frozen=True)
class ValueRenaming:
    values: ValuesPlan
    drafts: list[Plan]

    @property
    def token(self) -> str:
        return seal(self.values.token, [plan.flow.slug for plan in self.drafts])


def refuse_as_new_name(bot: str, values: ValueSet, name: str) -> None:
    """A new name must not take over a placeholder that is filled during calls."""
    if fault := value_name_fault(name):
        raise FlowError(fault)
    if name in values.defaults:
        raise FlowError(_("There is already a value called '%s'.") % name)
    if name in uses_of(bot) or any(name in keys(text) for text in cells(values).values()):
        raise FlowError(
            _("{{ %s }} is already in use for something else. Choose another name.") % name
        )


def preview_rename_value(actor: Actor, bot: str, old: str, new: str) -> ValueRenaming:
    before = stored_values(actor, bot, Right.STRUCTURE)
    if old not in before.defaults:
        raise NotFound
    refuse_as_new_name(bot, before, new)
    after = with_renames(before, {old: new})
    drafts = []
    for flow in Flow.objects.filter(slug__in={use.slug for use in uses_of(bot).get(old, ())}):
        stored = flow.draft()
        renamed = flow.snapshot(stored).with_document(
            with_values_renamed(stored.document, {old: new})
        )
        drafts.append(Plan(flow=flow, stored=stored, after=renamed))
    plan = ValuesPlan(bot=bot, before=before, after=after, renamed=(old, new))
    return ValueRenaming(allowed(actor, plan), drafts)


def rename_value(actor: Actor, bot: str, old: str, new: str, *, previewed: str | None) -> None:
    """In the values and in every draft that uses it."""
    names = {"old": old, "new": new}
    with locked_values(bot):
        renaming = preview_rename_value(actor, bot, old, new)
        confirm(renaming, previewed)
        write_values(
            actor, renaming.values, _("Renamed '%(old)s' to '%(new)s'") % names, step := uuid4()
        )
        for plan in renaming.drafts:
            carry_out(
                actor, plan, _("Before renaming the value '%(old)s' to '%(new)s'") % names, step
            )


def preview_rename_variant(actor: Actor, bot: str, old: str, new: str) -> ValuesPlan:
    """The old name becomes an alias, so that bots and scenarios which use it go on working."""
    before = stored_values(actor, bot, Right.STRUCTURE)
    if old not in before.variants:
        raise NotFound
    if new in before.variants:
        raise FlowError(_("There is already a variant called '%s'.") % new)
    aliases, overrides = before.variants[old]
    renamed = Variant(tuple(name for name in (*aliases, old) if name != new), overrides)
    variants = dict(
        (new, renamed) if name == old else (name, each) for name, each in before.variants.items()
    )
    return allowed(
        actor, ValuesPlan(bot=bot, before=before, after=replace(before, variants=variants))
    )


def rename_variant(actor: Actor, bot: str, old: str, new: str, *, previewed: str | None) -> None:
    with locked_values(bot):
        plan = preview_rename_variant(actor, bot, old, new)
        confirm(plan, previewed)
        SiteRole.objects.filter(bot=bot, variant=old).update(variant=new)
        outdated = Outdated(
            (cell._replace(variant=new) if cell.variant == old else cell, was)
            for cell, was in Outdated.of(bot).items()
        )
        write_values(actor, plan, _("Renamed '%(old)s' to '%(new)s'") % {"old": old, "new": new})
        BotValues.objects.filter(bot=bot).update(outdated=outdated.as_json())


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
