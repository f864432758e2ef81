"""What the commands share."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from io import TextIOWrapper
from typing import Any

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.core.management.base import BaseCommand, CommandError, OutputWrapper
from django.core.management.color import no_style
from django.db import DatabaseError

from ..access import Actor
from ..core.changes.values import CellChange
from ..core.problems import FlowError, FlowProblem, did_you_mean
from ..core.terminal import printable
from ..models import Flow
from ..scenarios.running import run
from ..scenarios.trials import Trial

ACTOR = Actor.trusted("command line")
LAYOUT = "\n\t"
CHANGES_LISTED = 200


class PrintableOutput(OutputWrapper):
    """Escapes a message, and only then lets Django colour it."""

    def __init__(self, out: Any) -> None:
        super().__init__(out)
        self.exact = out if isinstance(out, OutputWrapper) else OutputWrapper(out)

    def write(  # type: ignore[override]
        self,
        msg: str = "",
        style_func: Callable[[str], str] | None = None,
        ending: str | None = None,
    ) -> None:
        self.exact.write(printable(msg, LAYOUT), style_func, ending)


class FlowCommand(BaseCommand):
    """Prints no control character, and shows a refusal as a message with exit status 1."""

    stdout: PrintableOutput

    def execute(self, *args: Any, **options: Any) -> Any:
        if options["no_color"]:
            self.stderr.style_func = None
        self.stdout = PrintableOutput(options.pop("stdout", None) or self.stdout)
        self.stderr = PrintableOutput(options.pop("stderr", None) or self.stderr)
        try:
            return super().execute(*args, **options)
        except CommandError as error:
            error.args = (printable(str(error), LAYOUT),)
            raise
        except (ValidationError, DatabaseError, FlowError, OSError, UnicodeError) as error:
            raise CommandError(printable(_explained(error), LAYOUT)) from error

    def check(self, *args: Any, **options: Any) -> None:
        # The system checks colour their text before they write it.
        style, self.style = self.style, no_style()
        super().check(*args, **options)
        self.style = style

    def write_file_to_stdout(self, text: str) -> None:
        """Print a file's text: exactly, unless it is for a terminal."""
        if isinstance(sys.stdout, TextIOWrapper):
            # A flow file is UTF-8 whatever the locale.
            sys.stdout.reconfigure(encoding="utf-8")
        out = self.stdout if self.stdout.isatty() else self.stdout.exact
        out.write(text, ending="")

    def flow(self, slug: str) -> Flow:
        if flow := Flow.objects.filter(slug=slug).first():
            return flow
        slugs = list(Flow.objects.values_list("slug", flat=True))
        raise CommandError(f"There is no flow called '{slug}'.{did_you_mean(slug, slugs)}")

    def run_scenarios(self, trials: Sequence[Trial], *, afresh: int = 0) -> None:
        for done, total, finished in run(trials, afresh=afresh):
            if finished:
                name = f"{finished.slug}: {finished.scenario.name}"
                self.stderr.write(f"[{done}/{total}] {name}: {finished.verdict}", str)

    def remark(self, text: str) -> None:
        self.stderr.write(text, self.style.WARNING)

    def remark_on(self, slug: str, problems: Iterable[FlowProblem], unchecked: str = "") -> None:
        for problem in problems:
            self.remark(problem_line(slug, problem))
        if unchecked:
            self.remark(f"{slug}: {unchecked}")


def _explained(error: Exception) -> str:
    if isinstance(error, DatabaseError):
        hint = "If it is new or was just upgraded, run 'manage.py migrate'."
        return f"The database refused: {error}\n{hint}"
    if not isinstance(error, ValidationError):
        return str(error)
    return "\n".join(
        message if field == NON_FIELD_ERRORS else f"{field}: {message}"
        for field, errors in error.update_error_dict({}).items()
        for message in ValidationError(errors).messages
    )


def problem_line(place: str, problem: FlowProblem) -> str:
    return printable(f"{place}: {problem.severity}: {problem.message} [{problem.code}]")


def change_lines(changes: list[CellChange]) -> Iterator[str]:
    for cell, old, new in changes[:CHANGES_LISTED]:
        before, after = ("(not set)" if text is None else repr(text)[:100] for text in (old, new))
        yield f"{cell.describe()}: {before} -> {after}"
    if more := len(changes[CHANGES_LISTED:]):
        yield f"and {more} more"
