"""What a review shows of the values that a release changes."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from ...drafts.values import ValueChanges
from ...publishing import Release
from ...values.outdated import Outdated

CELLS_SHOWN = 300
VARIANTS_NAMED = 40


def shown_values(releases: Iterable[Release]) -> list[dict[str, Any]]:
    """For ``parts/value_changes.html``: each change once, with the flows that it reaches."""
    alike = defaultdict(list)
    for release in releases:
        if changes := release.value_changes:
            alike[changes.bot, changes.old.digest, changes.new.digest].append(release)
    return [shown_changes(group[0].value_changes) | _reach(group) for group in alike.values()]


def shown_changes(changes: ValueChanges) -> dict[str, Any]:
    # A change to a default reaches the most calls, so it is never among those left out.
    cells = sorted(changes.cells, key=lambda change: bool(change.cell.variant))
    return {
        "bot": changes.bot,
        "renames": changes.renames.items(),
        "cells": [(each, changes.authors.get(each.cell)) for each in cells[:CELLS_SHOWN]],
        "more_cells": len(cells[CELLS_SHOWN:]),
        "variants": changes.variants[:VARIANTS_NAMED],
        "more_variants": len(changes.variants[VARIANTS_NAMED:]),
    }


def _reach(releases: list[Release]) -> dict[str, Any]:
    names = {change.cell.name for change in releases[0].value_changes.cells}
    outdated = Outdated.of(releases[0].flow.bot) if releases[0].is_new else ()
    return {
        "outdated": sum(cell.name in names for cell in outdated),
        "reworded": [each.flow for each in releases if names & each.edition.used],
        "unchanged": [each.flow for each in releases if not names & each.edition.used],
    }
