"""A flow: the owner of one draft, its versions and its labels."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, ClassVar, Self, TypeVar
from uuid import uuid4

from django.core.exceptions import ValidationError
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from ..conf import BOT_NAME_LENGTH
from ..core.changes.snapshot import Snapshot
from ..core.problems import FlowError
from .bots import load_bots
from .fields import AUTHOR_LENGTH, JSONText, is_well_formed, validate_text
from .loading import FLOWS_PER_BATCH, load_each, load_rows
from .primary import PrimaryModel, PrimaryQuerySet, atomic
from .serializer import Draft, DraftRows
from .validation import Edit, refuse_new_problems

M = TypeVar("M", bound=models.Model)

LIVE_FIELDS = ("slug", "bot")
IS_LIVE = _("The flow is live, so its %s cannot change. Unpublish it first, or duplicate it.")


class Edited(PrimaryModel):
    """The subject of an admin page, which remembers who last changed it."""

    edited_by = models.CharField(max_length=AUTHOR_LENGTH, blank=True, editable=False)
    edited_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        abstract = True


class NoUpserts(PrimaryQuerySet[M]):
    """For models whose guards an upsert would get around."""

    def bulk_create(
        self,
        objs: Iterable[M],
        batch_size: int | None = None,
        ignore_conflicts: bool = False,
        update_conflicts: bool = False,
        *args: Any,
        **kwargs: Any,
    ) -> list[M]:
        if update_conflicts:
            raise FlowError(_("Flows and versions cannot be overwritten in bulk."))
        return super().bulk_create(objs, batch_size, ignore_conflicts)


class FlowQuerySet(NoUpserts["Flow"]):
    def get_by_natural_key(self, slug: str) -> "Flow":
        return self.get(slug=slug)

    def lock(self) -> Self:
        """Make other writers of these flows wait until this transaction ends.

        SQLite ignores ``select_for_update()``, but an update locks on every database. There it
        has to be the transaction's first statement, or waiting turns into an error.
        """
        self.update(revision=models.F("revision"))
        return self

    def touch(self, **changes: Any) -> None:
        self.update(revision=uuid4(), **changes)

    def update(self, **changes: Any) -> int:
        changes.setdefault("revision", uuid4())
        if changes.keys().isdisjoint(LIVE_FIELDS):
            return super().update(**changes)
        with atomic():
            self.lock().refuse_live_changes(changes)
            return super().update(**changes)

    def live_changes(self, values: Mapping[str, object]) -> list[str]:
        """Which of the values would change what identifies a live flow to its bot."""
        live = self.filter(labels__isnull=False)
        names = (name for name in LIVE_FIELDS if name in values)
        return [name for name in names if live.exclude(**{name: values[name]}).exists()]

    def refuse_live_changes(self, values: Mapping[str, object]) -> None:
        for name in self.live_changes(values):
            raise FlowError(IS_LIVE % name)


class Flow(Edited):
    slug = models.SlugField(
        _("slug"),
        max_length=100,
        unique=True,
        help_text=_("The name by which a bot asks for this flow: letters, digits, - and _."),
    )
    bot = models.SlugField(
        _("bot"),
        max_length=BOT_NAME_LENGTH,
        help_text=_("The bot that runs this flow. It decides which tools you can use."),
    )
    notes = models.TextField(
        _("notes"),
        blank=True,
        validators=[validate_text],
        help_text=_("For your team. Never sent to the bot or the caller."),
    )
    sample_values = JSONText(
        _("sample values"),
        blank=True,
        help_text=_(
            "Stand-ins for placeholders in previews and rehearsals. Never sent to the bot."
        ),
    )
    # Replaced on every write to the draft, so that what was worked out from it can be cached.
    revision = models.UUIDField(default=uuid4, editable=False, serialize=False)

    objects: ClassVar = FlowQuerySet.as_manager()
    edit: Edit | None = None

    class Meta:
        verbose_name = _("flow")
        verbose_name_plural = _("flows")
        ordering = ["slug"]
        base_manager_name = "objects"
        default_permissions = ["view"]
        permissions = [
            ("edit_wording", "Can edit the wording of flows"),
            ("edit_structure", "Can edit the structure of flows"),
            ("publish_flow", "Can publish flows to labels other than production"),
            ("publish_production", "Can publish flows to production"),
        ]

    def __str__(self) -> str:
        return self.slug

    def save(self, **kwargs: Any) -> None:
        self.revision = uuid4()
        if kwargs.get("update_fields"):
            kwargs["update_fields"] = {*kwargs["update_fields"], "revision"}
        with atomic():
            if self.pk is not None:
                stored = Flow.objects.using(kwargs.get("using")).filter(pk=self.pk)
                stored.lock().refuse_live_changes(vars(self))
            super().save(**kwargs)

    def natural_key(self) -> tuple[str]:
        return (self.slug,)

    def draft(self) -> Draft:
        """The stored rows, assembled. Takes the same few queries at any size."""
        if self.pk is None:
            return Draft(DraftRows())
        revisions = Flow.objects.filter(pk=self.pk).values_list("revision", flat=True)
        while True:
            revision = revisions.first()
            rows = load_rows(self.pk)
            # The tables are read one after another, and a save may commit in between.
            if revisions.first() == revision:
                return Draft(rows)

    def snapshot(self, draft: Draft) -> Snapshot:
        """The draft together with this flow's notes, sample values and bot."""
        samples = JSONText().to_python(self.sample_values)
        return Snapshot.of(draft.document, draft.notes(self.notes), samples, self.bot)

    def clean(self) -> None:
        if not is_well_formed(self):
            return
        if changed := Flow.objects.filter(pk=self.pk).live_changes(vars(self)):
            raise ValidationError({name: IS_LIVE % name for name in changed})
        stored_bot = Flow.objects.filter(pk=self.pk).values_list("bot", flat=True).first()
        if self.bot and self.bot != stored_bot and self.bot not in (bots := load_bots()):
            message = _(
                "There is no bot called '%(bot)s'. Known bots: %(known)s. An engineer adds one "
                "in the FLOWS_CMS setting, or by making a key for it."
            ) % {"bot": self.bot, "known": ", ".join(bots) or "-"}
            raise ValidationError({"bot": ValidationError(message, code="unknown_bot")})
        refuse_new_problems(self, self.pk, self.bot, self.edit or Edit(), previous_bot=stored_bot)


def each_draft(flows: Iterable[Flow]) -> Iterator[tuple[Flow, Draft]]:
    """``Flow.draft()`` for many flows, in a few queries for each batch of them."""
    waiting = iter(flows)
    while batch := list(islice(waiting, FLOWS_PER_BATCH)):
        loaded = list(load_each(batch))
        stored = Flow.objects.filter(pk__in=[flow.pk for flow in batch])
        revisions = dict(stored.order_by().values_list("pk", "revision"))
        for flow, rows in loaded:
            if flow.pk in revisions:
                yield flow, Draft(rows) if revisions[flow.pk] == flow.revision else flow.draft()
