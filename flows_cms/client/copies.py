"""The last good copy of each flow, in memory and in ``cache_dir``.

Answers can arrive out of order, and from several processes. So each carries the time at which it
was asked for, and the one that was asked for last wins, be it a flow or a withdrawal.
"""

import json
import logging
import os
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from .folder import CacheFolder, SharedTime, credible, make_folder, set_time

logger = logging.getLogger("flows_cms.client")


class Selection(NamedTuple):
    """A flow at a label, as ``("order", "label", "production")``, or at a version."""

    slug: str
    by: str
    value: str
    variant: str | None = None
    """A name or an alias."""

    @property
    def name(self) -> str:
        variant = "" if self.variant is None else f", variant {self.variant!r}"
        return f"flow '{self.slug}' ({self.by} {self.value}{variant})"

    @property
    def query(self) -> dict[str, str]:
        variant = {} if self.variant is None else {"variant": self.variant}
        return {self.by: self.value, **variant, "with": "values"}

    def of(self, variant: str | None) -> "Selection":
        return self._replace(variant=variant)


class Copy(NamedTuple):
    """What the CMS sent. One with no text only says which ``variant`` an alias stands for."""

    text: str
    version: int | None = None
    etag: str | None = None
    values: Mapping[str, str] = {}
    variant: str | None = None
    aliases: Sequence[str] = ()
    rollout: str = ""
    asked: int = 0
    """When the last request that confirmed it was sent."""

    @property
    def names(self) -> list[str | None]:
        return [self.variant, *self.aliases]


class Copies:
    """Trouble with the disk is logged and never raised, since a call matters more than a cache.

    A variant has one copy, whichever of its names it was asked for by. With ``tools``, the
    fingerprint of a bot's tools, a copy is the last version which those tools can run.
    """

    def __init__(self, folder: CacheFolder) -> None:
        self._folder = folder
        self._revoked = SharedTime(folder, "revoked")
        self._withdrawn: dict[str, SharedTime] = {}
        self._holders: dict[tuple[Selection, str], _Holder] = {}

    def selections(self) -> set[Selection]:
        """The flows that this client has been asked for."""
        return {selection for selection, _tools in self._holders}

    def get(self, selection: Selection, tools: str = "") -> Copy | None:
        variant = selection.variant
        if variant is not None and (pointer := self._own(selection, "")):
            selection = selection.of(pointer.variant)
        copy = self._own(selection, tools)
        return copy if copy and copy.text and variant in copy.names else None

    def keep(self, selection: Selection, copy: Copy, tools: str = "") -> None:
        own = selection.of(copy.variant)
        if copy.aliases and not tools:
            held = self._own(own, "")
            is_new = not held or held.etag != copy.etag
            pointer = Copy("", variant=copy.variant, asked=copy.asked)
            for alias in copy.aliases:
                if is_new or alias == selection.variant:
                    self._keep(selection.of(alias), pointer, "")
        self._keep(own, copy, tools)

    def withdraw(self, selection: Selection, asked: int) -> None:
        """Stop serving one name of a variant or, with none, the whole flow, in every process."""
        self._withdrawal(selection).set(asked)
        self._drop_refused(lambda each: selection in (each, each.of(None)))

    def is_withdrawn(self, selection: Selection) -> bool:
        """Whether the CMS's last word on this name is that its variant no longer has it."""
        if selection.variant is None or self.get(selection):
            return False
        if pointer := self._own(selection, ""):
            selection = selection.of(pointer.variant)
        return bool(self._withdrawal(selection).time() or self._own(selection, ""))

    def revoke(self, asked: int) -> None:
        """Stop serving all flows, in every process."""
        self._revoked.set(asked)
        self._drop_refused(lambda each: True)

    def _own(self, selection: Selection, tools: str) -> Copy | None:
        holder = self._holder(selection, tools)
        if (copy := holder.get()) and copy.asked < self._refused_at(selection):
            holder.drop()
            return None
        return copy

    def _keep(self, selection: Selection, copy: Copy, tools: str) -> None:
        if copy.asked >= self._refused_at(selection):
            self._holder(selection, tools).keep(copy)

    def _drop_refused(self, among: Callable[[Selection], bool]) -> None:
        for selection, tools in self._holders:
            if among(selection):
                self._own(selection, tools)

    def _refused_at(self, selection: Selection) -> int:
        withdrawals = map(self._withdrawal, {selection, selection.of(None)})
        return max(each.time() for each in (self._revoked, *withdrawals))

    def _withdrawal(self, selection: Selection) -> SharedTime:
        if (name := selection.name) not in self._withdrawn:
            self._withdrawn[name] = SharedTime(self._folder, f"withdrawn {name}")
        return self._withdrawn[name]

    def _holder(self, selection: Selection, tools: str) -> "_Holder":
        if (selection, tools) not in self._holders:
            path = self._folder.path(selection.name + tools, ".flow")
            self._holders[selection, tools] = _Holder(selection.name, path)
        return self._holders[selection, tools]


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
        content = json.dumps(copy[:-1] if any(copy[3:-1]) else copy[:3]).encode()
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
