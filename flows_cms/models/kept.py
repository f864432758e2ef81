"""The history of a draft: what each edit changed, from which any earlier draft is worked out."""

import json
from uuid import uuid4

from django.db import models
from django.utils.translation import gettext_lazy as _

from ..core.changes.diff import Change
from ..core.format.parts import NodeKey
from ..core.format.served import compact_json
from .fields import AUTHOR_LENGTH
from .flow import Flow
from .primary import PrimaryModel
from .releases import Authored


class KeptDraft(Authored):
    """The draft as it was before one edit, which ``author`` made."""

    flow = models.ForeignKey(Flow, models.CASCADE, related_name="kept_drafts")
    reason = models.TextField(_("reason"))
    # The edits that one operation made, in however many flows, share a step.
    step = models.UUIDField(default=uuid4, db_index=True)
    # Stored format 1 kept the whole draft in these three, and has no changes.
    replaced_by = models.CharField(max_length=64, blank=True)
    notes_json = models.TextField(blank=True)
    body = models.TextField(blank=True)

    class Meta(Authored.Meta):
        verbose_name = _("kept draft")
        verbose_name_plural = _("kept drafts")
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.reason


class KeptChange(PrimaryModel):
    """A ``Change``, stored. It names its node, since ids do not survive a natural-key fixture."""

    kept = models.ForeignKey(KeptDraft, models.CASCADE, related_name="changes")
    key = models.TextField(blank=True)
    former_key = models.TextField(blank=True)
    position = models.PositiveIntegerField(default=0)
    served = models.BooleanField(help_text="Whether it changes what bots are given.")
    written_by = models.CharField(max_length=AUTHOR_LENGTH, blank=True, help_text="Of the old.")
    written_at = models.DateTimeField(null=True)
    old = models.TextField(blank=True)
    new = models.TextField(blank=True)

    class Meta:
        ordering = ["id"]
        default_permissions = ()

    def __str__(self) -> str:
        return self.key

    @property
    def change(self) -> Change:
        old, new = (json.loads(text) if text else None for text in (self.old, self.new))
        return Change(read_key(self.key), old, new, read_key(self.former_key), self.position)

    @staticmethod
    def columns(change: Change) -> dict[str, object]:
        return {
            "key": as_text(change.key),
            "former_key": as_text(change.former_key),
            "position": change.position,
            "served": change.is_served,
            "old": as_text(change.old),
            "new": as_text(change.new),
        }


def as_text(value: object) -> str:
    return "" if value is None else compact_json(value)


def read_key(text: str) -> NodeKey | None:
    return NodeKey(*json.loads(text)) if text else None
