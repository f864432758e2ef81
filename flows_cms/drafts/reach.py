"""Which of a bot's flows a change of its values touches.

A version holds all of the bot's values, so any change gives every draft another digest. But a
change to a snippet that only other flows use is no news for this one. A value that no flow uses is
there for the bot's code, and so touches them all, as a change to the variants does.
"""

from collections.abc import Collection, Iterable

from ..caching import BoundedCache
from ..core.changes.values import cell_changes
from ..core.format.values import ValueSet
from ..models import Label, Version, values_of
from ..models.derived import DraftSummary

_changed: BoundedCache[tuple[str, frozenset[str]]] = BoundedCache(8_000_000)


def with_values(labels: Iterable[Label]) -> set[str]:
    """The bots of those labels whose versions hold values."""
    versions = Version.objects.filter(pk__in=[label.version_id for label in labels])
    return set(versions.exclude(written="").order_by().values_list("flow__bot", flat=True))


def untouched(bot: str, labels: Collection[Label]) -> list[Label]:
    """Those that differ from their drafts only in values which other flows use.

    The summaries of the bot's drafts must be up to date.
    """
    values = values_of(bot)
    rows = DraftSummary.stored.filter(flow__bot=bot).values_list("pk", "wording", "uses")
    drafts = {pk: (wording, set(uses.split())) for pk, wording, uses in rows}
    used = set[str]().union(*(uses for _wording, uses in drafts.values()))
    found = []
    for label in (label for label in labels if label.flow_id in drafts):
        (wording, own), (was, names) = drafts[label.flow_id], _since(label.version, values)
        if wording == was and names <= used - own:
            found.append(label)
    return found


def _since(version: Version, values: ValueSet) -> tuple[str, frozenset[str]]:
    """The digest of a version's wording, and the names of the values that have changed."""
    key = version.digest, values.digest
    if (known := _changed.get(key)) is None:
        edition = version.edition
        names = frozenset(change.cell.name for change in cell_changes(edition.values, values))
        known = _changed.put(key, (edition.written.digest, names), 100 * len(names))
    return known
