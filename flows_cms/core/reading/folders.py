"""Picks out the flows among the files of a folder."""

from collections.abc import Iterable
from pathlib import Path, PurePath

from ..format.values import VALUES_FILE
from ..i18n import gettext as _
from ..problems import FlowError
from .files import DiskFiles
from .uploads import FLOW_SUFFIXES, SCENARIOS_SUFFIX, holds_values, included_by


def flow_name(path: PurePath) -> str:
    """The file's name, or its folder's for a flow.yaml."""
    return (path.stem.lower() == "flow" and path.parent.name) or path.stem


def flow_files(folder: Path) -> list[Path]:
    """``folder_flows()``, of which there must be some."""
    if found := folder_flows(folder):
        return found
    message = _("%(folder)s holds no %(kinds)s files.")
    raise FlowError(message % {"folder": folder, "kinds": ", ".join(FLOW_SUFFIXES)})


def folder_flows(folder: Path) -> list[Path]:
    """The folder's flow.yaml. If it has none, its other flows and each subfolder's flow.yaml."""
    files = [file for file in _candidates(folder.glob("[!.]*")) if not is_values_file(file)]
    # Beside a flow.yaml, the other files are what it includes.
    if own := _called_flow(files):
        return own
    files += _called_flow(_candidates(folder.glob("[!.]*/*")))
    names = {file.relative_to(folder).as_posix(): file for file in files}
    read = DiskFiles(folder, folder).read
    included = included_by({name: read(name).decode(errors="replace") for name in names})
    return [file for name, file in names.items() if name not in included] or files


def values_files(folder: Path) -> list[Path]:
    """The folder's files of values, unless a flow includes them for some other purpose."""
    files = _candidates(folder.glob("[!.]*"))
    if not (found := list(filter(is_values_file, files))):
        return []
    included = included_by({file.name: _glance(file) for file in files})
    return [file for file in found if file.name not in included]


def is_values_file(file: Path) -> bool:
    return (
        file.name.endswith(VALUES_FILE)
        and file.is_file()
        and holds_values(file.name, _glance(file))
    )


def _glance(file: Path) -> str:
    return DiskFiles(file.parent, file.parent).read(file.name).decode(errors="replace")


def _candidates(paths: Iterable[Path]) -> list[Path]:
    files = (path for path in paths if path.suffix.lower() in FLOW_SUFFIXES)
    return sorted(file for file in files if not file.name.endswith(SCENARIOS_SUFFIX))


def _called_flow(files: list[Path]) -> list[Path]:
    return [file for file in files if file.stem.lower() == "flow"]
