"""Which base a file has, and the new ones that a pull or a push leaves."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from functools import cached_property
from typing import Any

from django.db.models import Max
from django.utils import timezone

from ..core.sync.contents import Content
from ..core.sync.exchange import Checkout
from ..core.sync.lock import Lock
from ..core.sync.subjects import Subject
from ..models import FileBase


def is_own(lock: Lock) -> bool:
    """False for a lock that was written for another database."""
    return not lock.bases or FileBase.objects.filter(token__in=lock.bases.values()).exists()


class Bases:
    """The bases of one folder, starting from the ``tokens`` in its lock."""

    def __init__(self, bot: str, tokens: Iterable[str], checkout: Checkout | None) -> None:
        self._bot, self._checkout = bot, checkout
        self._commits = set(checkout.commits if checkout else ())
        self._rows = FileBase.objects.filter(bot=bot)
        self._named = {row.token: row for row in self._rows.filter(token__in=list(tokens))}
        self._new: list[FileBase] = []
        self._confirmed: list[int] = []

    def named(self, subject: Subject, token: str | None) -> FileBase | None:
        row = self._named.get(token or "")
        return row if row and row.name == str(subject) else None

    def of_file(
        self, subject: Subject, token: str | None, content: Content[Any] | None
    ) -> FileBase | None:
        """The lock's base, moved on by the pushes of this folder that the lock has missed.

        It misses one whose answer was lost, or whose lock was never committed. Such a push is
        known by having this very content, or by coming from an ancestor of the present commit.
        """
        base = self.named(subject, token)
        own = {base.token} if base else set()
        # It takes in pushes from commits too old to be listed, which lead on to later ones.
        descended = {base.token if base else ""}
        for row in self._pushes[str(subject)]:
            if row.follows in descended:
                descended.add(row.token)
                is_repeat = row.follows in own and content and row.digest == content.digest
                if is_repeat or self._is_ancestor(row):
                    own.add(row.token)
                    base = row
        return base

    @cached_property
    def _pushes(self) -> dict[str, list[FileBase]]:
        """Each file's, the oldest first."""
        found = defaultdict(list)
        for row in self._rows.exclude(follows="", commit="").defer("text"):
            found[row.name].append(row)
        return found

    def _is_ancestor(self, row: FileBase) -> bool:
        here = self._checkout
        return bool(here and row.commit in self._commits and row.folder == here.folder)

    @cached_property
    def _latest(self) -> dict[str, FileBase]:
        ids = self._rows.order_by().values("name").annotate(last=Max("pk")).values("last")
        whole = self._rows.filter(pk__in=ids).exclude(text="")
        return {row.name: row for row in whole.defer("text")}

    def pulled(self, subject: Subject, content: Content[Any]) -> FileBase:
        """Pulls of one state share a base, so that two branches write the same line."""
        latest = self._latest.get(str(subject))
        if latest and latest.digest == content.digest:
            self._confirmed.append(latest.pk)
            return latest
        return self._add(subject, content, timezone.now())

    def pushed(
        self, subject: Subject, content: Content[Any], base: FileBase | None, *, behind: bool
    ) -> FileBase:
        """The file as it was sent, which is ``behind`` if the CMS has changes that it lacks."""
        row = self._add(subject, content, base.caught_up_at if base and behind else timezone.now())
        row.follows = base.token if base else ""
        self._stamp(row)
        return row

    def pushed_again(self, base: FileBase) -> None:
        """The same content, perhaps from another commit, as after a branch was squashed."""
        if base.token not in self._named and not self._is_ancestor(base) and self._stamp(base):
            base.save(update_fields=["commit", "folder"])

    def _stamp(self, row: FileBase) -> bool:
        if not (self._checkout and self._checkout.clean):
            return False
        row.commit, row.folder = self._checkout.commits[0], self._checkout.folder
        return True

    def _add(self, subject: Subject, content: Content[Any], caught_up_at: datetime) -> FileBase:
        row = FileBase(bot=self._bot, name=str(subject), caught_up_at=caught_up_at)
        row.text, row.digest = content.text, content.digest
        self._new.append(row)
        return row

    def save(self) -> None:
        FileBase.objects.bulk_create(self._new, 100)
        self._rows.filter(pk__in=self._confirmed).update(caught_up_at=timezone.now())
        if self._new:
            self._rows.prune()
