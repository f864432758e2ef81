"""What has been worked out from drafts and labels, stored so that no worker has to repeat it.

Each row says what it was worked out from, and its reader replaces it if that has changed. So no
write has to keep these tables up to date, and emptying them costs only time.
"""

from collections.abc import Iterable
from functools import cache
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import Any, ClassVar, Self
from unicodedata import unidata_version

import pydantic
from django.db import models
from django.db.models.signals import post_delete
from django.dispatch import receiver

from ..conf import BOT_NAME_LENGTH
from .fields import LABEL_LENGTH
from .flow import Flow
from .loading import FLOWS_PER_BATCH
from .primary import PrimaryModel, PrimaryQuerySet
from .releases import Label


@cache
def code_stamp() -> str:
    """Changes with the code that reads and checks drafts, even where the version number stays."""
    digest = sha256(f"{pydantic.VERSION} {unidata_version}".encode())
    for package in ("core", "drafts", "models"):
        for path in sorted((Path(__file__).parent.parent / package).rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()


class NoRows(models.Manager[Any]):
    def get_queryset(self) -> models.QuerySet[Any]:
        return PrimaryQuerySet(self.model).none()


class Disposable(PrimaryModel):
    """Rows that can be made again, and that fixtures leave out. Read them through ``stored``."""

    # dumpdata reads the default manager, or with --all the base manager. Both are this one.
    objects: ClassVar[Any] = NoRows()
    stored: ClassVar[Any] = PrimaryQuerySet.as_manager()

    class Meta:
        abstract = True
        default_permissions = ()
        default_manager_name = base_manager_name = "objects"


class Derived(Disposable):
    stamp = models.CharField(max_length=64, help_text="Of the code and manifests that made it.")

    class Meta(Disposable.Meta):
        abstract = True

    def __str__(self) -> str:
        return self.stamp

    @classmethod
    def keep(cls, rows: Iterable[Self]) -> None:
        """Store them a batch at a time, so that other writers do not wait while they are made."""
        key = cls._meta.pk.name
        others = [field.name for field in cls._meta.fields if field.name != key]
        waiting = iter(rows)
        while batch := list(islice(waiting, FLOWS_PER_BATCH)):
            # In one order, so that two workers cannot wait on each other.
            batch.sort(key=lambda row: row.pk)
            cls.stored.bulk_create(
                batch, update_conflicts=True, unique_fields=[key], update_fields=others
            )


def _about(model: type[models.Model], name: str) -> Any:
    # With no constraint, storing a row neither waits for its subject nor fails if that is gone.
    return models.OneToOneField(
        model, models.DO_NOTHING, primary_key=True, db_constraint=False, related_name=name
    )


class DraftSummary(Derived):
    flow = _about(Flow, "summary")
    revision = models.UUIDField()
    language = models.CharField(max_length=35, blank=True, help_text="Blank if it holds in any.")
    digest = models.CharField(max_length=64)
    errors = models.PositiveIntegerField()
    warnings = models.PositiveIntegerField()
    wording = models.CharField(max_length=64, blank=True, help_text="The digest without values.")
    uses = models.TextField(blank=True, help_text="The names of its values, separated by spaces.")


class LabelCheck(Derived):
    label = _about(Label, "checked")
    bot = models.CharField(max_length=BOT_NAME_LENGTH)
    name = models.CharField(max_length=LABEL_LENGTH)
    digest = models.CharField(max_length=64, help_text="Of the version.")
    language = models.CharField(max_length=35, blank=True, help_text="Blank if it holds in any.")
    errors = models.TextField(
        blank=True, help_text="The first messages, as JSON, if there are any."
    )
    candidate_digest = models.CharField(max_length=64, blank=True)
    candidate_errors = models.TextField(blank=True)


class DraftWords(Derived):
    flow = _about(Flow, "words")
    revision = models.UUIDField()
    text = models.TextField(help_text="Each text and sample value in plain form, on a line.")
    cased = models.TextField(help_text="The same, for a search that matches case.")


@receiver(post_delete, sender=Flow)
def _forget_flow(instance: Flow, using: str, **kwargs: Any) -> None:
    for model in (DraftSummary, DraftWords):
        model.stored.using(using).filter(pk=instance.pk).delete()


@receiver(post_delete, sender=Label)
def _forget_label(instance: Label, using: str, **kwargs: Any) -> None:
    LabelCheck.stored.using(using).filter(pk=instance.pk).delete()
