"""What the page that finds words in drafts says about values."""

from itertools import islice
from typing import Any

from django.db.models import QuerySet

from ...access import Actor, Right
from ...core.changes.search import Search
from ...models import BotValues, Flow, values_of
from ...values.replacing import texts_with
from ..excerpts import marked

TEXTS_SHOWN = 20
HITS_PER_TEXT = 3


def found_in_values(actor: Actor, flows: QuerySet[Flow], search: Search) -> list[dict[str, Any]]:
    """For ``find/values.html``: the hits in the values of these flows' bots."""
    found = []
    for bot in BotValues.objects.filter(bot__in=flows.values("bot")).values_list("bot", flat=True):
        if texts := list(texts_with(values_of(bot), search)):
            shown = [
                (cell, list(marked(text, list(islice(search.spans(text), HITS_PER_TEXT)))))
                for cell, text in texts[:TEXTS_SHOWN]
            ]
            more, may_replace = len(texts) - len(shown), Right.WORDING in actor.on(bot)
            found.append({"bot": bot, "texts": shown, "more": more, "may_replace": may_replace})
    return found
