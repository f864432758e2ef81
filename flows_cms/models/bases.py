"""What ``flows.lock`` points at: the content that a file and the CMS last had in common."""

import secrets
from datetime import timedelta
from typing import ClassVar

from django.db import models
from django.db.models import Exists, OuterRef, Q, Value
from django.db.models.functions import StrIndex, Substr
from django.utils import timezone

from ..conf import BOT_NAME_LENGTH
from .flow import Flow
from .primary import PrimaryModel, PrimaryQuerySet

KEPT_ONCE_SUPERSEDED = timedelta(days=90)


def new_token() -> str:
    # The time is for whoever reads the lock's diff, or has to choose between two of its lines.
    return f"{timezone.now():%Y%m%dT%H%M%S}-{secrets.token_hex(8)}"


class FileBaseQuerySet(PrimaryQuerySet["FileBase"]):
    def get_by_natural_key(self, token: str) -> "FileBase":
        return self.get(token=token)

    def prune(self) -> None:
        """Drop the text of those whose flow is gone, or whose file has long had a newer base.

        The row stays, since its digest still tells whether a file has changed.
        """
        flow = Flow.objects.filter(bot=OuterRef("bot"), slug=OuterRef("slug"))
        newer = FileBase.objects.filter(
            bot=OuterRef("bot"),
            name=OuterRef("name"),
            pk__gt=OuterRef("pk"),
            created_at__lt=timezone.now() - KEPT_ONCE_SUPERSEDED,
        )
        held = self.exclude(text="").alias(slug=Substr("name", StrIndex("name", Value("/")) + 1))
        held.filter((Q(name__contains="/") & ~Exists(flow)) | Exists(newer)).update(text="")


class FileBase(PrimaryModel):
    """The base of one file's next merge: a draft as it was pulled, or a file as it was pushed."""

    token = models.CharField(max_length=40, unique=True, default=new_token)
    bot = models.SlugField(max_length=BOT_NAME_LENGTH, db_index=False)
    name = models.CharField(max_length=120)
    created_at = models.DateTimeField(default=timezone.now)
    caught_up_at = models.DateTimeField(help_text="It has every edit made in the CMS until then.")
    follows = models.CharField(max_length=40, blank=True, help_text="The base of the push.")
    commit = models.CharField(max_length=64, blank=True, help_text="One that holds this content.")
    folder = models.TextField(blank=True, help_text="Where the commit holds it.")
    digest = models.CharField(max_length=64)
    text = models.TextField()
    """Empty once it is pruned."""

    objects: ClassVar = FileBaseQuerySet.as_manager()

    class Meta:
        default_permissions = ()
        ordering = ["id"]
        indexes = [models.Index(fields=["bot", "name"], name="flows_cms_filebase_name")]

    def __str__(self) -> str:
        return f"{self.name} {self.token}"

    def natural_key(self) -> tuple[str]:
        return (self.token,)
