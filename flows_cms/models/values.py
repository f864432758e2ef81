"""A bot's values and variants, and the record of who changed each."""

import json
from typing import Any, ClassVar
from uuid import uuid4

from django.db import models
from django.db.models.signals import post_delete, post_save
from django.dispatch import receiver
from django.utils.translation import gettext_lazy as _

from ..conf import BOT_NAME_LENGTH
from ..core.changes.values import Cell, CellChange, Rename
from ..core.format.values import ValueSet
from .flow import Flow
from .parsed import parsed_values
from .primary import PrimaryModel, PrimaryQuerySet, atomic
from .releases import Authored


class BotValuesQuerySet(PrimaryQuerySet["BotValues"]):
    def get_by_natural_key(self, bot: str) -> "BotValues":
        return self.get(bot=bot)

    def update(self, **changes: Any) -> int:
        with atomic():
            Flow.objects.using(self.db).filter(bot__in=self.values("bot")).touch()
            return super().update(**changes)


class BotValues(PrimaryModel):
    """One document for each bot, since its rules, versions and files all take the set whole."""

    bot = models.SlugField(_("bot"), max_length=BOT_NAME_LENGTH, unique=True)
    body = models.TextField(blank=True)
    outdated = models.TextField(
        blank=True, help_text="The variants that were written against each earlier default."
    )

    objects: ClassVar = BotValuesQuerySet.as_manager()

    class Meta:
        verbose_name = _("values")
        verbose_name_plural = _("values")
        default_permissions = ()

    def __str__(self) -> str:
        return self.bot

    def natural_key(self) -> tuple[str]:
        return (self.bot,)


@receiver([post_save, post_delete], sender=BotValues)
def _touch_flows(instance: BotValues, using: str, **kwargs: Any) -> None:
    # The values are part of each of the bot's drafts.
    Flow.objects.using(using).filter(bot=instance.bot).touch()


def values_of(bot: str) -> ValueSet:
    """A bot's values as they are now. A version has those that it was published with."""
    body = BotValues.objects.filter(bot=bot).values_list("body", flat=True).first()
    return parsed_values(body or "")


class ValueEdit(Authored):
    """One operation on a bot's values. A rename's changes are in the new names."""

    bot = models.SlugField(_("bot"), max_length=BOT_NAME_LENGTH)
    reason = models.TextField(_("reason"), blank=True)
    step = models.UUIDField(default=uuid4)
    renamed_part = models.CharField(max_length=10, blank=True)
    renamed_from = models.CharField(max_length=200, blank=True)
    renamed_to = models.CharField(max_length=200, blank=True)

    class Meta(Authored.Meta):
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.reason

    @property
    def rename(self) -> Rename | None:
        parts = self.renamed_part, self.renamed_from, self.renamed_to
        return Rename._make(parts) if self.renamed_part else None


class KeptCell(PrimaryModel):
    """A ``CellChange``, stored. ``old`` and ``new`` are JSON, to tell no text from empty text."""

    edit = models.ForeignKey(ValueEdit, models.CASCADE, related_name="cells")
    kind = models.CharField(max_length=10)
    name = models.CharField(max_length=100, blank=True)
    variant = models.CharField(max_length=200, blank=True)
    old = models.TextField()
    new = models.TextField()

    class Meta:
        ordering = ["id"]
        default_permissions = ()

    def __str__(self) -> str:
        return self.change.cell.describe()

    @property
    def change(self) -> CellChange:
        cell = Cell._make((self.kind, self.name, self.variant))
        return CellChange(cell, json.loads(self.old), json.loads(self.new))

    @staticmethod
    def columns(change: CellChange) -> dict[str, str]:
        return change.cell._asdict() | {
            "old": json.dumps(change.old),
            "new": json.dumps(change.new),
        }


class SiteRoleQuerySet(PrimaryQuerySet["SiteRole"]):
    def get_by_natural_key(self, key: str) -> "SiteRole":
        return self.get(key=key)


def new_role_key() -> str:
    return uuid4().hex


class SiteRole(PrimaryModel):
    """Some values of one variant, for those who hold the permission ``site:KEY`` to change."""

    key = models.CharField(max_length=32, unique=True, default=new_role_key)
    bot = models.SlugField(max_length=BOT_NAME_LENGTH)
    variant = models.CharField(max_length=200)
    names = models.TextField(help_text="Separated by spaces.")

    objects: ClassVar = SiteRoleQuerySet.as_manager()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.variant

    def natural_key(self) -> tuple[str]:
        return (self.key,)
