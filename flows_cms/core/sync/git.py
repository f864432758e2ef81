"""What git knows about a folder. Outside a repository, or without git, that is nothing."""

import subprocess
from pathlib import Path

from .exchange import MAX_ANCESTORS, Checkout
from .lock import LOCK_FILE


def checkout_of(folder: Path, include_root: Path | None = None) -> Checkout | None:
    commits = _git(folder, "rev-list", f"--max-count={MAX_ANCESTORS}", "HEAD", "--")
    if not commits:
        return None
    clean = _is_committed(folder, ".", f":!{LOCK_FILE}", ":!*.orig", ":(exclude,glob)**/.*")
    if include_root:
        clean &= _git(include_root, "status", "--porcelain", "--", ".", f":!*{LOCK_FILE}") == ""
    place = _git(folder, "rev-parse", "--show-prefix") or ""
    return Checkout(commits=commits.split(), folder=place, clean=clean)


def is_committed(file: Path) -> bool:
    """Whether git could give the file back exactly as it is."""
    return _is_committed(file.parent, f":(literal){file.name}")


def _is_committed(folder: Path, *paths: str) -> bool:
    listed = _git(folder, "status", "--porcelain", "--ignored", "-uall", "--", *paths)
    return listed == ""


def _git(folder: Path, *arguments: str) -> str | None:
    command = ["git", "--no-optional-locks", *arguments]
    try:
        ran = subprocess.run(command, cwd=folder, capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return None
    return ran.stdout.decode(errors="replace").strip()
