"""A flow's scenarios, and what an LLM has answered and shown about them."""

from typing import Any, ClassVar

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from ..core.format.storable import MAX_NAME_LENGTH
from ..core.rehearsal.scenario import Scenario
from .derived import NoRows
from .flow import Edited, Flow
from .primary import PrimaryModel, PrimaryQuerySet


class StoredScenario(Edited):
    flow = models.ForeignKey(Flow, models.CASCADE, related_name="scenarios", db_index=False)
    name = models.CharField(_("name"), max_length=MAX_NAME_LENGTH)
    position = models.PositiveIntegerField(default=0)
    body = models.TextField()

    class Meta:
        verbose_name = _("scenario")
        verbose_name_plural = _("scenarios")
        ordering = ["position", "id"]
        default_permissions = ()
        indexes = [models.Index(fields=["flow", "position"], name="flows_cms_scenario_order")]

    def __str__(self) -> str:
        return self.name

    @property
    def scenario(self) -> Scenario:
        return Scenario.model_validate_json(self.body)


class Remembered(PrimaryModel):
    """Found by a digest of all that it depends on, so it is never out of date, only unused.

    It belongs to no flow, since a flow that is being imported is tested before it exists.
    """

    digest = models.CharField(max_length=64, primary_key=True)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)
    body = models.TextField()

    # Fixtures leave these out.
    objects: ClassVar[Any] = NoRows()
    stored: ClassVar[Any] = PrimaryQuerySet.as_manager()

    class Meta:
        abstract = True
        default_permissions = ()
        default_manager_name = base_manager_name = "objects"

    def __str__(self) -> str:
        return self.digest


class StoredAnswer(Remembered):
    """An LLM's answer to one exact request."""


class StoredResult(Remembered):
    """How one scenario went on one content, with one model and one set of tools."""
