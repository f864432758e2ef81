"""Comparing a rollout's two versions, and halting a candidate that is worse."""

from typing import NamedTuple

from django.utils.translation import gettext as _

from ..core.calls.figures import Tally
from ..core.calls.rollouts import Standing, should_halt, standing
from ..models import Label
from ..publishing.planning import rollout_on
from ..publishing.rollouts import halt
from .counting import tally_since


class RolloutTallies(NamedTuple):
    stable: Tally
    candidate: Tally

    @classmethod
    def of(cls, label: Label) -> "RolloutTallies":
        """Only since the rollout began, so that an outage of a tool counts against both."""
        if not (label.candidate and label.rollout_started_at):
            return cls(Tally(), Tally())
        flow_id, since = label.flow_id, label.rollout_started_at
        versions = label.version, label.candidate
        return cls(*(tally_since(flow_id, each.number, label.name, since) for each in versions))

    @property
    def standing(self) -> Standing:
        return standing(*self)


def judge(flow_id: int, label_name: str) -> None:
    """Call it under the flow's lock, after storing calls."""
    if (label := rollout_on(flow_id, label_name)) is None:
        return
    stable, candidate = RolloutTallies.of(label)
    if should_halt(stable, candidate):
        reason = _("%(troubled)d of its %(calls)d calls had trouble") % candidate._asdict()
        against = _("against %(troubled)d of %(calls)d on the stable version") % stable._asdict()
        halt(label, f"{reason}, {against}.")
