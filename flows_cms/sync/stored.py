"""The CMS's side of each file: its content now, and who has been editing it."""

from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from django.db.models import QuerySet

from ..core.changes.renaming import Renames
from ..core.changes.snapshot import Snapshot
from ..core.sync.contents import Content, FlowContent, ScenariosContent, ValuesContent
from ..core.sync.subjects import VALUES, Subject
from ..drafts.history import authors, renames_between
from ..drafts.values import value_authors
from ..models import BotValues, FileBase, Flow, StoredScenario, ValueEdit, values_of
from ..models.loading import load_each
from ..models.serializer import Draft


class Stored:
    """Read in a few queries, while the flows are locked. ``bot`` is whose values count."""

    def __init__(self, flows: QuerySet[Flow], bot: str | None) -> None:
        self.bot = bot or ""
        # The lock that was waited for covers no flow that was made meanwhile, nor a bot with none.
        self.flows = {flow.slug: flow for flow in flows.select_for_update(of=["self"])}
        BotValues.objects.filter(bot=self.bot).select_for_update().exists()
        self.contents: dict[Subject, Content[Any]] = {VALUES: ValuesContent(values_of(self.bot))}
        self._scenarios = defaultdict(list)
        for row in StoredScenario.objects.filter(flow__in=flows):
            self._scenarios[row.flow_id].append(row)
        for flow, rows in load_each(self.flows.values()):
            draft = Draft(rows)
            snapshot = Snapshot.of(draft.document, draft.notes(flow.notes))
            self.contents[Subject("flow", flow.slug)] = FlowContent(snapshot)
            scenarios = [row.scenario for row in self._scenarios[flow.pk]]
            self.contents[Subject("scenarios", flow.slug)] = ScenariosContent(scenarios)

    def renames(self, subject: Subject, since: datetime | None) -> Renames:
        if subject.kind != "flow" or since is None:
            return {}
        return renames_between(self.flows[subject.slug], since)

    def authors(self, subject: Subject, since: datetime | None) -> Mapping[Any, list[str]]:
        """Who has edited each part since then."""
        if subject == VALUES:
            return value_authors(self.bot, since, None)
        flow = self.flows[subject.slug]
        if subject.kind == "flow":
            return authors(flow, since, None, served_only=False)
        rows = (row for row in self._scenarios[flow.pk] if not since or row.edited_at > since)
        return {row.name: [row.edited_by] for row in rows if row.edited_by}

    def last_replaced(self, subject: Subject, author: str) -> datetime | None:
        """Until when the author's last write has replaced the edits of others."""
        if subject.kind == "scenarios":
            return None
        edits = self.flows[subject.slug].kept_drafts if subject.slug else ValueEdit.objects
        own = edits.filter(author=author, **({} if subject.slug else {"bot": self.bot}))
        if (written := own.values_list("created_at", flat=True).first()) is None:
            return None
        # If it was a merge, it kept those that its file lacked.
        bot = self.flows[subject.slug].bot if subject.slug else self.bot
        bases = FileBase.objects.filter(bot=bot, name=str(subject), created_at__gte=written)
        return min([written, *bases.values_list("caught_up_at", flat=True)[:1]])
