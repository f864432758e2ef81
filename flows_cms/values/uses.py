"""Where a bot's drafts use its values."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ..core.format.editions import texts_with_braces
from ..core.format.parts import Document
from ..core.format.placeholders import keys
from ..core.format.wording import words
from ..core.problems import Path
from ..drafts.review import review
from ..models import Flow


class Use(NamedTuple):
    slug: str
    path: Path
    is_wording: bool


def uses_of(bot: str, replaced: Mapping[str, Document] = {}) -> dict[str, list[Use]]:
    """For each placeholder, be it a value's or not, the texts that have it.

    ``replaced`` has, by slug, documents to read in place of drafts.
    """
    flows = Flow.objects.filter(bot=bot).exclude(slug__in=list(replaced))
    documents = {flow.slug: review(flow).draft.document for flow in flows} | dict(replaced)
    found = defaultdict(list)
    for slug, document in documents.items():
        for key, use in _uses_in(slug, document):
            found[key].append(use)
    return dict(found)


def _uses_in(slug: str, document: Document) -> Iterator[tuple[str, Use]]:
    wording = {each.path for each in words(document)}
    for path, holder in texts_with_braces(document):
        for key in keys(holder[path[-1]]):
            yield key, Use(slug, path, path in wording)
