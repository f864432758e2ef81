"""Finding and replacing words inside a bot's values."""

from collections.abc import Iterator

from django.utils.translation import gettext as _

from ..access import Actor, Right
from ..core.changes.search import Search
from ..core.changes.substitution import keeping_breaks, spliced
from ..core.changes.values import Cell, cells, with_cells
from ..core.format.served import MAX_BYTES
from ..core.format.values import ValueSet
from ..core.problems import FlowError
from ..operations import confirm
from .plans import ValuesPlan, allowed, locked_values, stored_values, structural, write_values


def texts_with(values: ValueSet, search: Search) -> Iterator[tuple[Cell, str]]:
    """The defaults and overrides that hold the search."""
    for cell, text in cells(values).items():
        if cell.kind in ("default", "override") and search.is_in(text):
            yield cell, text


def preview_replace_in_values(actor: Actor, bot: str, search: Search, text: str) -> ValuesPlan:
    """In the values that the actor may change."""
    before = stored_values(actor, bot, Right.WORDING)
    closed = set() if Right.STRUCTURE in actor.on(bot) else structural(bot, before)
    written, room = {}, MAX_BYTES
    for cell, old in texts_with(before, search):
        spans = [] if cell.name in closed else list(search.spans(old))
        if (room := room - len(spans) * len(text)) < 0:
            message = _("This would make more than %d MB of text. Search for something rarer.")
            raise FlowError(message % (MAX_BYTES // 10**6))
        written[cell] = spliced(old, ((s, keeping_breaks(old[slice(*s)], text)) for s in spans))
    return allowed(actor, ValuesPlan(bot=bot, before=before, after=with_cells(before, written)))


def replace_in_values(
    actor: Actor, bot: str, search: Search, text: str, *, previewed: str | None
) -> ValuesPlan:
    with locked_values(bot):
        plan = preview_replace_in_values(actor, bot, search, text)
        confirm(plan, previewed)
        reason = _("Replaced '%(old)s' with '%(new)s'") % {"old": search.text, "new": text}
        write_values(actor, plan, reason)
    return plan
