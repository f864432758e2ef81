import os
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from ... import editing, publishing
from ...core.problems import FlowError, FlowProblem, ProblemsError
from ...core.reading import Reading, flow_files, read_file
from ...core.reading.folders import values_files
from ...core.reading.scenarios import read_scenarios_beside
from ...core.reading.values import read_values_file
from ...core.rehearsal.scenario import Scenario
from ...drafts.upkeep import catch_up
from ...models import PRODUCTION, Flow, values_of
from ...models.primary import atomic
from ...operations import locked
from ...publishing import GroupRefused
from ...publishing.gates import Held
from ...values.importing import bot_of_values, import_values
from ..base import ACTOR, FlowCommand, change_lines, problem_line


class Command(FlowCommand):
    help = "Import flow files as drafts. Either every file is imported, or none is."

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("files", nargs="+", type=Path, metavar="FILE", help="a flow file, or a folder of them")
        add("--slug", help="default: the file's name, or its folder's for flow.yaml")
        add("--bot", help="default: the flow's own bot, or the only one")
        add("--replace", action="store_true", help="replace a draft that exists")
        add("--dry-run", action="store_true", help="say what would happen, and write nothing")
        add("--allow-missing-handlers", action="store_true", help="accept tools the bot lacks")
        add("--publish", nargs="?", const=PRODUCTION, metavar="LABEL", help="also publish")
        add("--include-root", type=Path, metavar="DIR", help="let !include read all of DIR")

    def handle(self, *args: Any, files: list[Path], **options: Any) -> None:
        paths = [path for given in files for path in _files_at(Path(given))]
        if options["slug"] and len(paths) > 1:
            raise CommandError("--slug names one flow, but there are several files.")
        self.failures: list[str] = []
        self.several_folders = len({path.parent for path in paths}) > 1
        self.scenarios: dict[Path, list[Scenario] | None] = {}
        readings = self._read(paths, options)
        try:
            done = publishing.with_scenarios_run(
                lambda: self._import_all(files, readings, options), self.run_scenarios
            )
        except GroupRefused as error:
            lines = (f"{readings[slug][0]}: {held}" for slug, held in error.refusals.items())
            raise CommandError("\n".join(["Nothing was imported.", *lines])) from error
        finally:
            for remark in self.remarks:
                self.remark(remark)
        for line in done:
            self.stdout.write(line)
        if options["dry_run"]:
            self.stdout.write("This was a dry run, so nothing was written.")
        elif len(readings) > 1:
            catch_up(Flow.objects.filter(slug__in=list(readings)))

    def _import_all(
        self, files: list[Path], readings: dict[str, tuple[Path, Reading]], options: dict[str, Any]
    ) -> list[str]:
        self.remarks: list[str] = []
        self.held: dict[str, Held] = {}
        with atomic(rollback=options["dry_run"]), locked(slug__in=list(readings)):
            done = [self._values(path, readings, options) for path in _values_at(files)]
            done += [self._import(slug, *readings[slug], options) for slug in sorted(readings)]
            self._progress("")
            if self.failures:
                raise CommandError("\n".join(["Nothing was imported.", *self.failures]))
            if self.held:
                raise GroupRefused(self.held)
        return done

    def _read(self, paths: list[Path], options: dict[str, Any]) -> dict[str, tuple[Path, Reading]]:
        readings: dict[str, tuple[Path, Reading]] = {}
        for number, path in enumerate(paths, 1):
            self._progress(f"Reading {path} ({number} of {len(paths)})")
            try:
                reading = read_file(path, root=options["include_root"])
                self.scenarios[path] = read_scenarios_beside(path)
            except ProblemsError as error:
                problems = error.problems
                if not options["allow_missing_handlers"]:
                    slug, bot = options["slug"], options["bot"]
                    problems = editing.refusal_problems(ACTOR, error, slug=slug, bot=bot)
                self.failures += (self._from(path, problem.message) for problem in problems)
                continue
            slug = options["slug"] or editing.slug_for(reading.name)
            if slug in readings:
                self.failures.append(f"{path} and {readings[slug][0]} would both be '{slug}'.")
            readings[slug] = path, reading
        return readings

    def _import(self, slug: str, path: Path, reading: Reading, options: dict[str, Any]) -> str:
        self._progress(f"Saving {slug} ({len(reading.config.nodes):,} nodes)")
        file = editing.FlowFile(
            config=reading.config,
            notes=reading.notes,
            slug=slug,
            bot=options["bot"],
            scenarios=self.scenarios[path],
        )
        try:
            imported = editing.import_flow(
                ACTOR,
                file,
                previewed=None,
                replace=options["replace"],
                allow_missing=options["allow_missing_handlers"],
            )
            verb = (
                "created" if imported.creates else "replaced" if imported.changes else "unchanged"
            )
            line = f"{slug}: draft {verb}"
            if imported.scenarios:
                line += f", with {len(imported.scenarios.after)} scenarios"
            if (label := options["publish"]) is None:
                problems, unchecked = (
                    imported.plan.verdict.problems,
                    imported.plan.verdict.unchecked,
                )
            else:
                self._progress(f"Publishing {slug}")
                published = publishing.release(ACTOR, imported.flow.pk, label, previewed=None)
                line += f", version {published.version.number} is live on {label}"
                problems, unchecked = published.warnings, published.unchecked
        except ProblemsError as error:
            self.failures += (self._line(path, reading, problem) for problem in error.problems)
            return ""
        except Held as held:
            if options["dry_run"] and all(hold.awaits_a_run for hold in held.holds):
                return f"{line}, to be published if its scenarios pass. A dry run asks no LLM."
            self.held[slug] = held
            return ""
        except FlowError as error:
            self.failures.append(f"{path}: {error}")
            return ""
        self._progress("")
        self.remarks += (self._from(path, remark) for remark in reading.remarks)
        self.remarks += (self._line(path, reading, problem) for problem in problems)
        self.remarks += [f"{slug}: {unchecked}"] if unchecked else []
        return f"{line}."

    def _values(
        self, path: Path, readings: dict[str, tuple[Path, Reading]], options: dict[str, Any]
    ) -> str:
        values = read_values_file(path, root=options["include_root"])
        bot = bot_of_values(ACTOR, path.name, options["bot"], readings)
        if not options["replace"] and (stored := values_of(bot)) and stored.digest != values.digest:
            raise CommandError(f"{path}: the bot '{bot}' has other values. Add --replace.")
        drafts = {slug: reading.config.document() for slug, (_path, reading) in readings.items()}
        plan = import_values(ACTOR, bot, values, previewed=None, drafts=drafts)
        summary = f"{bot}: values {'imported' if plan.changes else 'unchanged'}."
        return "\n".join([*change_lines(plan.changes if plan.before else []), summary])

    def _line(self, path: Path, reading: Reading, problem: FlowProblem) -> str:
        return self._from(path, problem_line(reading.locate(problem.path), problem))

    def _from(self, path: Path, message: str) -> str:
        """A message starts with a file's name, which several folders may each have."""
        needs_folder = self.several_folders and not message.startswith(str(path))
        return f"{path.parent}{os.sep}{message}" if needs_folder else message

    def _progress(self, text: str) -> None:
        if self.stderr.isatty():
            self.stderr.write(text, "\r\x1b[K{}".format, ending="")
            self.stderr.flush()


def _files_at(path: Path) -> list[Path]:
    return flow_files(path) if path.is_dir() else [path]


def _values_at(given: list[Path]) -> list[Path]:
    return [file for path in map(Path, given) if path.is_dir() for file in values_files(path)]
