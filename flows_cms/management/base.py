"""What the commands share."""

from collections.abc import Iterable
from typing import Any

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.core.management.base import BaseCommand, CommandError
from django.db import DatabaseError

from ..core.problems import FlowError, FlowProblem, did_you_mean
from ..models import Flow

AUTHOR = "command line"


class FlowCommand(BaseCommand):
    """Shows a refusal as a message, with exit status 1 and no traceback."""

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            return super().execute(*args, **options)
        except ValidationError as error:
            raise CommandError(_explained(error)) from error
        except DatabaseError as error:
            hint = "If it is new or was just upgraded, run 'manage.py migrate'."
            raise CommandError(f"The database refused: {error}\n{hint}") from error
        except (FlowError, OSError, UnicodeError) as error:
            raise CommandError(str(error)) from error

    def flow(self, slug: str) -> Flow:
        if flow := Flow.objects.filter(slug=slug).first():
            return flow
        slugs = list(Flow.objects.values_list("slug", flat=True))
        raise CommandError(f"There is no flow called '{slug}'.{did_you_mean(slug, slugs)}")

    def remark(self, text: str) -> None:
        self.stderr.write(text, self.style.WARNING)

    def remark_on(self, slug: str, problems: Iterable[FlowProblem]) -> None:
        for problem in problems:
            self.remark(problem_line(slug, problem))


def _explained(error: ValidationError) -> str:
    return "\n".join(
        message if field == NON_FIELD_ERRORS else f"{field}: {message}"
        for field, errors in error.update_error_dict({}).items()
        for message in ValidationError(errors).messages
    )


def problem_line(place: str, problem: FlowProblem) -> str:
    return f"{place}: {problem.severity}: {problem.message} [{problem.code}]"
