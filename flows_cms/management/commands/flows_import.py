from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from ...core.problems import FlowError
from ...core.sync.exchange import FileReport, PushOptions, Remark, SyncAnswer
from ...core.sync.folder import LocalFile
from ...core.sync.lock import LOCK_FILE
from ...core.sync.showing import conflict_lines, difference_lines, remark_lines
from ...core.sync.subjects import Subject
from ...core.sync.updating import write_lock
from ...core.terminal import printable
from ...drafts.upkeep import catch_up
from ...models import PRODUCTION, Flow
from ...models.fields import validate_label
from ...sync.pushing import push
from ..base import ACTOR, FlowCommand
from ..batches import Batch, BatchReader

_VERBS = {"created": "created", "changed": "replaced"}
_RESOLVE = "Make the two sides agree, or replace the drafts with --ignore-lock --replace."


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
        add("--ignore-lock", action="store_true", help=f"do not merge by a {LOCK_FILE}")

    def handle(self, *args: Any, files: list[Path], dry_run: bool, **options: Any) -> None:
        if options["publish"] is not None:
            validate_label(options["publish"])
        self.reader = BatchReader(options, self._progress)
        batches = self.reader.read([Path(file) for file in files])
        filings = [
            batch.filing(replaces=options["replace"], root=options["include_root"])
            for batch in batches
        ]
        asked = PushOptions(
            publish=options["publish"],
            allow_missing=options["allow_missing_handlers"],
            # The files that could be read are still tried, for their problems.
            dry_run=dry_run or bool(self.reader.failures),
        )
        answers = push(ACTOR, filings, asked, run=self.run_scenarios, progress=self._progress)
        self._progress("")
        done = list(zip(batches, answers, strict=True))
        for folder in (batch.folder for batch in batches if batch.folder and not batch.lock):
            self.remark(f"{folder / LOCK_FILE} is another CMS's, so nothing can be merged by it.")
        if failures := self.reader.failures + [f for each in done for f in self._failures(*each)]:
            raise CommandError("\n".join(["Nothing was imported.", *failures]))
        for batch, answer in done:
            self._show(batch, answer)
        if dry_run:
            self.stdout.write("This was a dry run, so nothing was written.")
            return
        for batch, answer in done:
            self._record(batch, answer)
        if len(slugs := {subject.slug for batch in batches for subject in batch.files}) > 1:
            catch_up(Flow.objects.filter(slug__in=slugs))

    def _failures(self, batch: Batch, answer: SyncAnswer) -> Iterator[str]:
        for report in answer.files:
            file = batch.files[report.subject]
            yield from map(printable, conflict_lines(str(file.path), report.conflicts))
            yield from self._placed(file, report.refusals)
        if answer.error == "conflict":
            yield _RESOLVE

    def _show(self, batch: Batch, answer: SyncAnswer) -> None:
        saved = {report.subject for report in answer.files if report.outgoing}
        for report in answer.files:
            file = batch.files[report.subject]
            if summary := _summary(batch, report, saved):
                self.stdout.write(summary)
            for line in difference_lines(report.outgoing.differences, "replaces edits by"):
                self.stdout.write(printable(line))
            for remark in file.remarks:
                self.remark(self.reader.placed(file.path, remark))
            for line in self._placed(file, report.remarks):
                self.remark(line)
            if report.incoming:
                effect = report.incoming.effect
                self.remark(f"{file.path} was {effect} in the CMS, which is kept. Pull it.")

    def _record(self, batch: Batch, answer: SyncAnswer) -> None:
        try:
            if batch.folder and batch.lock:
                write_lock(batch.folder, batch.lock.with_bases(answer.files))
        except FlowError as error:
            self.remark(f"The import was made, but {LOCK_FILE} does not record it. {error}")

    def _placed(self, file: LocalFile, remarks: Iterable[Remark]) -> Iterator[str]:
        lines = remark_lines(remarks, lambda path: self.reader.placed(file.path, file.locate(path)))
        return map(printable, lines)

    def _progress(self, text: str) -> None:
        if self.stderr.isatty():
            self.stderr.write(text, "\r\x1b[K{}".format, ending="")
            self.stderr.flush()


def _summary(batch: Batch, report: FileReport, saved: set[Subject]) -> str:
    """Nothing for scenarios, which their flow's line counts."""
    kind, slug = report.subject
    if kind == "values":
        return f"{batch.bot}: values {'imported' if report.outgoing else 'unchanged'}."
    if kind == "scenarios":
        return ""
    parts = [f"draft {_VERBS.get(report.outgoing.effect, 'unchanged')}"]
    if (scenarios := Subject("scenarios", slug)) in saved:
        parts.append(f"with {len(batch.files[scenarios].content.value)} scenarios")
    return f"{slug}: {', '.join(filter(None, [*parts, report.release]))}."
