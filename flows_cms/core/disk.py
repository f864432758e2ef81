"""Writes a set of files so that a failure, such as a full disk, leaves the earlier ones whole."""

import os
import secrets
import shutil
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from .problems import FlowError


def write_files(texts: Mapping[Path, str | bytes], *, make_folders: bool) -> None:
    """Write every text beside its file as UTF-8, and only then move them all into place."""
    with ExitStack() as undo:
        moves = {}
        for path, text in texts.items():
            content = text.encode() if isinstance(text, str) else text
            try:
                if make_folders:
                    _make_folder(path.parent, undo)
                if path.exists() and not path.is_file():
                    # A pipe or a device, such as /dev/stdout, must not be replaced.
                    path.write_bytes(content)
                else:
                    target = Path(os.path.realpath(path))
                    moves[_write_beside(target, content, undo)] = target
            except OSError as error:
                message = f"Could not write '{path}': {error.strerror}. No file was changed."
                raise FlowError(message) from error
        for written, target in moves.items():
            written.replace(target)
        undo.pop_all()


def _make_folder(folder: Path, undo: ExitStack) -> None:
    if not folder.is_dir():
        _make_folder(folder.parent, undo)
        folder.mkdir()
        undo.callback(folder.rmdir)


def _write_beside(target: Path, content: bytes, undo: ExitStack) -> Path:
    # Hidden, so that an import skips one that a killed process left behind.
    written = target.with_name(f".{secrets.token_hex(8)}.tmp")
    with written.open("xb") as file:
        undo.callback(written.unlink, missing_ok=True)
        if target.exists():
            shutil.copymode(target, written)
        file.write(content)
        file.flush()
        # Some file systems only report a full disk here.
        os.fsync(file.fileno())
    return written
