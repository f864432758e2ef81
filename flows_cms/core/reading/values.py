"""Reads ``values.yaml``, in which everything is text: ``007``, ``+44113`` and ``no`` too."""

from collections.abc import Iterator
from pathlib import Path as DiskPath
from typing import Any

from ..format.values import NO_VALUES, VALUES_FILE, ValueSet
from ..i18n import gettext as _
from ..problems import Path, ProblemsError, did_you_mean
from .files import DiskFiles, FileSource, UnreadableFileError, decode
from .folders import values_files
from .limits import MAX_BYTES, too_large
from .messages import FileLine, ProblemLog, ReadError, refusal
from .reader import parse_tree
from .tree import MERGE, UNREAD, TreeBuilder

Faults = Iterator[tuple[Path, str]]


class _TextTree(TreeBuilder):
    def open(self, container: dict[str, Any] | list[Any], place: FileLine) -> None:
        # The limit on the entries of one node is here the limit on those of one variant.
        self._switch_to(None)
        super().open(container, place)

    def scalar(self, value: object, written: str, place: FileLine) -> None:
        kept = value is MERGE or isinstance(value, str) or (value is None and not self.awaits_key)
        super().scalar(value if kept else written, written, place)


def values_beside(flow: DiskPath, *, root: str | DiskPath | None = None) -> ValueSet:
    """Those of the ``values.yaml`` in a flow file's folder, if there is one."""
    file = flow.with_name(VALUES_FILE)
    is_there = file.exists() and file in values_files(file.parent)
    return read_values_file(file, root=root) if is_there else NO_VALUES


def read_values_file(path: DiskPath, *, root: str | DiskPath | None = None) -> ValueSet:
    """Read a file whose includes lie in its own folder, or else below ``root``."""
    files = DiskFiles(path.parent, DiskPath(root or path.parent))
    try:
        return read_values(path.name, files.read(path.name), files)
    except UnreadableFileError as error:
        raise refusal("unreadable", (str(path), 0), str(error)) from None


def read_values(file: str, content: bytes, files: FileSource | None = None) -> ValueSet:
    """Raises ``ReadError``, which names each line. ``files`` are those that it may include."""
    if len(content) > MAX_BYTES:
        raise too_large((file, 0))
    log = ProblemLog()
    try:
        source = parse_tree(file, decode(file, content), files, log, _TextTree)[0].source
    except ReadError as error:
        raise ReadError([*log.problems, *error.problems]) from None
    for path, message in _misshapen(source.data):
        log.add("invalid_values", source.line_of(path), message)
    if not log.problems:
        try:
            return _as_set(source.data).checked()
        except ProblemsError as error:
            for problem in error.problems:
                log.add_problem(source.line_of(problem.path), problem)
    raise ReadError(log.problems)


def _as_set(data: dict[str, Any]) -> ValueSet:
    """Whatever is left blank in the file is empty."""

    def texts(owner: dict[str, Any]) -> dict[str, str]:
        return {name: text or "" for name, text in (owner.get("values") or {}).items()}

    variants = {
        name: {"aliases": (each or {}).get("aliases") or (), "values": texts(each or {})}
        for name, each in (data.get("variants") or {}).items()
    }
    required = dict.fromkeys(data.get("required") or ())
    return ValueSet.from_data({"values": texts(data), "required": required, "variants": variants})


def _misshapen(data: object) -> Faults:
    if not isinstance(data, dict):
        yield (), _("A file of values starts with 'values:', followed by each name and its text.")
        return
    yield from _section(data, (), ("values", "required", "variants"))
    variants = data.get("variants")
    for name, variant in variants.items() if isinstance(variants, dict) else ():
        if isinstance(variant, dict):
            yield from _section(variant, ("variants", name), ("aliases", "values"))
        elif variant not in (None, UNREAD):
            yield ("variants", name), _("Under a variant, write 'aliases:' and 'values:'.")


def _section(section: dict[str, Any], path: Path, known: tuple[str, ...]) -> Faults:
    for key, part in section.items():
        inner = (*path, key)
        if key not in known:
            message = _("'%(key)s' has no meaning here. Use: %(known)s.")
            names = {"key": key, "known": ", ".join(known)}
            yield inner, message % names + did_you_mean(key, known)
        elif part in (None, UNREAD):
            continue
        elif key in ("required", "aliases"):
            if not (isinstance(part, list) and all(isinstance(each, str) for each in part)):
                yield inner, _("'%s' must be a list of names, as [one, two].") % key
        elif not isinstance(part, dict):
            yield inner, _("'%s' must be followed by lines of 'name: ...'.") % key
        elif key == "values":
            for name, text in part.items():
                if isinstance(text, dict | list):
                    yield (*inner, name), _("The value '%s' must be text. Put it in quotes.") % name
