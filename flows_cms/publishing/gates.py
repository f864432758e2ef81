"""What production asks of new content beyond the checks. A rollback meets no gate."""

from collections.abc import Callable
from typing import NamedTuple

from ..core.problems import FlowError
from ..models import PRODUCTION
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


GATES: list[Callable[[Release], Hold | None]] = []
"""Each runs under the flow's lock, so it only reads what has been recorded."""


def holds_on(release: Release) -> list[Hold]:
    if release.label != PRODUCTION or release.goes_back or not release.moves:
        return []
    return [hold for gate in GATES if (hold := gate(release))]
