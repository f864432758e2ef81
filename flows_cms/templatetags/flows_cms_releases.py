"""What pages that are about something else say of releases."""

from typing import Any

from django import template

from ..admin.base import actor_of
from ..models import Flow, ReleaseRequest
from ..publishing.requests import waiting_for

register = template.Library()

REQUESTS_SHOWN = 20


@register.simple_tag(takes_context=True)
def waiting_requests(context: template.Context) -> list[ReleaseRequest]:
    return list(waiting_for(actor_of(context["request"]))[:REQUESTS_SHOWN])


@register.simple_tag
def release_news(flow: Flow) -> dict[str, Any]:
    """Open requests, and a halt or a sending back that nothing has followed yet."""
    move = flow.moves.first()
    requests = list(flow.requests.filter(state__in=ReleaseRequest.OPEN)[:REQUESTS_SHOWN])
    last = flow.requests.first()
    sent_back = last and last.state == ReleaseRequest.State.SENT_BACK and last.decided_at
    if last and sent_back and not (move and move.created_at > sent_back):
        requests.insert(0, last)
    return {"halts": [move] if move and move.halted else [], "requests": requests}
