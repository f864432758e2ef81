"""The reader's problems and errors, each of which starts with its file and line."""

from dataclasses import replace
from unicodedata import category

from ..i18n import gettext as _
from ..problems import FlowProblem, ProblemsError

FileLine = tuple[str, int]
"""A file's name and a line counted from 1, or 0 for the file as a whole."""

MAX_PROBLEMS = 100
# An alias repeats a problem for each use, and so does each pass after a mended slip.
_MAX_WITH_REPEATS = 20_000
_LONGEST_MESSAGE = 1000


class ReadError(ProblemsError):
    """A file cannot be imported. Each problem's message starts with the file and line."""


def line_name(place: FileLine) -> str:
    file, line = place
    return _("%(file)s, line %(line)d") % {"file": file, "line": line} if line else file


def placed(place: FileLine, message: str) -> str:
    """The message with its file and line in front, cut to length and safe to print."""
    text = f"{line_name(place)}: {message}"
    if len(text) > _LONGEST_MESSAGE:
        text = f"{text[: _LONGEST_MESSAGE // 2]}…{text[-_LONGEST_MESSAGE // 2 :]}"
    return "".join(ascii(c)[1:-1] if category(c) in ("Cc", "Cs") else c for c in text)


def refusal(code: str, place: FileLine, message: str) -> ReadError:
    """The error for a problem that ends the reading."""
    return ReadError([FlowProblem(code, placed(place, message))])


class ProblemLog:
    """Collects problems, so that they can be raised together in the order of the file."""

    def __init__(self) -> None:
        self._found: dict[tuple[FileLine, str], FlowProblem] = {}
        self.count = 0

    def add(self, code: str, place: FileLine, message: str) -> None:
        self.add_problem(place, FlowProblem(code, message))

    def add_problem(self, place: FileLine, problem: FlowProblem) -> None:
        """Raises ``ReadError`` once there are more problems than anyone would read."""
        message = placed(place, problem.message)
        self.count += 1
        if len(self._found) == MAX_PROBLEMS or self.count > _MAX_WITH_REPEATS:
            message = _("There are more problems. Fix these first, then import again.")
            raise refusal("too_many_problems", place, message)
        self._found.setdefault((place, message), replace(problem, message=message))

    @property
    def problems(self) -> list[FlowProblem]:
        return [self._found[key] for key in sorted(self._found, key=lambda key: key[0])]
