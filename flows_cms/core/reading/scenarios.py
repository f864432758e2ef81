"""Reads ``SLUG.scenarios.yaml``, as strictly as a flow's own file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ..i18n import gettext as _
from ..rehearsal.scenario import MAX_SCENARIOS, Scenario, collection_fault, explain
from .files import DiskFiles, UnreadableFileError, decode
from .limits import MAX_BYTES, too_large
from .messages import ProblemLog, ReadError, refusal
from .reader import parse_tree
from .tree import UNREAD, SourceMap
from .uploads import SCENARIOS_SUFFIX, open_upload


def scenarios_path(flow_file: Path) -> Path:
    return flow_file.with_name(flow_file.stem + SCENARIOS_SUFFIX)


def read_scenarios_beside(flow_file: Path) -> list[Scenario] | None:
    """None if the flow's file has no scenarios beside it."""
    path = scenarios_path(flow_file)
    return read_scenarios_file(path) if path.exists() else None


def read_scenarios_file(path: Path) -> list[Scenario]:
    try:
        content = DiskFiles(path.parent, path.parent).read(path.name)
    except UnreadableFileError as error:
        raise refusal("unreadable", (str(path), 0), str(error)) from None
    return read_scenarios(path.name, content)


def read_scenarios_among(uploaded: Mapping[str, bytes]) -> list[Scenario] | None:
    """Those that lie beside the flow in an upload. None if there are none."""
    files, flow = open_upload(uploaded)
    name = scenarios_path(Path(flow)).as_posix()
    return read_scenarios(name, files.read(name)) if name in files.contents else None


def read_scenarios(file: str, content: bytes) -> list[Scenario]:
    """Raises ``ReadError``, with each mistake at its line."""
    if len(content) > MAX_BYTES:
        raise too_large((file, 0))
    log = ProblemLog()
    scenarios = _checked(_parsed(file, decode(file, content), log), log)
    if log.problems:
        raise ReadError(log.problems)
    return scenarios


def read_mapping(field: str, text: str) -> dict[str, Any]:
    """A part of a scenario that was typed into a form as YAML. Raises ``ReadError``."""
    log = ProblemLog()
    data = _parsed(field, text, log).data
    if log.problems:
        raise ReadError(log.problems)
    if not isinstance(data, dict | None):
        raise refusal("bad_scenario", (field, 0), _("Write each entry as 'name: value'."))
    return data or {}


def _parsed(file: str, text: str, log: ProblemLog) -> SourceMap:
    try:
        return parse_tree(file, text, None, log)[0].source
    except ReadError as error:
        raise ReadError([*log.problems, *error.problems]) from None


def _checked(source: SourceMap, log: ProblemLog) -> list[Scenario]:
    match source.data:
        case {"scenarios": list(listed), **others} if not others:
            pass
        case _:
            message = _("A file of scenarios has one key at the top, 'scenarios', with a list.")
            raise refusal("not_scenarios", source.line_of(()), message)
    scenarios = []
    for index, data in enumerate(listed[: MAX_SCENARIOS + 1]):
        try:
            scenarios.append(Scenario.model_validate(data))
        except ValidationError as error:
            for detail in error.errors():
                if detail["input"] is not UNREAD:
                    place = source.line_of(("scenarios", index, *detail["loc"]))
                    log.add("bad_scenario", place, explain(detail))
    if not log.problems and (fault := collection_fault(scenarios)):
        log.add("bad_scenario", source.line_of(("scenarios", fault[0])), fault[1])
    return scenarios
