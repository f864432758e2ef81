"""The next state of a bot's values: what changes, who may make it so, and how it is written."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from uuid import UUID, uuid4

from django.core.validators import slug_re
from django.utils.translation import gettext as _

from ..access import Actor, NotFound, Right
from ..conf import BOT_NAME_LENGTH
from ..core.changes.values import Cell, CellChange, Rename, cell_changes
from ..core.format.parts import Document
from ..core.format.placeholders import keys
from ..core.format.values import ValueSet
from ..core.problems import FlowError
from ..core.validation.preflight.survey import listed
from ..core.validation.variants import shadow_warning, state_names
from ..models import BotValues, Flow, KeptCell, SiteRole, ValueEdit, load_bots, values_of
from ..operations import locked, seal
from .outdated import Outdated
from .uses import uses_of


@dataclass(frozen=True, kw_only=True)
class ValuesPlan:
    bot: str
    before: ValueSet
    after: ValueSet
    renamed: Rename | None = None
    confirmed: Collection[Cell] = ()
    """Overrides that somebody found to be still right for their new default."""

    drafts: Mapping[str, Document] = field(default_factory=dict)
    """By slug, the drafts that the same transaction is about to write."""

    @cached_property
    def changes(self) -> list[CellChange]:
        before = self.renamed.values(self.before) if self.renamed else self.before
        return cell_changes(before, self.after)

    @property
    def deleted(self) -> list[str]:
        return [c.cell.name for c in self.changes if c.cell.kind == "default" and c.new is None]

    @property
    def warnings(self) -> list[str]:
        manifest = load_bots([self.bot])[self.bot].draft_manifest
        added = self.after.defaults.keys() - self.before.defaults.keys()
        found = list(map(shadow_warning, sorted(added & state_names(manifest)))) if manifest else []
        if lacking := [name for name in self.after.variants if self.after.lacking(name)]:
            message = _("Nothing can be published until these have their required values: %s.")
            found.append(message % listed(lacking))
        return found

    @property
    def tally(self) -> list[tuple[str, str]]:
        """How many changes there are of each sort, each with the tone that a page gives it."""
        counts = Counter((str(c.cell.kind), c.old is None, c.new is None) for c in self.changes)
        sorts = {
            ("default", False, True): ("error", _("Values deleted: %d")),
            ("aliases", False, True): ("error", _("Variants deleted: %d")),
            ("default", True, False): ("good", _("New values: %d")),
            ("aliases", True, False): ("good", _("New variants: %d")),
        }
        found = [
            (tone, text % counts[sort]) for sort, (tone, text) in sorts.items() if counts[sort]
        ]
        return [*found, ("changed", _("Changes in all: %d") % len(self.changes))]

    @property
    def token(self) -> str:
        return seal(self.bot, self.renamed, self.changes)


def stored_values(actor: Actor, bot: str, right: Right = Right.VIEW) -> ValueSet:
    """A bot's values as they are now. Raises ``NotFound`` or ``NotAllowed``."""
    if Right.VIEW not in actor.on(bot) or not _can_name_a_bot(bot):
        raise NotFound
    actor.require(right, bot)
    return values_of(bot)


def _can_name_a_bot(name: str) -> bool:
    return bool(slug_re.match(name)) and len(name) <= BOT_NAME_LENGTH


def known_bots() -> set[str]:
    """Those with a flow, values, a key or a manifest."""
    owners = (Flow.objects.order_by(), BotValues.objects.exclude(body=""))
    found = (rows.values_list("bot", flat=True).distinct() for rows in owners)
    return set(load_bots()).union(*found)


@contextmanager
def locked_values(bot: str) -> Iterator[None]:
    """A transaction during which other writers of the bot's flows and values wait."""
    with locked(bot=bot):
        lock_values(bot)
        yield


def lock_values(bot: str) -> None:
    """Needed as a bot may have no flow. Of two who make its row at once, the second waits."""
    if not _can_name_a_bot(bot):
        raise NotFound
    BotValues.objects.select_for_update().get_or_create(bot=bot)


