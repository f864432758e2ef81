"""Bringing a flow that was read from a file into the database."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from django.core.exceptions import ValidationError
from django.core.validators import slug_re
from django.utils.text import slugify
from django.utils.translation import gettext as _

from ..access import Actor, Right
from ..core.changes.diff import Change, changes
from ..core.changes.notes import with_notes_kept
from ..core.changes.renaming import Renames, with_evident_renames
from ..core.changes.snapshot import Snapshot
from ..core.format.parts import FlowDraft, Notes
from ..core.problems import FlowError, FlowProblem, ProblemsError
from ..core.reading import FlawedFlowError
from ..core.reading.checks import name_problems
from ..core.rehearsal.scenario import Scenario
from ..core.validation.references import reference_problems
from ..core.validation.structure import structure_problems
from ..drafts.review import no_manifest
from ..models import Flow, load_bots
from ..models.bots import near_twin_fault
from ..models.serializer import Draft, DraftRows
from ..operations import confirm, locked, seal
from ..scenarios.saving import ScenarioChanges, scenarios_of, write_scenarios
from .creating import add_flow, slug_taken
from .plans import Plan, carry_out, plan_within_rights


@dataclass(frozen=True, slots=True, kw_only=True)
class FlowFile:
    """What a file holds, and where it is to go. ``bot`` defaults to the flow's, or the only one."""

    config: FlowDraft
    notes: Notes
    slug: str
    bot: str | None = None
    scenarios: Sequence[Scenario] | None = None
    """None leaves the flow's own as they are."""

    renames: Renames = field(default_factory=dict)
    """From the draft's names to the file's, where they are known."""

    has_every_note: bool = False
    """Whether a note that the file lacks is to be removed from the draft."""


@dataclass(frozen=True, kw_only=True)
class Import:
    plan: Plan
    creates: bool
    missing: list[FlowProblem]
    """Stage two's problems."""

    scenarios: ScenarioChanges

    @property
    def flow(self) -> Flow:
        return self.plan.flow

    @cached_property
    def changes(self) -> list[Change]:
        return changes(None, self.plan.after) if self.creates else self.plan.changes

    @property
    def token(self) -> str:
        missing = [problem.message for problem in self.missing]
        return seal(self.creates, self.plan.token, missing, self.scenarios.token)


def slug_for(file_name: str) -> str:
    """The name itself if it can be a slug, else the nearest thing that can."""
    return file_name if slug_re.match(file_name) else slugify(file_name) or file_name


def preview_import(actor: Actor, file: FlowFile) -> Import:
    check_field("slug", file.slug)
    if broken := [*name_problems(file.config), *structure_problems(file.config)]:
        raise ProblemsError(broken)
    flow = Flow.objects.filter(slug=file.slug).first()
    if flow and Right.VIEW not in actor.on(flow.bot):
        raise FlowError(slug_taken())
    bot = file.bot or (flow.bot if flow else _only_bot(actor))
    if flow is None or bot != flow.bot:
        check_field("bot", bot)
        actor.require(Right.STRUCTURE, bot)
        if fault := near_twin_fault(bot):
            raise FlowError(fault)
    content = Snapshot.of(file.config.document(), file.notes, bot=bot)
    if flow is None:
        plan = Plan(flow=Flow(slug=file.slug, bot=bot), stored=Draft(DraftRows()), after=content)
    else:
        plan = _replacing(actor, flow, file, content)
    manifest = load_bots([bot])[bot].draft_manifest
    imported = file.config if flow is None else plan.after.flow
    missing = reference_problems(imported, manifest) if manifest else [no_manifest(bot)]
    scenarios = ScenarioChanges((), ())
    if file.scenarios is not None:
        scenarios = ScenarioChanges(scenarios_of(flow) if flow else (), file.scenarios)
    return Import(plan=plan, creates=flow is None, missing=missing, scenarios=scenarios)


def refusal_problems(
    actor: Actor, error: ProblemsError, *, slug: str | None, bot: str | None
) -> list[FlowProblem]:
    """Why a file was refused and, if the actor may see its bot, what that bot lacks."""
    if not isinstance(error, FlawedFlowError):
        return error.problems
    visible = actor.bots(Right.VIEW)
    slug = slug or slug_for(error.name)
    if not bot and slug_re.match(slug):
        bot = Flow.objects.filter(slug=slug).values_list("bot", flat=True).first()
    if not bot and len(visible) == 1:
        [bot] = visible
    if not bot or bot not in visible:
        return error.problems
    return error.problems_with(visible[bot].draft_manifest)


def import_flow(
    actor: Actor,
    file: FlowFile,
    *,
    previewed: str | None,
    replace: bool = False,
    allow_missing: bool = False,
) -> Import:
    """Create a flow or, with ``replace``, replace its draft. Writes everything or nothing.

    Raises ``ProblemsError`` for stage two's problems, unless they are allowed.
    """
    with locked(slug=file.slug if slug_re.match(file.slug) else ""):
        found = preview_import(actor, file)
        if not (found.creates or replace):
            message = _(
                "There is already a flow called '%s'. Replace its draft, or use another slug."
            )
            raise FlowError(message % file.slug)
        if found.creates or found.changes or found.scenarios:
            confirm(found, previewed)
        if found.missing and not allow_missing:
            raise ProblemsError(found.missing)
        if found.creates:
            add_flow(actor, found.flow, found.plan.after)
        else:
            carry_out(actor, found.plan, _("Before an import"))
        if file.scenarios is not None:
            write_scenarios(actor, found.flow.pk, file.scenarios)
    return found


def _replacing(actor: Actor, flow: Flow, file: FlowFile, content: Snapshot) -> Plan:
    stored = flow.draft()
    now = flow.snapshot(stored)
    renames = with_evident_renames(now, content, file.renames)
    if not file.has_every_note:
        content = with_notes_kept(now, content, renames)
    wanted = content.with_settings(sample_values=flow.sample_values)
    return plan_within_rights(actor, flow, stored, wanted, renames)


def _only_bot(actor: Actor) -> str:
    actor.require(Right.STRUCTURE)
    bots = actor.bots(Right.STRUCTURE)
    if len(bots) != 1:
        message = _("Say which bot runs this flow. Known bots: %s.")
        raise FlowError(message % (", ".join(bots) or "-"))
    return next(iter(bots))


def check_field(name: str, value: str) -> None:
    """Raise ``FlowError`` unless a flow could have this slug, or this bot."""
    others = [other.name for other in Flow._meta.fields if other.name != name]
    try:
        Flow(**{name: value}).clean_fields(exclude=others)
    except ValidationError as error:
        message = _("'%(value)s' cannot be a flow's %(field)s. %(reason)s")
        reason = " ".join(error.messages)
        raise FlowError(message % {"value": value, "field": name, "reason": reason}) from None
