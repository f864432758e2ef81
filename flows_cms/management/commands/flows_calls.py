import json
from datetime import timedelta
from typing import Any

from django.core.management.base import CommandError, CommandParser
from django.utils import timezone

from ...calls.counting import by_version
from ...models.calls import day_of
from ..base import FlowCommand

MAX_DAYS = 36_500


class Command(FlowCommand):
    help = "Count a flow's calls and their trouble, by version and node."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug", metavar="SLUG")
        parser.add_argument("--label", help="default: every label")
        parser.add_argument("--variant", default="", help="default: every call")
        parser.add_argument("--days", type=int, metavar="N", help="only the last N, with today")
        parser.add_argument("--json", action="store_true", help="print the counts as JSON")

    def handle(self, *args: Any, slug: str, days: int | None, **options: Any) -> None:
        rows = self.flow(slug).call_days.filter(variant=options["variant"])
        if options["label"]:
            rows = rows.filter(label=options["label"])
        if days is not None:
            if not 1 <= days <= MAX_DAYS:
                raise CommandError(f"--days takes a number from 1 to {MAX_DAYS}.")
            rows = rows.filter(day__gt=day_of(timezone.now()) - timedelta(days=days))
        versions = [
            {
                "version": number or None,
                **tally._asdict(),
                "nodes": {
                    name: {"entered": node.entered, "ended": node.ended, "troubled": node.troubled}
                    for name, node in figures.nodes().items()
                },
            }
            for number, (tally, figures) in by_version(rows).items()
        ]
        if options["json"]:
            self.stdout.write(json.dumps(versions, indent=2))
        elif not versions:
            self.stdout.write(f"{slug}: no calls.")
        else:
            for version in versions:
                self._describe(**version)

    def _describe(self, version: Any, calls: Any, troubled: Any, nodes: Any) -> None:
        name = f"Version {version}" if version else "A fallback file"
        self.stdout.write(f"{name}. Calls: {calls}. With trouble: {troubled}.")
        self.stdout.write("  entered    ended troubled  node")
        for node, counts in nodes.items():
            self.stdout.write("".join(f"{count:9}" for count in counts.values()) + f"  {node}")
