from collections.abc import Iterator
from functools import partial
from typing import Any

from django.core.management.base import CommandError, CommandParser

from ...core.problems import ProblemsError
from ...models import PRODUCTION, Flow
from ...publishing import (
    GroupRefused,
    Published,
    Targets,
    previous_versions,
    release_group,
    with_scenarios_run,
)
from ...publishing.gates import Held
from ...publishing.rollouts import roll_out, stop_rollout
from ..base import ACTOR, FlowCommand, problem_line


class Command(FlowCommand):
    help = (
        "Publish flows' drafts or, with --at, promote or roll back to existing versions. "
        "Several flows go together, all or none."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("slugs", metavar="SLUG", nargs="*", help="SLUG:NUMBER gives one flow its own --at")
        add("--all", action="store_true", help="every flow of --bot")
        add("--bot", help="whose flows --all means")
        add("--label", default=PRODUCTION, help=f"default: {PRODUCTION}")
        what = parser.add_mutually_exclusive_group().add_argument
        what("--at", metavar="LABEL_OR_NUMBER", help="a version in place of the draft")
        what("--values-only", action="store_true", help="the live wording with today's values")
        what("--rollback", action="store_true", help="what each had before the label last moved")
        add("-m", "--note", default="", help="why, for the history")
        add("--share", type=int, metavar="PERCENT", help="only to these callers; 0 stops that")
        add("--strict", action="store_true", help="refuse on warnings too")
        add(
            "--override",
            default="",
            metavar="REASON",
            help="go past scenarios, or a rollback's checks",
        )

    def handle(self, *args: Any, label: str, **options: Any) -> None:
        targets = self._targets(label, options)
        chosen = {name: options[name] for name in ("values_only", "note", "strict", "override")}
        if options["share"] not in (None, 100):
            self._roll_out(targets, label, options["share"], chosen)
            return
        release = partial(release_group, ACTOR, targets, label, previewed=None, **chosen)
        try:
            results = with_scenarios_run(release, self.run_scenarios)
        except GroupRefused as error:
            raise CommandError("\n".join(["Nothing was published.", *_lines(error)])) from error
        self._tell(results, f"live on {label}", options["note"])

    def _tell(self, results: list[Published], where: str, note: str) -> None:
        for published in results:
            slug, number = published.version.flow.slug, published.version.number
            self.remark_on(slug, published.warnings, published.unchecked)
            state = "is now" if published.moved else "was already"
            self.stdout.write(f"{slug}: version {number} {state} {where}.")
            if published.displaced:
                self.stdout.write(f"{slug}: that ended the rollout of {published.displaced}.")
        if note and not any(published.moved for published in results):
            self.remark("Nothing moved, so the note was not recorded.")

    def _roll_out(self, targets: Targets, label: str, share: int, chosen: dict[str, Any]) -> None:
        if len(targets) != 1:
            raise CommandError("A rollout is of one flow. Name only that one.")
        ((flow_id, at),) = targets.items()
        slug = Flow.objects.get(pk=flow_id).slug
        if share == 0:
            was = stop_rollout(ACTOR, flow_id, label, previewed=None, note=chosen["note"])
            self.stdout.write(f"{slug}: all of {label} is on version {was.version.number} again.")
            return
        start = partial(roll_out, ACTOR, flow_id, label, share, at=at, previewed=None, **chosen)
        try:
            published = with_scenarios_run(start, self.run_scenarios)
        except (ProblemsError, Held) as error:
            lines = _lines(GroupRefused({slug: error}))
            raise CommandError("\n".join(["Nothing was published.", *lines])) from error
        self._tell([published], f"given to {share}% of {label}", chosen["note"])

    def _targets(self, label: str, options: dict[str, Any]) -> Targets:
        if bool(options["slugs"]) == options["all"] or options["all"] != bool(options["bot"]):
            raise CommandError("Give one or more slugs, or else --all with --bot.")
        targets: dict[int, str | None] = {}
        for slug, _colon, at in (each.partition(":") for each in options["slugs"]):
            if at and options["rollback"]:
                raise CommandError("Give either SLUG:NUMBER or --rollback.")
            targets[self.flow(slug).pk] = at or options["at"]
        if options["all"]:
            flows = Flow.objects.filter(bot=options["bot"])
            if options["values_only"] or options["rollback"]:
                flows = flows.filter(labels__name=label)
            targets = dict.fromkeys(flows.values_list("pk", flat=True), options["at"])
            if not targets:
                raise CommandError(f"The bot '{options['bot']}' has no flows to publish this way.")
        return previous_versions(ACTOR, targets, label) if options["rollback"] else targets


def _lines(error: GroupRefused) -> Iterator[str]:
    for slug, refusal in error.refusals.items():
        if isinstance(refusal, ProblemsError):
            yield from (problem_line(slug, problem) for problem in refusal.problems)
        else:
            yield from (f"{slug}: {hold.message} [{hold.code}]" for hold in refusal.holds)
