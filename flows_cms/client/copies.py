"""The last good copy of each flow, in memory and in ``cache_dir``.

Answers can arrive out of order, and from several processes. So each carries the time at which it
was asked for, and the one that was asked for last wins, be it a flow or a withdrawal.
"""

import json
import logging
import os
import tempfile
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from .folder import CacheFolder, SharedTime, credible, make_folder, set_time

logger = logging.getLogger("flows_cms.client")


class Copy(NamedTuple):
    text: str
    version: int | None = None
    etag: str | None = None
    asked: int = 0
    """When the last request that confirmed it was sent."""


class Copies:
    """Trouble with the disk is logged and never raised, since a call matters more than a cache.

    ``name`` says which flow is meant. With ``tools``, the fingerprint of a bot's tools, it is the
    last version of that flow which those tools can run.
    """

    def __init__(self, folder: CacheFolder) -> None:
        self._folder = folder
        self._revoked = SharedTime(folder, "revoked")
        self._withdrawn: dict[str, SharedTime] = {}
        self._holders: dict[tuple[str, str], _Holder] = {}

    def names(self) -> set[str]:
        """The flows that this client has been asked for."""
        return {name for name, _tools in self._holders}

    def get(self, name: str, tools: str = "") -> Copy | None:
        holder = self._holder(name, tools)
        if (copy := holder.get()) and copy.asked < self._refused_at(name):
            holder.drop()
            return None
        return copy

    def keep(self, name: str, copy: Copy, tools: str = "") -> None:
        if copy.asked >= self._refused_at(name):
            self._holder(name, tools).keep(copy)

    def withdraw(self, name: str, asked: int) -> None:
        """Stop serving one flow, in every process."""
        self._withdrawal(name).set(asked)
        self._drop_refused()

    def revoke(self, asked: int) -> None:
        """Stop serving all flows, in every process."""
        self._revoked.set(asked)
        self._drop_refused()

    def _drop_refused(self) -> None:
        for name, tools in self._holders:
            self.get(name, tools)

    def _refused_at(self, name: str) -> int:
        return max(self._revoked.time(), self._withdrawal(name).time())

    def _withdrawal(self, name: str) -> SharedTime:
        if name not in self._withdrawn:
            self._withdrawn[name] = SharedTime(self._folder, f"withdrawn {name}")
        return self._withdrawn[name]

    def _holder(self, name: str, tools: str) -> "_Holder":
        if (name, tools) not in self._holders:
            self._holders[name, tools] = _Holder(name, self._folder.path(name + tools, ".flow"))
        return self._holders[name, tools]


class _Holder:
    """One copy and its file, which has a checksum on its first line and ``asked`` as its time."""

    def __init__(self, name: str, path: Path | None) -> None:
        self._name, self._path = name, path
        self._memory: Copy | None = None
        self._last_seen: tuple[bytes, int, Copy] | None = None
        """The file's checksum, size and content, which save parsing it for each call."""

    def get(self) -> Copy | None:
        self._catch_up()
        return self._memory

    def keep(self, copy: Copy) -> None:
        saved = self._catch_up()
        if self._memory and credible(self._memory.asked) > copy.asked:
            return
        self._memory = copy
        if self._path is None or saved == copy:
            return
        try:
            if saved and saved._replace(asked=copy.asked) == copy:
                set_time(self._path, copy.asked)
            else:
                self._write(self._path, copy)
        except OSError as error:
            folder = self._path.parent
            logger.warning("A copy of %s could not be saved in %s: %s", self._name, folder, error)

    def drop(self) -> None:
        self._memory = self._last_seen = None
        try:
            if self._path:
                self._path.unlink(missing_ok=True)
        except OSError as error:
            logger.warning("The withdrawn copy of %s could not be deleted: %s", self._name, error)

    def _catch_up(self) -> Copy | None:
        """What the file holds. It replaces the copy in memory if it is the later of the two."""
        try:
            saved = self._read(self._path) if self._path else None
        except (OSError, ValueError, TypeError):
            return None
        if saved and (not self._memory or saved.asked > credible(self._memory.asked)):
            self._memory = saved
        return saved

    def _read(self, path: Path) -> Copy | None:
        with path.open("rb") as file:
            status, checksum = os.fstat(file.fileno()), file.readline().rstrip()
            if not self._last_seen or self._last_seen[:2] != (checksum, status.st_size):
                if checksum != _checksum(path, content := file.read()):
                    return None
                self._last_seen = checksum, status.st_size, Copy(*json.loads(content))
        return self._last_seen[2]._replace(asked=credible(status.st_mtime_ns))

    def _write(self, path: Path, copy: Copy) -> None:
        """Replaces the file in one step with one that only this user can read, or leaves it."""
        content = json.dumps([copy.text, copy.version, copy.etag]).encode()
        checksum = _checksum(path, content)
        make_folder(path)
        descriptor, temporary = tempfile.mkstemp(dir=path.parent, suffix=".tmp")
        try:
            with open(descriptor, "wb") as file:
                size = file.write(checksum + b"\n" + content)
            set_time(temporary, copy.asked)
            # Writing takes time, in which another process may have saved a later answer.
            if not (saved := self._catch_up()) or saved.asked <= copy.asked:
                os.replace(temporary, path)
                self._last_seen = checksum, size, copy
        finally:
            with suppress(FileNotFoundError):
                os.unlink(temporary)


def _checksum(path: Path, content: bytes) -> bytes:
    return sha256(path.name.encode() + content).hexdigest().encode()
