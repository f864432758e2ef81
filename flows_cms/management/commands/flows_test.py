import json
from typing import Any

from django.core.management.base import CommandError, CommandParser

from ...models import Flow
from ...scenarios.trials import Testbed, Trial
from ..base import FlowCommand


class Command(FlowCommand):
    help = "Run flows' scenarios. Exits with 1 if one fails."

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("slugs", nargs="*", metavar="SLUG", help="default: every flow that has scenarios")
        add("--at", metavar="LABEL_OR_NUMBER", help="a version in place of the draft")
        add("--afresh", action="store_true", help="use no stored answer")
        add("--times", type=int, metavar="N", help="ask afresh N times, for a pass rate")
        add("--json", action="store_true", help="print a list, with an object for each scenario")

    def handle(self, *args: Any, slugs: list[str], at: str | None, **options: Any) -> None:
        if options["times"] is not None and options["times"] < 1:
            raise CommandError("--times must be 1 or more.")
        flows = [self.flow(slug) for slug in dict.fromkeys(slugs)]
        if not slugs:
            tested = Flow.objects.filter(scenarios__isnull=False).distinct()
            flows = list(tested.filter(labels__name=at) if at and not at.isdigit() else tested)
        trials: list[Trial] = []
        for flow in flows:
            testbed = Testbed.at(flow, at)
            trials += (own := testbed.trials())
            for line in testbed.caveats if own else ["It has no scenarios."]:
                self.remark(f"{flow}: {line}")
        self.run_scenarios(trials, afresh=options["times"] or int(options["afresh"]))
        failed = sum(not trial.is_clear for trial in trials)
        if options["json"]:
            self.stdout.write(json.dumps([*map(_as_json, trials)], indent=2))
        else:
            for trial in trials:
                self.stdout.write(f"{trial.slug}: {trial.scenario.name}: {trial.summary}")
        if failed:
            raise CommandError(f"{failed} of {len(trials)} scenarios did not pass.")
        if not (flows or options["json"]):
            self.stdout.write("There are no scenarios to run.")


def _as_json(trial: Trial) -> dict[str, Any]:
    failure, result = trial.failure, trial.result
    return {
        "flow": trial.slug,
        "scenario": trial.scenario.name,
        "status": trial.status,
        "passed": trial.is_clear and not trial.is_skipped,
        "runs": result.runs if result else 0,
        "passes": result.passes if result else 0,
        "failure": failure
        and failure.model_dump(exclude={"kind"}) | {"node": failure.node and str(failure.node)},
    }
