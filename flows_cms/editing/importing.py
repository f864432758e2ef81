"""Bringing a flow that was read from a file into the database."""

from dataclasses import dataclass

from django.core.validators import slug_re
from django.utils.text import slugify
from django.utils.translation import gettext as _

from ..core.format.parts import Document, FlowDraft, Notes
from ..core.problems import FlowError, FlowProblem, ProblemsError
from ..core.validation import all_problems
from ..core.validation.references import reference_problems
from ..drafts.review import no_manifest
from ..models import Flow, load_bots
from ..models.primary import atomic
from ..models.serializer import Draft, Rows
from .creating import check_field
from .drafts import Editor, replace_draft
from .rows import write_rows


@dataclass(frozen=True, slots=True, kw_only=True)
class Imported:
    flow: Flow
    replaced: Document | None
    """The draft as it was, or None if the flow is new."""

    changed: bool
    problems: list[FlowProblem]
    """What the import let through: pre-flight's problems, and stage two's if they were allowed."""


def slug_for(file_name: str) -> str:
    """The name itself if it can be a slug, else the nearest thing that can."""
    return file_name if slug_re.match(file_name) else slugify(file_name) or file_name


@atomic()
def import_flow(
    config: FlowDraft,
    notes: Notes,
    *,
    slug: str,
    bot: str | None,
    editor: Editor,
    replace: bool = False,
    allow_missing: bool = False,
) -> Imported:
    """Create a flow or, with ``replace``, replace its draft. Writes everything or nothing.

    ``bot`` defaults to the flow's own, or to the only one there is. Raises ``ProblemsError`` for
    stage two's problems, unless they are allowed.
    """
    check_field("slug", slug)
    flows = Flow.objects.filter(slug=slug).lock()
    bot = bot or flows.values_list("bot", flat=True).first() or _only_bot()
    check_field("bot", bot)
    flow, created = Flow.objects.get_or_create(slug=slug, defaults={"bot": bot})
    if not created and not replace:
        message = _("There is already a flow called '%s'. Replace its draft, or use another slug.")
        raise FlowError(message % slug)
    if created or flow.bot != bot:
        editor.require_structure()

    manifest = load_bots([bot])[bot].draft_manifest
    if not allow_missing:
        missing = reference_problems(config, manifest) if manifest else [no_manifest(bot)]
        if missing:
            raise ProblemsError(missing)
    problems = all_problems(config, manifest) + ([] if manifest else [no_manifest(bot)])

    if created:
        write_rows(flow, Draft(Rows()), config.document(), notes, editor.name)
        return Imported(flow=flow, replaced=None, changed=True, problems=problems)
    flow = Flow.objects.locked(pk=flow.pk)
    if moved := flow.bot != bot:
        flow.bot = bot
        flow.save()
    stored = flow.draft()
    changed = replace_draft(
        flow, stored, config.document(), notes, reason=_("Before an import"), editor=editor
    )
    return Imported(
        flow=flow, replaced=stored.document, changed=changed or moved, problems=problems
    )


def _only_bot() -> str:
    bots = load_bots()
    if len(bots) != 1:
        message = _("Say which bot runs this flow. Known bots: %s.")
        raise FlowError(message % (", ".join(bots) or "-"))
    return next(iter(bots))
