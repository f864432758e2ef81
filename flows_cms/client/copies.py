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
        """How each file looked when it was last known to hold the copy in memory."""

    def get(self, name: str) -> Copy | None:
        if name not in self._memory and (path := self._path(name)):
            with suppress(OSError, ValueError, TypeError), path.open("rb") as file:
                checksum, _, content = file.read().partition(b"\n")
                if checksum == _checksum(path, content):
                    self._memory[name] = Copy(*json.loads(content))
                    self._stamps[name] = _stamp(os.fstat(file.fileno()))
        return self._memory.get(name)

    def keep(self, name: str, copy: Copy) -> None:
        unchanged = self._memory.get(name) == copy
        self._memory[name] = copy
        if not (path := self._path(name)):
            return
        # Another process may have left a version there that has since been rolled back.
        with suppress(OSError):
            if unchanged and self._stamps.get(name) == _stamp(path.stat()):
                return
        try:
            self._stamps[name] = _write(path, json.dumps(copy).encode())
        except OSError as error:
            logger.warning("A copy of %s could not be saved in %s: %s", name, self._folder, error)
            # Whatever is there is older, and must not come back in an outage.
            self._stamps.pop(name, None)
            with suppress(OSError):
                path.unlink()

    def drop(self, name: str) -> None:
        self._memory.pop(name, None)
        self._stamps.pop(name, None)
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
