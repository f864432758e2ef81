"""The last good copy of each flow, in memory and, if asked, on disk."""

import json
import logging
import os
import tempfile
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

logger = logging.getLogger("flows_cms.client")


class Copy(NamedTuple):
    text: str
    version: int | None
    etag: str | None


class Copies:
    """Trouble with the disk is logged and never raised, since a call matters more than a cache.

    ``owner`` keeps apart the files of clients that may not read each other's flows.
    """

    def __init__(self, folder: Path | None, owner: str) -> None:
        self._folder = folder
        self._owner = sha256(owner.encode(errors="replace")).hexdigest()
        self._memory: dict[str, Copy] = {}
        self._stamps: dict[str, tuple[int, ...]] = {}
        """How each file looked when this client last read or wrote it."""

        self._saved: set[str] = set()
        """The names whose file, as last seen, holds the copy that is in memory."""

    def get(self, name: str) -> Copy | None:
        """The copy in memory, unless another process has saved one since."""
        if path := self._path(name):
            try:
                self._read_if_changed(name, path)
            except (OSError, ValueError, TypeError):
                self._saved.discard(name)
        return self._memory.get(name)

    def _read_if_changed(self, name: str, path: Path) -> None:
        with path.open("rb") as file:
            stamp = _stamp(os.fstat(file.fileno()))
            if stamp != self._stamps.get(name):
                self._stamps[name] = stamp
                checksum, _, content = file.read().partition(b"\n")
                if checksum != _checksum(path, content):
                    raise ValueError("damaged")
                self._memory[name] = Copy(*json.loads(content))
                self._saved.add(name)

    def keep(self, name: str, copy: Copy) -> None:
        unchanged = self.get(name) == copy and name in self._saved
        self._memory[name] = copy
        if unchanged or not (path := self._path(name)):
            return
        try:
            self._stamps[name] = _write(path, json.dumps(copy).encode())
            self._saved.add(name)
        except OSError as error:
            logger.warning("A copy of %s could not be saved in %s: %s", name, self._folder, error)
            # Whatever is there is older, and must not come back in an outage.
            self._saved.discard(name)
            with suppress(OSError):
                path.unlink()

    def drop(self, name: str) -> None:
        self._memory.pop(name, None)
        if path := self._path(name):
            try:
                path.unlink(missing_ok=True)
            except OSError as error:
                logger.warning("The withdrawn copy of %s could not be deleted: %s", name, error)

    def _path(self, name: str) -> Path | None:
        if self._folder is None:
            return None
        digest = sha256(f"{self._owner} {name}".encode(errors="replace")).hexdigest()
        return self._folder / f"{digest[:40]}.flow"


def _checksum(path: Path, content: bytes) -> bytes:
    return sha256(path.name.encode() + content).hexdigest().encode()


def _stamp(status: os.stat_result) -> tuple[int, ...]:
    return status.st_ino, status.st_mtime_ns, status.st_size


def _write(path: Path, content: bytes) -> tuple[int, ...]:
    """Replaces a file in one step with one that only this user can read."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor, temporary = tempfile.mkstemp(dir=path.parent, suffix=".tmp")
    try:
        with open(descriptor, "wb") as file:
            file.write(_checksum(path, content) + b"\n" + content)
        stamp = _stamp(os.stat(temporary))
        os.replace(temporary, path)
    except OSError:
        os.unlink(temporary)
        raise
    return stamp
