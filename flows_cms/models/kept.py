"""Drafts that were replaced, kept so that they can be brought back."""

import json
from uuid import uuid4

from django.db import models
from django.utils.translation import gettext_lazy as _

from ..core.format.parts import Document, Notes
from ..core.format.served import compact_json
from .flow import Flow
from .releases import Authored


class KeptDraft(Authored):
    flow = models.ForeignKey(Flow, models.CASCADE, related_name="kept_drafts")
    reason = models.TextField(_("reason"))
    # Drafts replaced in one step share its id. The step can be undone as a whole while each
    # flow's draft still has the digest that the step gave it.
    step = models.UUIDField(default=uuid4, db_index=True)
    replaced_by = models.CharField(max_length=64, blank=True)
    notes_json = models.TextField()
    body = models.TextField()

    class Meta(Authored.Meta):
        verbose_name = _("kept draft")
        verbose_name_plural = _("kept drafts")
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.reason

    def document(self) -> Document:
        document: Document = json.loads(self.body)
        return document

    @property
    def notes(self) -> Notes:
        return Notes.from_json(json.loads(self.notes_json))

    @notes.setter
    def notes(self, notes: Notes) -> None:
        self.notes_json = compact_json(notes.as_json())