def allowed(actor: Actor, plan: ValuesPlan) -> ValuesPlan:
    """The plan, unless the actor may not carry it out or it breaks a rule.

    The rights follow from what it changes, whichever operation made it.
    """
    changed = {change.cell for change in plan.changes} | set(plan.confirmed)
    if not (changed and changed <= managed_cells(actor, plan.bot)) or plan.renamed:
        actor.require(Right.WORDING, plan.bot)
        if Right.STRUCTURE not in actor.on(plan.bot) and not _only_rewords(plan):
            actor.require(Right.STRUCTURE, plan.bot)
    if Right.WORDING not in actor.on(plan.bot):
        _refuse_emptying_what_is_required(plan)
    plan.after.checked()
    _refuse_deleting_what_is_used(plan)
    return plan


def managed_cells(actor: Actor, bot: str) -> set[Cell]:
    """The overrides that the actor was given as a site's manager."""
    roles = SiteRole.objects.filter(bot=bot, key__in=actor.sites)
    return {Cell("override", name, role.variant) for role in roles for name in role.names.split()}


def structural(bot: str, values: ValueSet) -> set[str]:
    """The values that end up outside wording, as a number to transfer a call to does."""
    used = uses_of(bot)
    outside = (name for name in used if not all(use.is_wording for use in used[name]))
    return values.reached_from(outside)


def _only_rewords(plan: ValuesPlan) -> bool:
    cells = [change.cell for change in plan.changes]
    if plan.renamed or plan.deleted or any(c.kind in ("required", "aliases") for c in cells):
        return False
    return structural(plan.bot, plan.after).isdisjoint(cell.name for cell in cells)


def _refuse_emptying_what_is_required(plan: ValuesPlan) -> None:
    """By a site's manager, who would stop every site's release and never know."""
    for cell, _old, _new in plan.changes:
        if cell.name in plan.after.lacking(cell.variant):
            raise FlowError(_("'%s' is required of every site. Fill it in.") % cell.name)


def _refuse_deleting_what_is_used(plan: ValuesPlan) -> None:
    if not (deleted := plan.deleted):
        return
    users = {
        key: [use.slug for use in uses] for key, uses in uses_of(plan.bot, plan.drafts).items()
    }
    after = plan.after
    for texts in (after.defaults, *(variant.overrides for variant in after.variants.values())):
        for name, text in texts.items():
            for key in keys(text):
                users.setdefault(key, []).append(name)
    for name in deleted:
        if name in users:
            message = _("The value '%(name)s' cannot be deleted, because these use it: %(users)s.")
            raise FlowError(message % {"name": name, "users": listed(dict.fromkeys(users[name]))})


def write_values(actor: Actor, plan: ValuesPlan, reason: str, step: UUID | None = None) -> bool:
    """Make a locked bot's values what an ``allowed`` plan says. False if they already are."""
    if not (plan.changes or plan.renamed or plan.confirmed):
        return False
    row = BotValues.objects.get(bot=plan.bot)
    outdated = Outdated.from_json(row.outdated)
    outdated.follow(plan.changes, plan.confirmed, plan.renamed, plan.after)
    row.body, row.outdated = plan.after.text, outdated.as_json()
    row.save()
    part, old, new = plan.renamed or ("", "", "")
    edit = ValueEdit.objects.create(
        bot=plan.bot,
        author=actor.name,
        reason=reason,
        step=step or uuid4(),
        renamed_part=part,
        renamed_from=old,
        renamed_to=new,
    )
    kept = [KeptCell(edit=edit, **KeptCell.columns(change)) for change in plan.changes]
    KeptCell.objects.bulk_create(kept, 500)
    _follow_in_roles(plan)
    return True


def _follow_in_roles(plan: ValuesPlan) -> None:
    """So that a later value or variant with a name that was given up is nobody's."""
    roles = SiteRole.objects.filter(bot=plan.bot)
    part, old, new = plan.renamed or ("", "", "")
    if part == "variant":
        roles.filter(variant=old).update(variant=new)
    roles.filter(variant__in=plan.before.variants.keys() - plan.after.variants.keys()).delete()
    for role in roles if part == "name" or plan.deleted else ():
        names = (new if name == old else name for name in role.names.split())
        role.names = " ".join(name for name in names if name in plan.after.defaults)
        role.save()
