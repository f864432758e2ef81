"""Each file beside its base and the CMS's content, and what the three come to when merged."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from ..access import Actor
from ..core.changes.renaming import Renames
from ..core.problems import FlowError
from ..core.sync.contents import CONTENTS, Content, Delta
from ..core.sync.exchange import Checkout, FieldDifference, FileReport, Side, Update
from ..core.sync.subjects import Subject
from ..models import FileBase
from .bases import Bases
from .stored import Stored

AnyContent = Content[Any]


class ForeignLock(FlowError):
    """The lock was not written for this bot, or not by this CMS."""


@dataclass(frozen=True)
class Filed:
    """A file. It has no ``content`` if only the lock remembers it."""

    content: AnyContent | None = None
    base: str | None = None
    has_notes: bool = True


@dataclass(frozen=True, kw_only=True)
class Filing:
    """All that a folder brings."""

    bot: str | None
    files: Mapping[Subject, Filed]
    has_lock: bool = False
    checkout: Checkout | None = None
    prefer: Side | None = None
    overwrites: bool = False
    """Whether the files replace the drafts, with no merge and no base, as in a plain import."""

    replaces: bool = True
    """Whether anything that exists may change."""


@dataclass(kw_only=True)
class Comparison:
    """Ours is the file, theirs the CMS, and ``was`` the base. Each is None where there is none."""

    subject: Subject
    has_notes: bool
    is_stored: bool
    base: FileBase | None
    was: AnyContent | None
    ours: AnyContent | None
    theirs: AnyContent | None
    merged: AnyContent | None = None
    conflicts: list[Delta] = field(default_factory=list)
    our_renames: Renames = field(default_factory=dict)
    their_renames: Renames = field(default_factory=dict)

    @property
    def goes_out(self) -> bool:
        return not _alike(self.merged, self.theirs)

    @property
    def comes_in(self) -> bool:
        return not _alike(self.merged, self.ours)


class Comparer:
    """Holds for as long as the flows of ``stored`` stay locked."""

    def __init__(self, actor: Actor, filing: Filing, stored: Stored) -> None:
        self.actor, self.filing, self.stored = actor, filing, stored
        tokens = [filed.base for filed in filing.files.values() if filed.base]
        self.bases = Bases(stored.bot, tokens, filing.checkout)
        locked = [(subject, filed.base) for subject, filed in filing.files.items() if filed.base]
        if unknown := [str(each) for each, token in locked if not self.bases.named(each, token)]:
            raise ForeignLock(_UNKNOWN % (", ".join(unknown[:3]) + ", ..." * (len(unknown) > 3)))

    def compare(
        self, subjects: Iterable[Subject], deleting: Collection[str] = ()
    ) -> dict[Subject, Comparison]:
        found: dict[Subject, Comparison] = {}
        for subject in sorted(set(subjects), key=lambda subject: subject.rank):
            each = self._sides(subject)
            if each.theirs is None and subject.kind == "scenarios":
                flow = found.get(subject.flow)
                if flow and flow.merged:
                    # The push makes the flow, so nothing of its scenarios was deleted.
                    each.base, each.was, each.theirs = None, None, _empty(subject)
            if subject.slug in deleting:
                self._delete(each)
            else:
                self._merge(each)
            found[subject] = each
        return found

    def _sides(self, subject: Subject) -> Comparison:
        filed = self.filing.files.get(subject, Filed())
        base = None
        if self.filing.has_lock:
            base = self.bases.of_file(subject, filed.base, filed.content)
        theirs = self.stored.contents.get(subject)
        was = _content_of(base, subject, filed.content, theirs) if base else None
        if not (filed.has_notes or self.filing.overwrites):
            was, theirs = (side and side.without_notes() for side in (was, theirs))
        return Comparison(
            subject=subject,
            has_notes=filed.has_notes,
            is_stored=theirs is not None,
            base=base,
            was=was,
            ours=filed.content,
            theirs=theirs,
        )

    def _merge(self, each: Comparison) -> None:
        was, ours, theirs = each.was, each.ours, each.theirs
        if ours is None:
            each.merged = theirs
        elif self.filing.overwrites:
            each.merged = ours.replacing(theirs) if theirs else ours
        elif ours.matches(theirs) or (each.base is None and theirs is None):
            each.merged = ours
        elif ours.matches(was):
            each.merged = theirs
            each.our_renames = self._renames(each) if theirs else {}
        elif theirs is None:
            self._clash(each, [Delta(None, _GONE, None, ours.text)])
        elif theirs.matches(was):
            each.merged = ours
        elif was := was if each.base else _assumed_base(each.subject, ours, theirs):
            self._join(each, was, ours, theirs)
        else:
            deltas, why = theirs.deltas(ours, {}), _PRUNED if each.base else _NO_BASE
            self._clash(each, [d._replace(place=f"{d.place} ({why})") for d in deltas])

    def _join(
        self, each: Comparison, was: AnyContent, ours: AnyContent, theirs: AnyContent
    ) -> None:
        renames = self._renames(each)
        if self.filing.prefer == "cms":
            joined = was.join(theirs, ours, renames, {})
            each.merged, _conflicts, each.their_renames, each.our_renames = joined
        else:
            joined = was.join(ours, theirs, {}, renames)
            each.merged, conflicts, each.our_renames, each.their_renames = joined
            each.conflicts = [] if self.filing.prefer else conflicts

    def _delete(self, each: Comparison) -> None:
        theirs = each.theirs
        if theirs is None or theirs.matches(each.was) or theirs.matches(_empty(each.subject)):
            return
        self._clash(each, [Delta(None, _UNSEEN, theirs.text, None)])

    def _clash(self, each: Comparison, conflicts: list[Delta]) -> None:
        each.merged = each.theirs if self.filing.prefer == "cms" else each.ours
        each.conflicts = [] if self.filing.prefer else conflicts

    def _renames(self, each: Comparison) -> Renames:
        return self.stored.renames(each.subject, each.base.caught_up_at if each.base else None)

    def report(self, each: Comparison) -> FileReport:
        """Call it before anything is written, since it reads the history."""
        report = FileReport(name=str(each.subject), base=each.base.token if each.base else None)
        if not (each.conflicts or each.goes_out or each.comes_in):
            return report
        names = self.stored.authors(each.subject, self._since(each)) if each.is_stored else {}

        def told(deltas: Iterable[Delta], renames: Renames) -> list[FieldDifference]:
            former: dict[Any, Any] = {new: old for old, new in renames.items()}
            return [
                FieldDifference(
                    place=place, old=old, new=new, authors=names.get(former.get(part, part), [])
                )
                for part, place, old, new in deltas
            ]

        def update(old: AnyContent | None, renames: Renames) -> Update:
            if each.merged is None:
                return Update(effect="deleted")
            if old is None or (old is each.theirs and old.matches(_empty(each.subject))):
                return Update(effect="created")
            deltas = old.deltas(each.merged, renames)
            return Update(effect="changed", differences=told(deltas, each.their_renames))

        if each.conflicts:
            report.conflicts = told(each.conflicts, {})
            return report
        if each.goes_out:
            report.outgoing = update(each.theirs, each.their_renames)
        if each.comes_in and (each.ours or not _alike(each.merged, _empty(each.subject))):
            report.incoming = update(each.ours, each.our_renames)
        return report

    def _since(self, each: Comparison) -> datetime | None:
        if self.filing.overwrites:
            return self.stored.last_replaced(each.subject, self.actor.name)
        return each.base.caught_up_at if each.base else None


_UNKNOWN = (
    "This CMS does not know the base in flows.lock for %s. The lock is another CMS's, or was "
    "edited, or the database was restored. Check the URL, or delete those lines: whatever differs "
    "is then a conflict."
)
_GONE = "the file has changed, but the flow was deleted or given another slug in the CMS"
_UNSEEN = "it has changes in the CMS that were never pulled, which deleting it would lose"
_NO_BASE = "flows.lock has no base for this file"
_PRUNED = "the CMS no longer keeps this file's base"


def _content_of(base: FileBase, subject: Subject, *sides: AnyContent | None) -> AnyContent | None:
    """A pruned base is known only if one of the sides is still the same."""
    if base.text:
        return CONTENTS[subject.kind](text=base.text)
    return next((side for side in sides if side and side.digest == base.digest), None)


def _alike(one: AnyContent | None, other: AnyContent | None) -> bool:
    return one is other or (one is not None and one.matches(other))


def _empty(subject: Subject) -> AnyContent | None:
    kind = CONTENTS[subject.kind]
    return None if kind.empty is None else kind(kind.empty)


def _assumed_base(subject: Subject, ours: AnyContent, theirs: AnyContent) -> AnyContent | None:
    """With no base on record, one from which both sides have only added."""
    bare = ours.without_notes()
    return _empty(subject) or (bare if bare.matches(theirs.without_notes()) else None)
