"""What can be wrong with a flow, and the errors that carry it."""

from collections.abc import Collection, Hashable, Iterable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache
from typing import Literal

from .i18n import gettext as _

Path = tuple[str | int, ...]
"""Keys and list indexes from the top of a document, as ``("nodes", "greet", "functions", 0)``."""

Severity = Literal["error", "warning", "unchecked"]
"""``unchecked`` marks what could not be verified. It is listed apart, and never as a problem."""

# Each suggestion compares against every known name, so many mistakes in a huge flow would
# otherwise take quadratic time.
MAX_NAMES_COMPARED = 200
_MAX_COMPARISONS = 4000


@dataclass(frozen=True, slots=True)
class FlowProblem:
    """One thing wrong with a flow. ``path`` leads to the field at fault."""

    code: str
    message: str
    node: str | None = None
    function: str | None = None
    severity: Severity = "error"
    path: Path = ()

    def as_json(self) -> dict[str, str | None]:
        names = ("code", "severity", "node", "function", "message")
        return {name: getattr(self, name) for name in names}


Problems = Iterator[FlowProblem]


class FlowError(Exception):
    """The base of this package's errors. The message is fit to show to a user."""


class ProblemsError(FlowError):
    """An operation was refused because of ``problems``."""

    def __init__(self, problems: Iterable[FlowProblem]) -> None:
        self.problems = list(problems)
        super().__init__(self.problems)

    def __str__(self) -> str:
        return "\n".join(dict.fromkeys(f"- {problem.message}" for problem in self.problems))


class FlowReferenceError(ProblemsError):
    """A flow names tools or action handlers that the bot cannot supply."""


def errors(problems: Iterable[FlowProblem]) -> list[FlowProblem]:
    return [problem for problem in problems if problem.severity == "error"]


def did_you_mean(name: str, known: Collection[str]) -> str:
    """The ``suggestion`` of the nearest known name, unless there are too many to compare."""
    if len(known) > MAX_NAMES_COMPARED:
        return ""
    return suggestion(_nearest(name, tuple(known)))


class Hints:
    """Finds near names for any number of mistakes and names. Only the first mistakes get one."""

    def __init__(self) -> None:
        self._allowance = _MAX_COMPARISONS
        self._found: dict[tuple[Hashable, str], str | None] = {}

    def nearest(self, kind: Hashable, name: str, known: Collection[str]) -> str | None:
        """``known`` must be the same whenever ``kind`` is."""
        if known and (kind, name) not in self._found and self._allowance > 0:
            self._allowance -= len(known)
            self._found[kind, name] = _nearest(name, tuple(known))
        return self._found.get((kind, name))


def suggestion(nearest: str | None) -> str:
    """A sentence with a leading space that offers a name, or nothing."""
    return " " + _("Did you mean '%s'?") % nearest if nearest else ""


@lru_cache(maxsize=64)
def _nearest(name: str, known: tuple[str, ...]) -> str | None:
    by_spelling = {candidate.lower(): candidate for candidate in known if candidate != name}
    matches = get_close_matches(name.lower(), by_spelling, n=1, cutoff=0.7)
    return by_spelling[matches[0]] if matches else None
