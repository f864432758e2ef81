"""Unpacks an upload and picks out the flow among its files."""

import io
import posixpath
import re
import zipfile
import zlib
from collections.abc import Mapping

from ..format.values import VALUES_FILE
from ..i18n import gettext as _
from .files import LooseFiles, MemoryFiles, decode
from .limits import MAX_BYTES, MAX_FILES, too_large, too_many_files
from .messages import ReadError, refusal

FLOW_SUFFIXES = (".yaml", ".yml", ".json")
SCENARIOS_SUFFIX = ".scenarios.yaml"
_STARTS_FLOW = re.compile(r"""^(?:initial_node|nodes):|["']initial_node["']\s*:""", re.MULTILINE)
_ZIP_STARTS = (b"PK\x03\x04", b"PK\x05\x06")
_ZIP_ENTRY = b"PK\x01\x02"
_INCLUDED = re.compile(r"""#.*|!include\s+(?:"([^"\n]+)"|'([^'\n]+)'|([^\n#,\]}]+))""")


def is_zip(content: bytes) -> bool:
    return content.startswith(_ZIP_STARTS)


def open_upload(uploaded: Mapping[str, bytes]) -> tuple[MemoryFiles, str]:
    """The upload's files, and the name of the one that is the flow."""
    label = next(iter(uploaded)) if len(uploaded) == 1 else _("The upload")
    if len(uploaded) > MAX_FILES:
        raise too_many_files((label, 0))
    if sum(map(len, uploaded.values())) > MAX_BYTES:
        raise too_large((label, 0))
    if len(uploaded) != 1:
        return LooseFiles(uploaded), _flow_among(uploaded, label)
    if not is_zip(uploaded[label]):
        return LooseFiles(uploaded), label
    contents = _unzip(label, uploaded[label])
    return MemoryFiles(contents), _flow_among(contents, label)


def _unzip(name: str, content: bytes) -> dict[str, bytes]:
    place = (name, 0)
    # Counted before zipfile builds an object for each.
    if content.count(_ZIP_ENTRY) > MAX_FILES:
        raise too_many_files(place)
    contents: dict[str, bytes] = {}
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            entries = archive.infolist()
            if sum(max(entry.file_size, entry.compress_size) for entry in entries) > MAX_BYTES:
                raise too_large(place)
            for entry in entries:
                path = entry.filename.replace("\\", "/")
                if path.endswith("/"):
                    continue
                # zipfile unpacks the other methods without a bound, whatever size they declare.
                if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise NotImplementedError
                if (path := posixpath.normpath(path)) in contents:
                    message = _("The zip holds '%s' twice. Make it again from the flow's folder.")
                    raise refusal("bad_upload", place, message % path)
                with archive.open(entry) as file:
                    contents[path] = file.read(entry.file_size)
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError, OverflowError):
        message = _(
            "The zip is damaged, has a password or uses an unusual compression. "
            "Make it again with the standard settings."
        )
        raise refusal("bad_upload", place, message) from None
    return contents


def _flow_among(contents: Mapping[str, bytes], label: str) -> str:
    """The one YAML or JSON file that looks most like a flow and that no other includes."""
    texts = {}
    for name, content in contents.items():
        hidden = any(part.startswith((".", "__MACOSX")) for part in name.split("/"))
        if name.lower().endswith(FLOW_SUFFIXES) and not (hidden or name.endswith(SCENARIOS_SUFFIX)):
            try:
                texts[name] = decode(name, content)
            except ReadError:
                texts[name] = content.decode("latin-1")  # Refused only if it is needed.
    if not texts:
        message = _("There is no flow here. Add its .yaml, .yml or .json file.")
        raise refusal("bad_upload", (label, 0), message)

    included = included_by(texts)
    if not any("/" in name for name in contents):
        included = set(map(posixpath.basename, included))

    texts = {n: text for n, text in texts.items() if not holds_values(n, text)} or texts
    flows = [name for name, text in texts.items() if "initial_node" in text] or list(texts)
    flows = [name for name in flows if name not in included] or flows
    if len(flows) > 1:
        message = _("More than one file could be the flow: %s. Upload one flow at a time.")
        raise refusal("bad_upload", (label, 0), message % ", ".join(sorted(flows)))
    return flows[0]


def holds_values(name: str, text: str) -> bool:
    """Whether it is a ``values.yaml`` or a ``BOT.values.yaml``, and not a flow of that name."""
    is_named = f".{posixpath.basename(name)}".endswith(f".{VALUES_FILE}")
    return is_named and not _STARTS_FLOW.search(text)


def included_by(texts: Mapping[str, str]) -> set[str]:
    """The paths that any of these files include, going by a glance at their text."""
    return {
        posixpath.normpath(posixpath.join(posixpath.dirname(name), "".join(groups).strip()))
        for name, text in texts.items()
        for groups in _INCLUDED.findall(text)
    }
