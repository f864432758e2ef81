"""What production asks of new content beyond the checks. A rollback meets no gate."""

from collections.abc import Callable
from typing import NamedTuple

from ..core.problems import FlowError
from ..models import PRODUCTION
from .approval import lacking_approval
from .planning import Release


class Hold(NamedTuple):
    """Why a gate is shut."""

    code: str
    message: str
    overridable: bool


class Held(FlowError):
    def __init__(self, holds: list[Hold]) -> None:
        super().__init__(" ".join(hold.message for hold in holds))
        self.holds = holds


def _approval(release: Release) -> Hold | None:
    reason = lacking_approval(release)
    return Hold("needs_approval", reason, overridable=False) if reason else None


GATES: list[Callable[[Release], Hold | None]] = [_approval]
"""Each runs under the flow's lock, so it only reads what has been recorded."""


def holds_on(release: Release) -> list[Hold]:
    if release.label != PRODUCTION or release.goes_back or not release.differs:
        return []
    return [hold for gate in GATES if (hold := gate(release))]
