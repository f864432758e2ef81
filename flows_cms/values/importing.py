"""Values to and from files."""

from collections.abc import Collection, Mapping
from pathlib import PurePath

from django.utils.translation import gettext as _

from ..access import Actor, Right
from ..core.format.parts import Document
from ..core.format.values import VALUES_FILE, ValueSet
from ..core.problems import FlowError
from ..core.reading.files import FileSource
from ..core.reading.uploads import FLOW_SUFFIXES
from ..core.reading.values import read_values
from ..core.sheets.files import Grid, read_table, to_csv, to_xlsx
from ..core.sheets.layout import as_rows, with_table
from ..core.writing import values_to_yaml
from ..models import Flow
from ..operations import confirm
from .plans import ValuesPlan, allowed, locked_values, stored_values, write_values

FILE_TYPES = {
    "yaml": "application/yaml; charset=utf-8",
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}


def as_file(values: ValueSet, format: str) -> bytes:
    if format == "xlsx":
        return to_xlsx(as_rows(values))
    return (to_csv(as_rows(values)) if format == "csv" else values_to_yaml(values)).encode()


def from_file(name: str, content: bytes, includes: FileSource | None = None) -> ValueSet | Grid:
    if PurePath(name).suffix.lower() in FLOW_SUFFIXES:
        return read_values(name, content, includes)
    return read_table(name, content)


def preview_import_values(
    actor: Actor, bot: str, incoming: ValueSet | Grid, *, drafts: Mapping[str, Document] = {}
) -> ValuesPlan:
    """A whole set replaces the bot's. A spreadsheet changes only the cells that it has.

    ``drafts`` are, by slug, those that the same transaction is about to write.
    """
    before = stored_values(actor, bot, Right.WORDING)
    after = incoming if isinstance(incoming, ValueSet) else with_table(before, incoming)
    return allowed(actor, ValuesPlan(bot=bot, before=before, after=after, drafts=drafts))


def import_values(
    actor: Actor,
    bot: str,
    incoming: ValueSet | Grid,
    *,
    previewed: str | None,
    drafts: Mapping[str, Document] = {},
) -> ValuesPlan:
    with locked_values(bot):
        plan = preview_import_values(actor, bot, incoming, drafts=drafts)
        if plan.changes:
            confirm(plan, previewed)
        write_values(actor, plan, _("Imported"))
    return plan


def bot_of_values(actor: Actor, file: str, chosen: str | None, slugs: Collection[str]) -> str:
    """Whose a folder's file of values is: by its name, as was said, or by the flows beside it."""
    if named := file.removesuffix(VALUES_FILE).rstrip(".") or chosen:
        return named
    bots = set(Flow.objects.filter(slug__in=list(slugs)).values_list("bot", flat=True))
    if len(bots := bots or set(actor.bots(Right.WORDING))) != 1:
        raise FlowError(_("Say which bot %s belongs to.") % file)
    return bots.pop()
