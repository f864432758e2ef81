"""What differs between a folder and its bot's drafts, and what a pull makes of the folder."""

from ..access import Actor, Right
from ..core.sync.exchange import SyncAnswer
from ..operations import locked
from .comparing import Comparer, Filing
from .stored import Stored


def diff(actor: Actor, filing: Filing) -> SyncAnswer:
    """Writes nothing."""
    return _answer(actor, filing, pulls=False)


def pull(actor: Actor, filing: Filing) -> SyncAnswer:
    """The new text of each file that needs one. Changes no draft, and records the new bases."""
    return _answer(actor, filing, pulls=True)


def _answer(actor: Actor, filing: Filing, *, pulls: bool) -> SyncAnswer:
    actor.require(Right.STRUCTURE, filing.bot)
    with locked(bot=filing.bot):
        stored = Stored(actor.flows().filter(bot=filing.bot), filing.bot)
        comparer = Comparer(actor, filing, stored)
        found = list(comparer.compare([*filing.files, *stored.contents]).values())
        reports = [comparer.report(each) for each in found]
        conflicts = any(each.conflicts for each in found)
        if pulls and not conflicts:
            for each, report in zip(found, reports, strict=True):
                if report.incoming and each.merged:
                    report.text = each.merged.text
                shared = each.theirs if each.is_stored and (each.ours or report.incoming) else None
                report.base = comparer.bases.pulled(each.subject, shared).token if shared else None
            comparer.bases.save()
    return SyncAnswer(
        bot=filing.bot,
        files=[r for r in reports if r.incoming or r.subject in filing.files],
        error="conflict" if conflicts and pulls else None,
    )
