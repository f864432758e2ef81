"""Asking for a release, and approving content for production."""

from typing import Any, ClassVar, Self

from django.db import models
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _

from .fields import AUTHOR_LENGTH, LABEL_LENGTH
from .flow import Flow
from .primary import PrimaryQuerySet
from .releases import CONTENT, Authored, Version


class RequestQuerySet(PrimaryQuerySet["ReleaseRequest"]):
    def with_versions(self) -> Self:
        return self.select_related("version").defer(*(f"version__{name}" for name in CONTENT))


class ReleaseRequest(Authored):
    """It names a version, which no label points at yet, so that a later edit cannot ride along."""

    class State(models.TextChoices):
        WAITING = "waiting", _("waiting")
        APPROVED = "approved", _("approved")
        PUBLISHED = "published", _("published")
        SENT_BACK = "sent_back", _("sent back")
        WITHDRAWN = "withdrawn", _("withdrawn")

    OPEN = (State.WAITING, State.APPROVED)

    flow = models.ForeignKey(Flow, models.CASCADE, related_name="requests")
    label = models.CharField(_("label"), max_length=LABEL_LENGTH)
    version = models.ForeignKey(Version, models.CASCADE, related_name="requests")
    note = models.TextField(_("note"), blank=True)
    state = models.CharField(max_length=10, choices=State, default=State.WAITING, db_index=True)
    decided_by = models.CharField(max_length=AUTHOR_LENGTH, blank=True)
    decided_at = models.DateTimeField(null=True)
    comment = models.TextField(blank=True)

    objects: ClassVar[Any] = RequestQuerySet.as_manager()

    class Meta(Authored.Meta):
        verbose_name = _("release request")
        verbose_name_plural = _("release requests")
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.flow} → {self.label}"

    @property
    def is_open(self) -> bool:
        return self.state in self.OPEN

    @property
    def answer(self) -> str:
        names = {"state": capfirst(self.get_state_display()), "who": self.decided_by}
        return _("%(state)s by %(who)s.") % names


class Approval(Authored):
    """A person's word that the content with this digest may go to production."""

    flow = models.ForeignKey(Flow, models.CASCADE, related_name="approvals")
    digest = models.CharField(max_length=64)

    def __str__(self) -> str:
        return self.author
