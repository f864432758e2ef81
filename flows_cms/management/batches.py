"""The files that ``flows_import`` was given, read and grouped by the lock that governs them."""

import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .. import editing
from ..core.problems import FlowError, ProblemsError
from ..core.reading import flow_files
from ..core.reading.folders import flow_name, is_values_file, values_files
from ..core.reading.scenarios import scenarios_path
from ..core.sync.folder import LocalFile, read_local, tracked_flows
from ..core.sync.git import checkout_of
from ..core.sync.lock import LOCK_FILE, Lock, read_lock
from ..core.sync.subjects import VALUES, Subject
from ..sync.bases import is_own
from ..sync.comparing import Filed, Filing
from ..values.importing import bot_of_values
from .base import ACTOR


@dataclass
class Batch:
    """With no ``folder`` it is a plain import. A folder's ``lock`` is None if it is foreign."""

    bot: str | None
    folder: Path | None = None
    lock: Lock | None = None
    files: dict[Subject, LocalFile] = field(default_factory=dict)

    def filing(self, *, replaces: bool, root: Path | None) -> Filing:
        bases = self.lock.bases if self.lock else {}
        return Filing(
            bot=self.bot,
            files={
                subject: Filed(file.content, bases.get(str(subject)), file.has_notes)
                for subject, file in self.files.items()
            },
            has_lock=self.lock is not None,
            checkout=checkout_of(self.folder, root) if self.folder and self.lock else None,
            overwrites=self.folder is None,
            replaces=replaces,
        )


class BatchReader:
    """``failures`` has the problems of the files that could not be read."""

    def __init__(self, options: Mapping[str, Any], progress: Callable[[str], None]) -> None:
        self.options, self._progress = options, progress
        self.failures: list[str] = []
        self._plain = Batch(options["bot"] or None)
        self._by_folder: dict[Path, Batch] = {}
        self._several_folders = False

    def read(self, given: list[Path]) -> list[Batch]:
        named = (each for each in given if not is_values_file(each))
        paths = [path for each in named for path in self._flows_at(each)]
        if self.options["slug"] and len(paths) > 1:
            raise FlowError("--slug names one flow, but there are several files.")
        self._several_folders = len({path.parent for path in paths}) > 1
        slugs: dict[str, Path] = {}
        for number, path in enumerate(paths, 1):
            self._progress(f"Reading {path} ({number} of {len(paths)})")
            self._add_flow(path, slugs)
        values = [self._values(path, slugs) for path in _values_at(given)]
        batches = [*filter(None, values), self._plain]
        batches += (batch for batch in self._by_folder.values() if batch is not self._plain)
        return [batch for batch in batches if batch.files]

    def placed(self, path: Path, message: str) -> str:
        """A message starts with a file's name, which several folders may each have."""
        needs_folder = self._several_folders and not message.startswith(str(path))
        return f"{path.parent}{os.sep}{message}" if needs_folder else message

    def _flows_at(self, path: Path) -> list[Path]:
        if not path.is_dir():
            return [path]
        return tracked_flows(path, read_lock(path)) if self._has_lock(path) else flow_files(path)

    def _has_lock(self, folder: Path) -> bool:
        return not self.options["ignore_lock"] and os.path.lexists(folder / LOCK_FILE)

    def _batch_of(self, folder: Path) -> Batch:
        folder = Path(os.path.abspath(folder))
        if folder not in self._by_folder:
            lock = read_lock(folder) if self._has_lock(folder) else None
            self._by_folder[folder] = self._locked(folder, lock) if lock else self._plain
        return self._by_folder[folder]

    def _locked(self, folder: Path, lock: Lock) -> Batch:
        bot = self.options["bot"] or lock.bot
        if not is_own(lock):
            return Batch(bot, folder)
        if bot != lock.bot:
            raise FlowError(f"{folder / LOCK_FILE} is for the bot '{lock.bot}', not '{bot}'.")
        return Batch(bot, folder, lock)

    def _add_flow(self, path: Path, slugs: dict[str, Path]) -> None:
        whole = Path(os.path.abspath(path))
        folder = whole.parent.parent if whole.stem.lower() == "flow" else whole.parent
        # Under another slug, the file is not the one that the lock knows.
        is_renamed = self.options["slug"] not in (None, flow_name(whole))
        batch = self._plain if is_renamed else self._batch_of(folder)
        if (file := self._file(Subject("flow"), path, batch)) is None:
            return
        slug = self.options["slug"] or editing.slug_for(file.name)
        try:
            editing.check_field("slug", slug)
        except FlowError as error:
            self.failures.append(f"{path}: {error}")
            return
        if slug in slugs:
            self.failures.append(f"{path} and {slugs[slug]} would both be '{slug}'.")
        slugs[slug], batch.files[Subject("flow", slug)] = path, file
        subject, beside = Subject("scenarios", slug), scenarios_path(path)
        if beside.exists() and (scenarios := self._file(subject, beside, batch)):
            batch.files[subject] = scenarios

    def _values(self, path: Path, slugs: Mapping[str, Path]) -> Batch | None:
        """Adds them to their folder's batch, or gives them one of their own."""
        batch = shared = self._batch_of(path.parent)
        if batch is self._plain or path.name != VALUES.file_name:
            batch = Batch(bot_of_values(ACTOR, path.name, self.options["bot"], slugs))
        if file := self._file(VALUES, path, batch):
            batch.files[VALUES] = file
        return None if batch is shared else batch

    def _file(self, subject: Subject, path: Path, batch: Batch) -> LocalFile | None:
        options = self.options
        try:
            return read_local(subject, path, options["include_root"], half_built=bool(batch.folder))
        except ProblemsError as error:
            problems = error.problems
            if not options["allow_missing_handlers"]:
                slug, bot = options["slug"], batch.bot
                problems = editing.refusal_problems(ACTOR, error, slug=slug, bot=bot)
            self.failures += (self.placed(path, problem.message) for problem in problems)
            return None


def _values_at(given: list[Path]) -> Iterator[Path]:
    for path in given:
        yield from values_files(path) if path.is_dir() else filter(is_values_file, [path])
