import json
from typing import Any

from django.core.management.base import CommandError, CommandParser

from ...drafts.review import fresh_reviews
from ...models import Flow
from ..base import FlowCommand, problem_line


class Command(FlowCommand):
    help = "Check drafts with both stages and pre-flight. Exits 1 if there are errors."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slugs", nargs="*", metavar="SLUG", help="default: every flow")
        parser.add_argument("--json", action="store_true", help="print the problems as JSON")
        parser.add_argument("--strict", action="store_true", help="exit 1 on warnings too")

    def handle(self, *args: Any, slugs: list[str], strict: bool, **options: Any) -> None:
        flows = [self.flow(slug) for slug in slugs] or list(Flow.objects.all())
        verdicts = {each.flow.slug: each.verdict for each in fresh_reviews(dict.fromkeys(flows))}
        found = [(slug, problem) for slug in verdicts for problem in verdicts[slug].problems]
        for slug, verdict in verdicts.items():
            self.remark_on(slug, (), verdict.unchecked)
        if options["json"]:
            listed = [{"flow": slug} | problem.as_json() for slug, problem in found]
            self.stdout.write(json.dumps(listed, indent=2))
        else:
            for slug, problem in found:
                self.stdout.write(problem_line(slug, problem))
            self.stdout.write(f"Flows checked: {len(flows)}. Problems: {len(found)}.")
        if failed := {slug for slug, problem in found if strict or problem.severity == "error"}:
            raise CommandError(f"Not fit to publish: {', '.join(sorted(failed))}.")
