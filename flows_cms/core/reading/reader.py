"""Reads a flow from a file on disk, an upload or pasted text."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from .. import problems
from ..config import FlowConfig
from ..format.parts import Notes
from ..format.storable import value_fault
from ..i18n import gettext as _
from .checks import FlawedFlowError, checked
from .comments import CommentLines
from .files import DiskFiles, FileSource, UnreadableFileError, decode
from .folders import flow_name
from .json_text import feed_json
from .kinds import check_fence
from .limits import MAX_BYTES, check_at_a_glance, too_large
from .messages import ProblemLog, ReadError, line_name, refusal
from .tree import SourceMap, TreeBuilder
from .uploads import is_zip, open_upload
from .yaml_errors import SlipMended
from .yaml_text import YamlFeed

# Each mended slip costs another pass, so a large file gets fewer of them.
_MAX_BYTES_REREAD = 2_000_000
_LOOKS_LIKE_JSON = re.compile(r'\s*(?:\[\s*)?\{\s*"')


@dataclass(frozen=True, slots=True, kw_only=True)
class Reading:
    """A flow that can be stored unchanged, with its comments and what the import should say."""

    config: FlowConfig
    notes: Notes
    remarks: tuple[str, ...]
    name: str
    _source: SourceMap = field(repr=False, compare=False)

    def locate(self, path: problems.Path) -> str:
        """Where a problem's ``path`` is written, as "flow.yaml, line 12"."""
        return line_name(self._source.line_of(path))


def read_file(
    path: str | Path, *, root: str | Path | None = None, half_built: bool = False
) -> Reading:
    """Read a flow whose includes lie in its own folder, or else below ``root``.

    A ``half_built`` flow may fail stage one, as a draft may.
    """
    path = Path(path)
    files = DiskFiles(path.parent, Path(root or path.parent))
    try:
        content = files.read(path.name)
    except UnreadableFileError as error:
        raise refusal("unreadable", (str(path), 0), str(error)) from None
    if is_zip(content):
        return read_upload({path.name: content})
    return _read(path.name, content, files, flow_name(PurePath(os.path.abspath(path))), half_built)


def read_upload(files: Mapping[str, bytes]) -> Reading:
    """Read one file, a flow together with the files it includes, or a zip of them."""
    archive, flow = open_upload(files)
    folder = "" if flow in files else PurePath(next(iter(files))).stem
    return _read(flow, archive.read(flow), archive, flow_name(PurePath(folder, flow)))


def read_text(text: str, *, half_built: bool = False) -> Reading:
    """Read pasted YAML or JSON."""
    label = _("Pasted text")
    try:
        content = text.encode()
    except UnicodeEncodeError as error:
        place = (label, text.count("\n", 0, error.start) + 1)
        raise refusal("unstorable", place, str(value_fault(text[error.start]))) from None
    return _read(label, content, None, "", half_built)


def _read(
    file: str, content: bytes, files: FileSource | None, name: str, half_built: bool = False
) -> Reading:
    if len(content) > MAX_BYTES:
        raise too_large((file, 0))
    log = ProblemLog()
    try:
        tree, comments = parse_tree(file, decode(file, content), files, log)
        flow = checked(tree.source, log, half_built=half_built)
    except ReadError as error:
        raise ReadError([*log.problems, *error.problems]) from None
    if log.problems:
        raise FlawedFlowError(log.problems, name, flow)
    notes = {owner: "\n".join(lines) for owner, lines in comments.items()}
    return Reading(
        config=flow.config,
        notes=Notes(
            flow=notes.get(None, ""),
            nodes={key: notes[key] for key, _node in flow.config.all_nodes() if notes.get(key)},
        ),
        remarks=tuple(tree.remarks),
        name=name,
        _source=tree.source,
    )


def parse_tree(
    file: str,
    text: str,
    files: FileSource | None,
    log: ProblemLog,
    builder: type[TreeBuilder] = TreeBuilder,
) -> tuple[TreeBuilder, CommentLines]:
    """The data of any YAML or JSON text, with the line of each key. Problems go in ``log``."""
    check_fence(file, text)
    check_at_a_glance(file, text)
    mended: dict[str, str] = {}
    reread = 0
    while reread <= _MAX_BYTES_REREAD:
        tree = builder(file, log)
        tree.grow(len(text.encode()), (file, 0))
        if _is_json(file, text):
            feed_json(tree, file, text)
            return tree, {}
        feed = YamlFeed(tree, files, mended)
        try:
            feed.feed(file, text)
        except SlipMended as slip:
            mended[slip.file] = slip.text
            reread += tree.size
        else:
            return tree, feed.comments
    raise ReadError([])


def _is_json(file: str, text: str) -> bool:
    suffix = PurePath(file).suffix.lower()
    if suffix == ".json":
        return bool(text.strip())
    return suffix not in (".yaml", ".yml") and bool(_LOOKS_LIKE_JSON.match(text))
