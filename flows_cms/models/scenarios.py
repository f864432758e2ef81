"""A flow's scenarios, and what an LLM has answered and shown about them."""

from typing import Any

from django.db import models
from django.db.models.signals import pre_save
from django.dispatch import receiver
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from ..core.format.storable import MAX_NAME_LENGTH, parse_json
from ..core.problems import FlowError
from ..core.rehearsal.scenario import Scenario, parse_scenario
from .derived import Disposable
from .flow import Edited, Flow
from .releases import Authored


def _read(name: str, body: str) -> Scenario:
    """Raises ``FlowError`` for a body that was spoilt by hand."""
    try:
        scenario = parse_scenario(parse_json(body))
        if scenario.name != name:
            raise FlowError(_("Its body gives it another name, '%s'.") % scenario.name)
    except FlowError as error:
        message = _("The scenario '%(name)s' cannot be read. %(cause)s")
        raise FlowError(message % {"name": name, "cause": error}) from None
    return scenario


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
        constraints = [
            models.UniqueConstraint(fields=["flow", "name"], name="flows_cms_scenario_name")
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def scenario(self) -> Scenario:
        return _read(self.name, self.body)


class ScenarioEdit(Authored):
    """A scenario's body before and after a write. One is empty if it was added or deleted."""

    flow = models.ForeignKey(Flow, models.CASCADE, related_name="scenario_edits")
    name = models.CharField(max_length=MAX_NAME_LENGTH)
    former_name = models.CharField(max_length=MAX_NAME_LENGTH, blank=True)
    old = models.TextField(blank=True)
    new = models.TextField(blank=True)

    class Meta(Authored.Meta):
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name

    @property
    def before(self) -> Scenario | None:
        return _read(self.former_name, self.old) if self.old else None

    @property
    def after(self) -> Scenario | None:
        return _read(self.name, self.new) if self.new else None


@receiver(pre_save, sender=StoredScenario)
@receiver(pre_save, sender=ScenarioEdit)
def _refuse_spoilt(instance: StoredScenario | ScenarioEdit, raw: bool, **kwargs: Any) -> None:
    """Once loaded from a fixture, it could be neither opened nor deleted."""
    if raw and isinstance(instance, StoredScenario):
        _read(instance.name, instance.body)
    elif raw and isinstance(instance, ScenarioEdit):
        _states = instance.before, instance.after


class Remembered(Disposable):
    """Found by a digest of all that it depends on, so it is never out of date, only unused.

    It belongs to no flow, since a flow that is being imported is tested before it exists.
    """

    digest = models.CharField(max_length=64, primary_key=True)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)
    body = models.TextField()

    class Meta(Disposable.Meta):
        abstract = True

    def __str__(self) -> str:
        return self.digest


class StoredAnswer(Remembered):
    """An LLM's answer to one exact request."""


class StoredResult(Remembered):
    """How one scenario went on one content, with one model and one set of tools."""
