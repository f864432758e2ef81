"""Warnings that somebody has looked at and found to be as intended."""

from hashlib import sha256
from typing import Any

from django.db import models
from django.db.models.signals import post_delete, post_save
from django.dispatch import receiver

from ..core.problems import FlowProblem
from .flow import Flow
from .releases import Authored

PASSING = ("deploy_in_progress", "withdrawn_value", "withdrawn_variant")
"""Warnings about one release and not about the draft, so there is nothing to accept."""


def can_be_accepted(problem: FlowProblem) -> bool:
    return problem.severity == "warning" and problem.code not in PASSING


def warning_digest(problem: FlowProblem) -> str:
    """A warning that says anything else is another warning."""
    return sha256(repr((problem.code, problem.node, problem.message)).encode()).hexdigest()


class AcceptedWarning(Authored):
    flow = models.ForeignKey(Flow, models.CASCADE, related_name="accepted", db_index=False)
    digest = models.CharField(max_length=64)

    class Meta(Authored.Meta):
        constraints = [
            models.UniqueConstraint(fields=["flow", "digest"], name="flows_cms_accepted_warning")
        ]

    def __str__(self) -> str:
        return self.digest


@receiver([post_save, post_delete], sender=AcceptedWarning)
def _touch_flow(instance: AcceptedWarning, using: str, **kwargs: Any) -> None:
    Flow.objects.using(using).filter(pk=instance.flow_id).touch()
