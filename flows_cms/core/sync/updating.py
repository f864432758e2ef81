"""Writing what a pull brings into its folder, and nowhere else."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from yaml import AliasEvent, ScalarEvent

from ..disk import write_files
from ..format.values import VALUES_FILE
from ..problems import FlowError
from ..reading.files import DiskFiles, decode
from ..reading.folders import folder_flows
from ..reading.scenarios import scenarios_path
from ..writing import to_json
from ..yaml_parser import INCLUDE, lenient_events
from .contents import FlowContent
from .exchange import FileReport
from .git import is_committed
from .lock import LOCK_FILE, Lock, read_lock
from .subjects import Subject


class FolderUpdate:
    """Make it before the files are read, so that it can tell if one is edited during the pull."""

    def __init__(self, folder: Path, paths: Mapping[Subject, Path]) -> None:
        self.folder, self.paths = folder, dict(paths)
        self.read = {path: self._bytes(path) for path in paths.values()}
        self._texts: dict[Path, str | bytes] = {}
        self._removed: list[Path] = []
        self._taken = {entry.name.casefold() for entry in folder.glob("*")}
        self._taken |= {"flow.yaml", VALUES_FILE}

    def plan(self, report: FileReport) -> str:
        """Note what to do for one file, after its flow's, and give a sentence on any loss."""
        subject = report.subject
        if subject not in self.paths:
            if report.text is not None:
                self.paths[subject] = self._new_path(subject)
                self._texts[self.paths[subject]] = report.text
            return ""
        path = self.paths[subject]
        if report.incoming.effect == "deleted":
            self._removed.append(path)
            return self._keep_copy(path)
        if report.text is None:
            return ""
        if path.suffix.lower() == ".json":
            self._texts[path] = to_json(FlowContent(text=report.text).value.document)
            return ""
        self._texts[path] = report.text
        if lost := list(_lost(subject, decode(path.name, self.read[path]).lstrip("\ufeff"))):
            kept = self._keep_copy(path)
            return f"It had to be flattened, and lost its {' and '.join(lost)}. {kept}".strip()
        return ""

    def write(self, lock: Lock, reports: Sequence[FileReport]) -> None:
        """The lock goes last: with the earlier one, a pull that was cut short can be run again."""
        for path in [*self._texts, *self._removed]:
            require_own_file(self.folder, path)
            if path.exists() and path not in self.read:
                raise FlowError(f"{path} is in the way of the CMS's file. Move it, and pull again.")
            if path in self.read and self._bytes(path) != self.read[path]:
                raise FlowError(f"{path} changed during the pull, so nothing was written.")
        require_own_file(self.folder, self.folder / LOCK_FILE)
        staged = lock.with_bases(report for report in reports if report.base)
        # A deleted flow keeps its line until its file has gone, or it would look new.
        write_files(self._texts | _lock_text(self.folder, staged), make_folders=True)
        for path in self._removed:
            path.unlink()
        # A file that nothing includes any longer would be taken for a new flow.
        loose = (path for path in folder_flows(self.folder) if path not in self.paths.values())
        names = [name for path in loose if (name := self._name(path)).casefold() in self._taken]
        write_lock(self.folder, lock.with_bases(reports).model_copy(update={"not_flows": names}))

    def _bytes(self, path: Path) -> bytes:
        return DiskFiles(self.folder, self.folder).read(self._name(path))

    def _name(self, path: Path) -> str:
        return path.relative_to(self.folder).as_posix()

    def _new_path(self, subject: Subject) -> Path:
        if subject.kind != "flow":
            flow = self.paths.get(subject.flow)
            return scenarios_path(flow) if flow else self.folder / subject.file_name
        # Names are compared as macOS and Windows would, where a colleague may check them out.
        for name in (f"{subject.slug}.yaml", f"{subject.slug}/flow.yaml"):
            entry = name.partition("/")[0]
            if entry.casefold() not in self._taken or (self.folder / entry).is_dir():
                self._taken.add(entry.casefold())
                return self.folder / name
        raise FlowError(f"The flow '{subject.slug}' has no free name in {self.folder}.")

    def _keep_copy(self, path: Path) -> str:
        if is_committed(path):
            return ""
        copy, number = path.with_name(f"{path.name}.orig"), 1
        while copy.exists() or copy.is_symlink():
            copy = path.with_name(f"{path.name}.{(number := number + 1)}.orig")
        self._texts[copy] = self.read[path]
        return f"Git does not have it as it was, so that is kept as {self._name(copy)}."


def write_lock(folder: Path, lock: Lock) -> None:
    require_own_file(folder, folder / LOCK_FILE)
    write_files(_lock_text(folder, lock), make_folders=True)


def _lock_text(folder: Path, lock: Lock) -> dict[Path, str | bytes]:
    return {} if read_lock(folder) == lock else {folder / LOCK_FILE: lock.text}


def require_own_file(folder: Path, path: Path) -> None:
    """Refuse a path that is, or lies behind, a symbolic link, or that is no plain file."""
    for step in [path, *path.parents][: len(path.relative_to(folder).parts)]:
        if step.is_symlink():
            raise FlowError(f"{step} is a symbolic link, and only the folder's own files change.")
    if path.exists() and not path.is_file():
        raise FlowError(f"{path} is in the way of a file. Move it.")


def _lost(subject: Subject, text: str) -> Iterator[str]:
    events: list[Any] = list(lenient_events(text))
    if any(getattr(event, "tag", None) == INCLUDE for event in events):
        yield "includes"
    if any(isinstance(event, AliasEvent) for event in events):
        yield "anchors"
    # A flow's comments are notes, which come back. The others' are stored nowhere.
    in_texts = sum(event.value.count("#") for event in events if isinstance(event, ScalarEvent))
    if subject.kind != "flow" and text.count("#") > in_texts:
        yield "comments"
