"""Finding and reading the files of a folder."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .. import problems
from ..format.values import VALUES_FILE
from ..problems import FlowError
from ..reading import read_file
from ..reading.folders import flow_name, folder_flows, values_files
from ..reading.scenarios import read_scenarios_file, scenarios_path
from ..reading.uploads import FLOW_SUFFIXES, SCENARIOS_SUFFIX
from ..reading.values import read_values_file
from .contents import Content, FlowContent, ScenariosContent, ValuesContent
from .lock import Lock
from .subjects import SLUG, VALUES, Subject


@dataclass(frozen=True, kw_only=True)
class LocalFile:
    path: Path
    content: Content[Any]
    locate: Callable[[problems.Path], str]
    """From a path into the content to its file and line."""

    remarks: Sequence[str] = ()
    name: str = ""
    """What a flow is called, going by its file."""

    @property
    def has_notes(self) -> bool:
        return self.path.suffix.lower() != ".json"


def read_local(subject: Subject, path: Path, root: Path | None, *, half_built: bool) -> LocalFile:
    """Raises ``ReadError``. A ``half_built`` flow, which a pull can bring, may fail stage one."""
    content: Content[Any]
    if subject.kind == "flow":
        reading = read_file(path, root=root, half_built=half_built)
        content = FlowContent.of(reading)
        return LocalFile(
            path=path,
            content=content,
            locate=reading.locate,
            remarks=reading.remarks,
            name=reading.name,
        )
    if subject.kind == "values":
        content = ValuesContent(read_values_file(path, root=root))
    else:
        content = ScenariosContent(read_scenarios_file(path))
    return LocalFile(path=path, content=content, locate=lambda _path: path.name)


def find_files(folder: Path, lock: Lock | None) -> dict[Subject, Path]:
    found: dict[Subject, Path] = {}

    def add(subject: Subject, path: Path) -> None:
        if subject != VALUES and not SLUG.fullmatch(subject.slug):
            raise FlowError(f"Rename {path}: a slug has up to 100 letters, digits, - and _.")
        if found.setdefault(subject, path) != path:
            raise FlowError(f"{found[subject]} and {path} are both '{subject.slug}'. Remove one.")

    for path in tracked_flows(folder, lock):
        if path.parent == folder and path.stem.lower() == "flow":
            raise FlowError(f"{path} makes {folder} one flow. Name the folder that holds that one.")
        add(Subject("flow", flow_name(path)), path)
        if (beside := scenarios_path(path)).exists():
            add(Subject("scenarios", flow_name(path)), beside)
    for path in sorted(folder.glob(f"[!.]*{SCENARIOS_SUFFIX}")):
        add(Subject("scenarios", path.name.removesuffix(SCENARIOS_SUFFIX)), path)
    for path in values_files(folder):
        if path.name != VALUES_FILE:
            raise FlowError(f"A folder holds one bot. Rename {path} to {VALUES_FILE}, or move it.")
        add(VALUES, path)
    return found


def tracked_flows(folder: Path, lock: Lock | None) -> list[Path]:
    """The folder's flows. The lock knows of some that look like includes, and the reverse."""
    paths = folder_flows(folder)
    if lock is None:
        return paths
    paths = [path for path in paths if path.relative_to(folder).as_posix() not in lock.not_flows]
    locked = {each.slug for each in lock.subjects if each.kind == "flow"} - {"values"}
    missing = sorted(locked - set(map(flow_name, paths)))
    others = (folder / f"{slug}{suffix}" for slug in missing for suffix in FLOW_SUFFIXES)
    return paths + [path for path in others if path.is_file()]
