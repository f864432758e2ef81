"""``flows-cms diff``, ``pull`` and ``push``: a folder is read and sent, and the CMS merges it."""

import asyncio
from collections.abc import Callable, Iterable
from http import HTTPStatus
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import ValidationError

from ..core.problems import FlowError, ProblemsError
from ..core.sync.exchange import (
    MAX_FILES,
    MAX_REQUEST_BYTES,
    TOO_LARGE,
    FileReport,
    PushOptions,
    PushRequest,
    SentFile,
    Side,
    SyncAnswer,
    SyncRequest,
    first_fault,
)
from ..core.sync.folder import LocalFile, find_files, read_local
from ..core.sync.git import checkout_of
from ..core.sync.lock import LOCK_FILE, Lock, read_lock
from ..core.sync.showing import conflict_lines, difference_lines, remark_lines
from ..core.sync.subjects import Subject
from ..core.sync.updating import FolderUpdate, require_own_file, write_lock
from .errors import ClientError, UnavailableError

if TYPE_CHECKING:
    from .connection import Connection

TIMEOUT = 300

_RESOLVE = "Make the two sides agree, or choose one with --prefer files or --prefer cms."


class FolderSync:
    """One command on one folder. Each gives the exit status, and raises ``FlowError`` for 2."""

    def __init__(
        self,
        cms: "Connection",
        folder: Path,
        say: Callable[[str], None],
        *,
        root: Path | None,
        prefer: Side | None,
    ) -> None:
        self.cms, self.folder, self.say, self.root, self.prefer = cms, folder, say, root, prefer
        self.lock = read_lock(folder)
        self.paths = find_files(folder, self.lock)
        if len({*self.paths, *(self.lock.subjects if self.lock else ())}) > MAX_FILES:
            raise ClientError(TOO_LARGE)
        self.files: dict[Subject, LocalFile] = {}

    def diff(self) -> int:
        if not self._read():
            return 2
        answer = self._ask("diff", self._request())
        for report in answer.files:
            name = self._name(report)
            self._lines(conflict_lines(name, report.conflicts))
            if report.outgoing:
                self.say(f"{name}: {report.outgoing.effect} here, to be pushed.")
                self._lines(difference_lines(report.outgoing.differences, ""))
            if report.incoming:
                self.say(f"{name}: {self._in_the_cms(report)}, to be pulled.")
                self._lines(difference_lines(report.incoming.differences, "edited by"))
        if any(each.conflicts or each.outgoing or each.incoming for each in answer.files):
            return 1
        self.say("The files and the CMS agree.")
        return 0

    def pull(self) -> int:
        update = FolderUpdate(self.folder, self.paths)
        if not self._read():
            self.say("Nothing was pulled.")
            return 1
        answer = self._ask("pull", self._request())
        if answer.error:
            return self._stopped(answer, "Nothing was pulled.")
        reports = sorted(answer.files, key=lambda report: report.subject.rank)
        losses = [update.plan(report) for report in reports]
        update.write(self._lock_for(answer), reports)
        self.paths = update.paths
        for report, loss in zip(reports, losses, strict=True):
            if report.incoming:
                done = {"created": "written", "changed": "updated"}.get(report.incoming.effect)
                line = f"{self._name(report)}: {self._in_the_cms(report)}, so {done or 'removed'}."
                self.say(f"{line} {loss}".strip())
                self._lines(difference_lines(report.incoming.differences, "edited by"))
        self.say(f"Pulled. Files changed: {sum(bool(each.incoming) for each in reports)}.")
        if waiting := [self._name(each) for each in reports if each.outgoing]:
            self.say(f"Still to be pushed: {', '.join(waiting)}.")
        return 0

    def push(self, options: PushOptions) -> int:
        require_own_file(self.folder, self.folder / LOCK_FILE)
        if not self._read():
            self.say("Nothing was pushed.")
            return 1
        try:
            answer = self._ask("push", PushRequest(**dict(self._request()), options=options))
        except UnavailableError as error:
            message = f"{error} The push may or may not have been made. It is safe to run it again."
            raise UnavailableError(message) from None
        if answer.error:
            return self._stopped(answer, "Nothing was pushed.")
        for report in answer.files:
            self._show_pushed(report)
        self._lines(answer.notes)
        if options.dry_run:
            self.say("This was a dry run, so nothing was written.")
            return 0
        self.say(f"Pushed. Changed in the CMS: {sum(bool(r.outgoing) for r in answer.files)}.")
        try:
            write_lock(self.folder, self._lock_for(answer).with_bases(answer.files))
        except FlowError as error:
            raise ClientError(f"The push was made. {error} Push again to record it.") from None
        return 0

    def _show_pushed(self, report: FileReport) -> None:
        name, file = self._name(report), self.files.get(report.subject)
        effect = report.outgoing.effect if report.outgoing else ""
        if done := ", ".join(filter(None, [effect, report.release])):
            self.say(f"{name}: {done}.")
            self._lines(difference_lines(report.outgoing.differences, "replaces edits by"))
            if file:
                self._lines(f"note: {remark}" for remark in file.remarks)
                self._lines(remark_lines(report.remarks, file.locate))
        if report.incoming and file:
            self.say(f"{name}: {self._in_the_cms(report)}, which was kept. Pull to catch up.")
        elif report.incoming and report.subject.kind == "flow":
            slug = report.subject.slug
            self.say(f"{name}: missing here, and kept. To delete it, push with --delete {slug}.")

    def _in_the_cms(self, report: FileReport) -> str:
        if report.incoming.effect == "created":
            return "only in the CMS"
        return f"{report.incoming.effect} in the CMS"

    def _stopped(self, answer: SyncAnswer, outcome: str) -> int:
        for report in answer.files:
            name, file = self._name(report), self.files.get(report.subject)
            self._lines(conflict_lines(name, report.conflicts))
            locate = file.locate if file else lambda _path, name=name: name
            self._lines(remark_lines(report.refusals, locate))
        self.say(f"{outcome} {_RESOLVE}" if answer.error == "conflict" else outcome)
        return 1

    def _read(self) -> bool:
        """False, once their problems are shown, if any files cannot be read."""
        size = 0
        for subject, path in self.paths.items():
            try:
                file = self.files[subject] = read_local(subject, path, self.root, half_built=True)
            except ProblemsError as error:
                within = "" if path.parent == self.folder else f"{path.parent.name}/"
                self._lines(f"error: {within}{p.message} [{p.code}]" for p in error.problems)
                continue
            if (size := size + len(file.content.text)) > MAX_REQUEST_BYTES:
                raise ClientError(TOO_LARGE)
        return len(self.files) == len(self.paths)

    def _request(self) -> SyncRequest:
        bases = self.lock.bases if self.lock else {}
        sent = {name: SentFile(base=token) for name, token in bases.items()}
        for subject, file in self.files.items():
            name, text = str(subject), file.content.text
            sent[name] = SentFile(text=text, base=bases.get(name), has_notes=file.has_notes)
        return SyncRequest(
            bot=self.lock.bot if self.lock else None,
            files=sent,
            checkout=checkout_of(self.folder, self.root),
            prefer=self.prefer,
        )

    def _ask(self, command: str, request: SyncRequest) -> SyncAnswer:
        async def send() -> bytes:
            try:
                response = await self.cms.request(
                    "POST",
                    f"drafts/{command}/",
                    query={},
                    headers={"Content-Type": "application/json"},
                    timeout=TIMEOUT,
                    body=request.model_dump_json(exclude_defaults=True).encode(),
                    expected=(HTTPStatus.OK, HTTPStatus.CONFLICT),
                )
            finally:
                await self.cms.close()
            return response.body

        try:
            return SyncAnswer.model_validate_json(asyncio.run(send()))
        except ValidationError as error:
            reason = f"gave an answer that cannot be used ({first_fault(error)})"
            raise self.cms.unavailable(reason) from None

    def _lock_for(self, answer: SyncAnswer) -> Lock:
        if answer.bot is None:
            raise self.cms.unavailable("did not name its bot")
        return self.lock or Lock(bot=answer.bot)

    def _name(self, report: FileReport) -> str:
        path = self.paths.get(report.subject)
        return path.relative_to(self.folder).as_posix() if path else report.subject.file_name

    def _lines(self, lines: Iterable[str]) -> None:
        for line in lines:
            self.say(line)
