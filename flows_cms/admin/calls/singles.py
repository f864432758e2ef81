"""Single calls: a list of them, and the route of one."""

from collections.abc import Iterator
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _
from pydantic_core import to_json

from ...access import NotFound
from ...conf import read_settings
from ...core.calls.figures import TroubleKind
from ...core.calls.records import CallRecord
from ...core.calls.replaying import steps_of
from ...drafts.samples import sample_state
from ...models import Call
from ...models.calls import start_of
from ..pages.base import PER_PAGE, FlowPage
from .choosing import CallChoice, graph_of, version_name
from .overview import ChosenCallsPage
from .wording import ENDINGS, TroubleTeller

ANY_TROUBLE = "any"


def _calls(page: FlowPage, uuid: str = "") -> Any:
    """The flow's calls that have not expired or, given an id, the one of them that has it."""
    calls = Call.objects.kept().filter(flow=page.flow)
    try:
        return calls.filter(uuid=UUID(uuid)) if uuid else calls
    except ValueError:
        return calls.none()


class CallListPage(ChosenCallsPage):
    """The newest first. It goes on from a call and not by page number, which would need a count."""

    def get(self, request: HttpRequest) -> HttpResponse:
        if (choice := self.choose()) is None:
            return self.redirect("flow_calls", self.flow.pk)
        calls = self._matching(choice)
        if (before := self.parameter("before")) and (last := _calls(self, before).first()):
            calls = calls.filter(started_at__lte=last.started_at)
            calls = calls.exclude(started_at=last.started_at, pk__gte=last.pk)
        found = list(calls.order_by("-started_at", "-pk")[: PER_PAGE + 1])
        return self.render_choice(
            "calls/list",
            choice,
            title=_("Single calls"),
            calls=[(call, ENDINGS[call.record.ending]) for call in found[:PER_PAGE]],
            older=found[PER_PAGE - 1].uuid if len(found) > PER_PAGE else None,
            trouble=self.parameter("trouble"),
            search=self.parameter("q").strip(),
            days_kept=read_settings().keep_calls_days,
            overview_url=self.admin.url("flow_calls", self.flow.pk, **choice.query),
        )

    def _matching(self, choice: CallChoice) -> QuerySet[Call]:
        # Each test for blank is the condition of a partial index, which a query has to repeat.
        if search := self.parameter("q").strip():
            by_id = _calls(self, search)
            calls = by_id if by_id else _calls(self).exclude(reference="").filter(reference=search)
        else:
            calls = _calls(self).filter(
                label=choice.label, number=choice.number, started_at__gte=start_of(choice.first_day)
            )
            if choice.variant:
                calls = calls.filter(variant__gt="", variant=choice.variant)
            if trouble := self.parameter("trouble"):
                calls = calls.troubled()
                calls = (
                    calls if trouble == ANY_TROUBLE else calls.filter(troubles__contains=trouble)
                )
        matching: QuerySet[Call] = calls
        return matching


class CallPage(FlowPage):
    def get(self, request: HttpRequest) -> HttpResponse:
        call = _calls(self, self.parameter("call") or "none").first()
        if call is None:
            message = _("There is no such call. Single calls are kept for %d days.")
            raise NotFound(message % read_settings().keep_calls_days)
        graph = graph_of(self.flow, call.number)
        teller = TroubleTeller(graph, self.review.graph, self.places)
        steps = graph and steps_of(call.record, graph, sample_state(self.flow))
        chosen = {"label": call.label, "version": call.number}
        return self.render(
            "calls/call",
            title=_("A call"),
            call=call,
            version=version_name(call.number),
            ending=ENDINGS[call.record.ending],
            events=sorted(self._events(call.record, teller), key=lambda event: event["at"]),
            steps=steps and to_json(steps).decode(),
            rehearse_url=self.admin.url(
                "flow_rehearse", self.flow.pk, at=call.number, variant=call.variant or None
            ),
            list_url=self.admin.url("flow_call_list", self.flow.pk, **chosen),
        )

    def _events(self, record: CallRecord, teller: TroubleTeller) -> Iterator[dict[str, Any]]:
        for visit in record.route:
            url = self.places.node(teller.key(visit.node))
            replies = [milliseconds / 1000 for milliseconds in visit.replies]
            yield {"at": visit.at / 1000, "visit": visit, "url": url, "replies": replies}
            yield from ({"at": use.at / 1000, "use": use} for use in visit.functions)
        for each in record.troubles:
            told = teller.tell(TroubleKind(each.cause, each.node, each.name))
            yield {"at": each.at / 1000, "trouble": told}
