"""The result of checking a flow: what is wrong, and what could not be verified."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from ..i18n import gettext as _
from ..problems import FlowProblem

MAX_UNCHECKED_SHOWN = 3


@dataclass(frozen=True, slots=True, kw_only=True)
class Findings:
    problems: list[FlowProblem]
    unchecked: list[FlowProblem]
    """Each message is a phrase that names what was not verified and, in brackets, the remedy."""

    @classmethod
    def of(cls, found: list[FlowProblem]) -> Self:
        return cls(
            problems=[each for each in found if each.severity != "unchecked"],
            unchecked=[each for each in found if each.severity == "unchecked"],
        )


def unchecked_line(unchecked: Iterable[FlowProblem]) -> str:
    """One sentence on all that could not be verified, or nothing if everything was."""
    phrases = list(dict.fromkeys(each.message for each in unchecked))
    if (more := len(phrases) - MAX_UNCHECKED_SHOWN) > 0:
        phrases[MAX_UNCHECKED_SHOWN:] = [_("and %s more") % more]
    return _("Not checked: %s.") % "; ".join(phrases) if phrases else ""
