"""Published versions, the labels that point at them, and the record of each move."""

from datetime import datetime
from functools import cached_property
from typing import Any, ClassVar, NoReturn, Self

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from ..core.format.editions import Edition
from ..core.format.parts import Document
from ..core.format.served import as_served
from ..core.problems import FlowError
from .fields import AUTHOR_LENGTH, LABEL_LENGTH, validate_label
from .flow import Flow, NoUpserts
from .parsed import parsed_values
from .primary import PrimaryModel, PrimaryQuerySet

IMMUTABLE = _("A published version never changes. Publish a new one.")
CONTENT = ("body", "written", "values_json")
"""A version's large columns."""


class Authored(PrimaryModel):
    # A name and not a foreign key, so that history outlives accounts and loads from fixtures.
    author = models.CharField(_("author"), max_length=AUTHOR_LENGTH, blank=True)
    created_at = models.DateTimeField(_("time"), default=timezone.now)

    class Meta:
        abstract = True
        default_permissions = ()


class VersionQuerySet(NoUpserts["Version"]):
    def get_by_natural_key(self, slug: str, number: int) -> "Version":
        return self.get(flow__slug=slug, number=number)

    def without_content(self) -> Self:
        return self.defer(*CONTENT)

    def update(self, **changes: Any) -> NoReturn:
        raise FlowError(IMMUTABLE)

    def delete(self) -> NoReturn:
        raise FlowError(IMMUTABLE)


class Version(Authored):
    """A frozen ``Edition``, whose digest it has.

    ``body`` is what is served with the defaults. If the bot had values, ``values_json`` holds them
    all and ``written`` the editable form, from which each variant's flow is made.
    """

    flow = models.ForeignKey(Flow, models.CASCADE, related_name="versions", db_index=False)
    number = models.PositiveIntegerField(_("number"))
    digest = models.CharField(max_length=64)
    note = models.TextField(_("note"), blank=True)
    worded_at = models.DateTimeField(null=True, help_text="Set if only the values were published.")
    # Last, so that SQLite can read the other columns without paging through them.
    body = models.TextField()
    written = models.TextField(blank=True)
    values_json = models.TextField(blank=True)

    objects: ClassVar[Any] = VersionQuerySet.as_manager()

    class Meta(Authored.Meta):
        verbose_name = _("version")
        verbose_name_plural = _("versions")
        ordering = ["-number"]
        base_manager_name = "objects"
        constraints = [
            models.UniqueConstraint(fields=["flow", "number"], name="flows_cms_version_number")
        ]

    def __str__(self) -> str:
        return _("version %d") % self.number

    def save(self, **kwargs: Any) -> None:
        if self.pk is not None:
            raise FlowError(IMMUTABLE)
        super().save(**kwargs)

    def delete(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise FlowError(IMMUTABLE)

    def natural_key(self) -> tuple[str, int]:
        return self.flow.slug, self.number

    @classmethod
    def of(cls, flow: Flow, edition: Edition, worded_at: datetime | None = None) -> Self:
        """An unsaved version. It is given its ``body`` once the checks have passed."""
        version = cls(flow=flow, digest=edition.digest, worded_at=worded_at)
        if edition.values:
            version.written, version.values_json = edition.written.body, edition.values.text
        version.edition = edition
        return version

    @cached_property
    def edition(self) -> Edition:
        if deferred := self.get_deferred_fields():
            self.refresh_from_db(fields=deferred)
        return Edition(as_served(self.written or self.body), parsed_values(self.values_json))

    @property
    def wording_time(self) -> datetime:
        """When the draft had this version's wording."""
        return self.worded_at or self.created_at

    def document(self) -> Document:
        """The editable form. What a variant is served is ``edition.document(variant)``."""
        return self.edition.editable()


class LabelQuerySet(PrimaryQuerySet["Label"]):
    def get_by_natural_key(self, slug: str, name: str) -> "Label":
        return self.get(flow__slug=slug, name=name)

    def with_versions(self) -> "models.QuerySet[Label]":
        both = ("version", "candidate")
        return self.select_related(*both).defer(*(f"{v}__{name}" for v in both for name in CONTENT))


class Label(PrimaryModel):
    flow = models.ForeignKey(Flow, models.PROTECT, related_name="labels", db_index=False)
    name = models.CharField(_("label"), max_length=LABEL_LENGTH, validators=[validate_label])
    version = models.ForeignKey(Version, models.PROTECT, related_name="labels")
    # During a rollout, this percentage of callers gets the candidate.
    candidate = models.ForeignKey(Version, models.PROTECT, null=True, blank=True, related_name="+")
    share = models.PositiveSmallIntegerField(default=0)
    rollout_started_at = models.DateTimeField(null=True, blank=True)

    objects: ClassVar = LabelQuerySet.as_manager()

    class Meta:
        verbose_name = _("label")
        verbose_name_plural = _("labels")
        ordering = ["name"]
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(fields=["flow", "name"], name="flows_cms_label_name")
        ]

    def __str__(self) -> str:
        return self.name

    def natural_key(self) -> tuple[str, str]:
        return self.flow.slug, self.name


class LabelMove(Authored):
    """A label went from ``previous`` to ``version``. Either is None where it was not live.

    With a ``candidate`` the label stayed where it was, and the candidate's ``share`` changed.
    """

    flow = models.ForeignKey(Flow, models.CASCADE, related_name="moves")
    label = models.CharField(_("label"), max_length=LABEL_LENGTH)
    previous = models.ForeignKey(Version, models.CASCADE, null=True, related_name="+")
    version = models.ForeignKey(Version, models.CASCADE, null=True, related_name="moves")
    note = models.TextField(_("note"), blank=True)
    override = models.TextField(_("why it went past the checks"), blank=True)
    step = models.UUIDField(null=True, help_text="Shared by flows that were released together.")
    candidate = models.ForeignKey(Version, models.CASCADE, null=True, related_name="+")
    share = models.PositiveSmallIntegerField(default=0)
    halted = models.BooleanField(default=False)

    class Meta(Authored.Meta):
        verbose_name = _("label move")
        verbose_name_plural = _("label moves")
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.label}: {self.previous} → {self.version}"
