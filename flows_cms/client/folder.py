"""``cache_dir``: what the processes of one bot tell each other through files.

Times are ``time.time_ns()`` values, stored as a file's modification time.
"""

import os
import time
from contextlib import ExitStack, suppress
from hashlib import sha256
from pathlib import Path


class CacheFolder:
    """Names the files of one ``owner``, apart from those of clients with another URL or key."""

    def __init__(self, folder: Path | None, owner: str) -> None:
        self._folder = folder
        self._owner = _digest(owner)

    def path(self, name: str, suffix: str) -> Path | None:
        """None if the client has no ``cache_dir``."""
        if self._folder is None:
            return None
        return self._folder / (_digest(f"{self._owner} {name}")[:40] + suffix)


class SharedTime:
    """When something last happened, in this process or another. It works without the disk too."""

    def __init__(self, folder: CacheFolder, name: str) -> None:
        self._path = folder.path(name, ".time")
        self._time = 0

    def time(self) -> int:
        """0 for never."""
        shared = 0
        if self._path:
            with suppress(OSError):
                shared = self._path.stat().st_mtime_ns
        return max(credible(self._time), credible(shared))

    def age(self) -> float:
        """In seconds."""
        return (time.time_ns() - self.time()) / 1e9

    def set(self, moment: int) -> None:
        """Move it forward to ``moment``."""
        if moment > self.time():
            self._time = moment
            if self._path:
                with suppress(OSError):
                    make_folder(self._path)
                    self._path.touch(mode=0o600)
                    set_time(self._path, moment)

    def claim(self, every: float) -> bool:
        """Set it to now if it is ``every`` seconds old. Of the processes that try, one succeeds."""
        seen = self.time()
        if time.time_ns() - seen < every * 1e9:
            return False
        with ExitStack() as held:
            if self._path:
                # Named after the time, so that one left by a crash stops mattering when that moves.
                lock = self._path.with_suffix(f".{seen}.lock")
                try:
                    lock.touch(mode=0o600, exist_ok=False)
                    held.callback(lock.unlink, missing_ok=True)
                except FileExistsError:
                    return False
                except OSError:
                    pass  # Without the disk, each process has only itself to agree with.
            if first := self.time() == seen:
                self.set(time.time_ns())
            return first


def credible(moment: int) -> int:
    """0 for a time in the future, which a clock that was put back must not leave in force."""
    return moment if moment <= time.time_ns() else 0


def make_folder(file: Path) -> None:
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)


def set_time(file: Path | str, moment: int) -> None:
    os.utime(file, ns=(moment, moment))


def _digest(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()
