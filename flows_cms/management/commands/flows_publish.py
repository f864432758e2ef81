from typing import Any

from django.core.management.base import CommandError, CommandParser

from ...core.problems import ProblemsError
from ...models import PRODUCTION
from ...publishing import release
from ..base import ACTOR, FlowCommand, problem_line


class Command(FlowCommand):
    help = "Publish a flow's draft or, with --at, promote or roll back to an existing version."

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("slug", metavar="SLUG")
        add("--label", default=PRODUCTION, help=f"default: {PRODUCTION}")
        add("--at", metavar="LABEL_OR_NUMBER", help="a version in place of the draft")
        add("-m", "--note", default="", help="why, for the history")
        add("--strict", action="store_true", help="refuse on warnings too")
        add("--override", default="", metavar="REASON", help="roll back past the checks")

    def handle(self, *args: Any, slug: str, label: str, **options: Any) -> None:
        chosen = {name: options[name] for name in ("at", "note", "strict", "override")}
        try:
            published = release(ACTOR, self.flow(slug).pk, label, previewed=None, **chosen)
        except ProblemsError as error:
            lines = (problem_line(slug, problem) for problem in error.problems)
            raise CommandError("\n".join(["Nothing was published.", *lines])) from error
        self.remark_on(slug, published.warnings, published.unchecked)
        if options["note"] and not published.moved:
            self.remark("Nothing moved, so the note was not recorded.")
        state = "is now" if published.moved else "was already"
        self.stdout.write(f"{slug}: version {published.version.number} {state} live on {label}.")
