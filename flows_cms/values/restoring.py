"""Bringing back what one edit of a bot's values replaced."""

from django.utils.translation import gettext as _

from ..access import Actor, NotFound, Right
from ..core.changes.values import with_cells
from ..drafts.values import renames_made
from ..models import ValueEdit, values_of
from ..operations import confirm
from .plans import ValuesPlan, allowed, locked_values, managed_cells, stored_values, write_values


def preview_take_back(actor: Actor, bot: str, edit_id: int) -> ValuesPlan:
    """Each cell that the edit changed, as it was before, in today's names."""
    managed = managed_cells(actor, bot)
    before = values_of(bot) if managed else stored_values(actor, bot, Right.WORDING)
    if (edit := ValueEdit.objects.filter(bot=bot, pk=edit_id, renamed_part="").first()) is None:
        raise NotFound
    earlier = {cell: old for cell, old, _new in (row.change for row in edit.cells.all())}
    for rename in renames_made(bot, edit.created_at):
        earlier = {rename.cell(cell): old and rename.text(old) for cell, old in earlier.items()}
    if Right.WORDING not in actor.on(bot):
        earlier = {cell: text for cell, text in earlier.items() if cell in managed}
    plan = ValuesPlan(bot=bot, before=before, after=with_cells(before, earlier))
    return allowed(actor, plan) if plan.changes else plan


def take_back(actor: Actor, bot: str, edit_id: int, *, previewed: str | None) -> bool:
    """False if the values are already so."""
    with locked_values(bot):
        plan = preview_take_back(actor, bot, edit_id)
        if plan.changes:
            confirm(plan, previewed)
        return write_values(actor, plan, _("Took back an edit"))
