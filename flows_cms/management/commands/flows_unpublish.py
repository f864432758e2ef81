from typing import Any

from django.core.management.base import CommandParser

from ...models import PRODUCTION
from ...publishing import withdraw
from ..base import ACTOR, FlowCommand


class Command(FlowCommand):
    help = "Remove a label, so that bots that ask for it get 404. Its versions are kept."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug", metavar="SLUG")
        parser.add_argument("--label", default=PRODUCTION, help=f"default: {PRODUCTION}")

    def handle(self, *args: Any, slug: str, label: str, **options: Any) -> None:
        version = withdraw(ACTOR, self.flow(slug).pk, label, previewed=None)
        self.stdout.write(f"{slug}: version {version.number} is no longer live on {label}.")
