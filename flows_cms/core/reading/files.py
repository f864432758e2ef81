"""Where a flow's files come from. Each source confines ``!include`` in its own way."""

import json
import os
import posixpath
from collections.abc import Mapping
from pathlib import Path
from typing import Protocol

from ..i18n import gettext as _
from ..problems import FlowError, did_you_mean
from .limits import MAX_BYTES
from .messages import refusal


class UnreadableFileError(FlowError):
    """A file cannot be had. The message says why, but not where it was asked for."""


class FileSource(Protocol):
    def find(self, reference: str, including: str) -> str:
        """The name of the file that ``!include reference`` means in the file ``including``."""

    def read(self, name: str) -> bytes:
        """The content of a file, or enough of it to show that it is too large."""


def decode(name: str, content: bytes, advice: str = "") -> str:
    """A file's text, with its line endings as Python's text files give them.

    ``advice`` says how to save this kind of file again, if its encoding is refused.
    """
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        line = len(error.object[: error.end].splitlines())
        advice = advice or _("Save the file with the UTF-8 encoding.")
        raise refusal("encoding", (name, line), _("This is not UTF-8 text. %s") % advice) from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


class DiskFiles:
    """Files on disk below ``root``, named by their path from the flow's folder."""

    def __init__(self, folder: Path, root: Path) -> None:
        self.folder = Path(os.path.realpath(folder))
        self.root = Path(os.path.realpath(root))

    def find(self, reference: str, including: str) -> str:
        path = (self.folder / including).parent / reference
        real = Path(os.path.realpath(path))
        if not (real.is_relative_to(self.root) or real.is_relative_to(self.folder)):
            message = _(
                "'%s' is outside the flow's folder. Move it there, or name a folder that holds "
                "both with --include-root."
            )
            raise UnreadableFileError(message % reference)
        if not os.path.isfile(real):
            message = _("There is no file '%s'. Give its path from the file that includes it.")
            raise UnreadableFileError(message % reference)
        # A linked file's own includes start from the link, as they do in Pipecat.
        return os.path.relpath(Path(os.path.realpath(path.parent), path.name), self.folder)

    def read(self, name: str) -> bytes:
        try:
            with (self.folder / name).open("rb") as file:
                return file.read(MAX_BYTES + 1)
        except OSError as error:
            message = _("Cannot read '%(path)s': %(reason)s. Check the path.")
            details = {"path": self.folder / name, "reason": error.strerror}
            raise UnreadableFileError(message % details) from None


class MemoryFiles:
    """Files in memory, by their paths."""

    def __init__(self, contents: Mapping[str, bytes]) -> None:
        self.contents = contents

    def find(self, reference: str, including: str) -> str:
        path = posixpath.normpath(posixpath.join(posixpath.dirname(including), reference))
        if self._stored_as(path) not in self.contents:
            message = _("'%s' is not in the upload. Upload it together with the flow, or in a zip.")
            hint = did_you_mean(self._stored_as(path), self.contents)
            raise UnreadableFileError(message % reference + hint)
        return path

    def read(self, name: str) -> bytes:
        return self.contents[self._stored_as(name)]

    def _stored_as(self, path: str) -> str:
        return path


class LooseFiles(MemoryFiles):
    """Files from a browser, which leaves out their folders."""

    def __init__(self, contents: Mapping[str, bytes]) -> None:
        super().__init__(contents)
        self._paths: dict[str, str] = {}

    def read(self, name: str) -> bytes:
        first = self._paths.setdefault(self._stored_as(name), name)
        if first != name:
            message = _(
                "'%(one)s' and '%(other)s' cannot be told apart without their folders. "
                "Upload the flow's folder as a zip."
            )
            raise UnreadableFileError(message % {"one": first, "other": name})
        return super().read(name)

    def _stored_as(self, path: str) -> str:
        return path if path in self.contents else posixpath.basename(path)
