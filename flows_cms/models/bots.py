"""Bots as the CMS knows them: their keys, and what they have said they offer."""

import secrets
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property
from hashlib import sha256
from typing import ClassVar

from django.apps import apps
from django.core.exceptions import ValidationError
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from pydantic_core import to_json

from .. import registry
from ..caching import BoundedCache
from ..conf import BOT_NAME_LENGTH, plain_name
from ..core.manifest import Manifest, merge_manifests
from .fields import LABEL_LENGTH, PRODUCTION, validate_label, validate_name
from .primary import PrimaryModel, PrimaryQuerySet

DEPLOY_TIME = timedelta(minutes=10)
"""How long processes with a replaced manifest are taken to be still answering calls."""

_manifests: BoundedCache[Manifest] = BoundedCache(16_000_000)


def key_digest(key: str) -> str:
    # A key is 256 random bits, so a slow password hash would add delay and no safety.
    return sha256(key.encode()).hexdigest()


class ApiKeyQuerySet(PrimaryQuerySet["ApiKey"]):
    def get_by_natural_key(self, digest: str) -> "ApiKey":
        return self.get(digest=digest)

    def active(self) -> "ApiKeyQuerySet":
        return self.filter(revoked_at=None)

    def revoke(self) -> int:
        return self.active().update(revoked_at=timezone.now())


class ApiKey(PrimaryModel):
    name = models.CharField(
        _("name"),
        max_length=100,
        validators=[validate_name],
        help_text=_("Where the key is used, so that you know which one to revoke."),
    )
    bot = models.SlugField(
        _("bot"),
        max_length=BOT_NAME_LENGTH,
        help_text=_("The key reads this bot's published flows. A new name starts a new bot."),
    )
    reports = models.CharField(
        _("reports for"),
        max_length=LABEL_LENGTH,
        blank=True,
        validators=[validate_label],
        help_text=_("A label, such as production, to let the key report the bot's tools for it."),
    )
    edits = models.BooleanField(
        _("edits drafts"),
        default=False,
        help_text=_("For flows-cms pull, diff and push. A bot's own key does not need it."),
    )
    publishes = models.CharField(
        _("publishes to"),
        max_length=LABEL_LENGTH,
        blank=True,
        validators=[validate_label],
        help_text=_("The one label, such as staging, that its pushes may publish to."),
    )
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField(_("created"), default=timezone.now, editable=False)
    revoked_at = models.DateTimeField(_("revoked"), null=True, editable=False)

    objects: ClassVar = ApiKeyQuerySet.as_manager()

    class Meta:
        verbose_name = _("API key")
        verbose_name_plural = _("API keys")
        ordering = ["bot", "name"]
        default_permissions = ()
        permissions = [("manage_keys", "Can create and revoke API keys")]
        constraints = [
            models.UniqueConstraint(
                fields=["name"],
                condition=models.Q(revoked_at=None),
                name="flows_cms_key_name",
                violation_error_message=_("A key with this name is in use. Choose another name."),
            )
        ]

    def __str__(self) -> str:
        return self.name

    def natural_key(self) -> tuple[str]:
        return (self.digest,)

    def clean(self) -> None:
        if isinstance(self.bot, str) and (fault := near_twin_fault(self.bot)):
            raise ValidationError({"bot": fault})

    def issue(self) -> str:
        """Validate and save a new key, and return its secret, which is never available again."""
        secret = "fcms_" + secrets.token_urlsafe(32)
        self.digest = key_digest(secret)
        self.full_clean()
        self.save()
        return secret


class ReportQuerySet(PrimaryQuerySet["Report"]):
    def get_by_natural_key(self, bot: str, label: str) -> "Report":
        return self.get(bot=bot, label=label)


class Report(PrimaryModel):
    """The manifest that a bot last reported for one label."""

    bot = models.SlugField(_("bot"), max_length=BOT_NAME_LENGTH, db_index=False)
    label = models.CharField(_("label"), max_length=LABEL_LENGTH)
    key_name = models.CharField(_("key"), max_length=100)
    reported_at = models.DateTimeField(_("reported"), default=timezone.now)
    body = models.TextField()

    objects: ClassVar = ReportQuerySet.as_manager()

    class Meta:
        # The admin lists this model as the way in to its pages about bots.
        verbose_name = _("bot")
        verbose_name_plural = _("bots")
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(fields=["bot", "label"], name="flows_cms_report_label")
        ]

    def __str__(self) -> str:
        return f"{self.bot} ({self.label})"

    def natural_key(self) -> tuple[str, str]:
        return self.bot, self.label

    @property
    def manifest(self) -> Manifest:
        return _parsed(self.body)

    @property
    def token(self) -> str:
        return self.reported_at.isoformat()


class ReplacedReport(PrimaryModel):
    """A manifest that a newer report has just replaced, which some processes may still have."""

    bot = models.SlugField(max_length=BOT_NAME_LENGTH)
    label = models.CharField(max_length=LABEL_LENGTH)
    replaced_at = models.DateTimeField(default=timezone.now)
    body = models.TextField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.bot} ({self.label})"

    @property
    def manifest(self) -> Manifest:
        return _parsed(self.body)


def _parsed(body: str) -> Manifest:
    return _manifests.get(body) or _manifests.put(
        body, Manifest.model_validate_json(body), 10 * len(body)
    )


@dataclass
class Bot:
    """Every manifest that there is for one name."""

    name: str
    registered: Manifest | None = None
    reports: dict[str, Report] = field(default_factory=dict)

    def report_for(self, label: str) -> Report | None:
        return self.reports.get(label) or self.reports.get(PRODUCTION)

    def manifest_for(self, label: str) -> Manifest | None:
        """What a flow that is live on ``label`` must be satisfied with."""
        return report.manifest if (report := self.report_for(label)) else self.registered

    @cached_property
    def draft_manifest(self) -> Manifest | None:
        """What a draft may use: whatever any deployment of the bot offers."""
        manifests = [self.registered] if self.registered else []
        manifests += (report.manifest for report in self.reports.values())
        return merge_manifests(manifests) if manifests else None

    @cached_property
    def fingerprint(self) -> str:
        """The same in every process, until any of the manifests changes."""
        reported = [(label, report.body) for label, report in self.reports.items()]
        # The order of the reports counts only through what is merged from them.
        merged = self.draft_manifest if len(reported) > 1 else None
        return sha256(to_json([self.name, self.registered, sorted(reported), merged])).hexdigest()


def load_bots(names: Collection[str] | None = None) -> dict[str, Bot]:
    """The named bots, known or not. By default, those that are registered or have a key."""
    registered = registry.manifests()
    reports = Report.objects.order_by("reported_at")
    if names is None:
        keyed = ApiKey.objects.active().values_list("bot", flat=True)
        names = sorted({*registered, *keyed, *(report.bot for report in reports)})
    else:
        reports = reports.filter(bot__in=names)
    bots = {name: Bot(name, registered.get(name)) for name in names}
    for report in reports:
        bots[report.bot].reports[report.label] = report
    return bots


def near_twin_fault(name: str) -> str | None:
    """Why a new bot cannot have this name, if it would be mistaken for one that exists."""
    flows = apps.get_model("flows_cms", "Flow").objects.order_by()
    known = {*load_bots(), *flows.values_list("bot", flat=True).distinct()}
    twins = sorted(other for other in known if plain_name(other) == plain_name(name))
    if twins and name not in twins:
        message = _("There is already a bot called '%s'. Spell it the same, or use another name.")
        return message % twins[0]
    return None
