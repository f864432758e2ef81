from collections.abc import Iterable
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser
from django.db import transaction

from ... import editing, publishing
from ...core.problems import FlowError, FlowProblem, ProblemsError
from ...core.reading import Reading, read_file
from ...models import PRODUCTION
from ..base import AUTHOR, FlowCommand, problem_line

SUFFIXES = (".yaml", ".yml", ".json")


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
        paths = [path for given in files for path in _flow_files(Path(given))]
        if options["slug"] and len(paths) > 1:
            raise CommandError("--slug names one flow, but there are several files.")
        self.failures: list[str] = []
        readings = self._read(paths, options)
        with transaction.atomic():
            # In one order, so that two imports cannot wait on each other's locks.
            done = [self._import(slug, *readings[slug], options) for slug in sorted(readings)]
            self._progress("")
            if self.failures:
                raise CommandError("\n".join(["Nothing was imported.", *self.failures]))
            transaction.set_rollback(options["dry_run"])
        for line in done:
            self.stdout.write(line)
        if options["dry_run"]:
            self.stdout.write("This was a dry run, so nothing was written.")

    def _read(self, paths: list[Path], options: dict[str, Any]) -> dict[str, tuple[Path, Reading]]:
        readings: dict[str, tuple[Path, Reading]] = {}
        for number, path in enumerate(paths, 1):
            self._progress(f"Reading {path} ({number} of {len(paths)})")
            try:
                reading = read_file(path, root=options["include_root"])
            except ProblemsError as error:
                self.failures += (problem.message for problem in error.problems)
                continue
            slug = options["slug"] or editing.slug_for(reading.name)
            if slug in readings:
                self.failures.append(f"{path} and {readings[slug][0]} would both be '{slug}'.")
            readings[slug] = path, reading
        return readings

    def _import(self, slug: str, path: Path, reading: Reading, options: dict[str, Any]) -> str:
        self._progress(f"Saving {slug} ({len(reading.config.nodes):,} nodes)")
        problems: list[FlowProblem] = []
        try:
            imported = editing.import_flow(
                reading.config,
                reading.notes,
                slug=slug,
                bot=options["bot"],
                editor=editing.Editor(AUTHOR, structure=True),
                replace=options["replace"],
                allow_missing=options["allow_missing_handlers"],
            )
            verb = "created" if imported.replaced is None else "replaced"
            line = f"{slug}: draft {verb if imported.changed else 'unchanged'}"
            problems = imported.problems
            if (label := options["publish"]) is not None:
                self._progress(f"Publishing {slug}")
                published = publishing.publish(imported.flow, label, author=AUTHOR)
                line += f", version {published.version.number} is live on {label}"
                problems = published.warnings
        except ProblemsError as error:
            self.failures += (problem_line(reading.locate(p.path), p) for p in error.problems)
            return ""
        except FlowError as error:
            self.failures.append(f"{path}: {error}")
            return ""
        self._progress("")
        for remark in reading.remarks:
            self.remark(remark)
        for problem in problems:
            self.remark(problem_line(reading.locate(problem.path), problem))
        return f"{line}."

    def _progress(self, text: str) -> None:
        if self.stderr.isatty():
            self.stderr.write(f"\r\x1b[K{text}", str, ending="")
            self.stderr.flush()


def _flow_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = _sorted_flows(path.glob("[!.]*"))
    nested = [file for file in _sorted_flows(path.glob("[!.]*/*")) if file.stem.lower() == "flow"]
    # Beside a flow.yaml, the other files are what it includes.
    found = [file for file in files if file.stem.lower() == "flow"] or files + nested
    if not found:
        raise CommandError(f"{path} holds no {', '.join(SUFFIXES)} files.")
    return found


def _sorted_flows(paths: Iterable[Path]) -> list[Path]:
    return sorted(path for path in paths if path.suffix.lower() in SUFFIXES)
