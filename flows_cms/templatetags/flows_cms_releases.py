"""What pages that are about something else say of releases."""

from typing import Any

from django import template
from django.db.models import Exists, OuterRef, Q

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
    """Open requests, and each halt or sending back that nothing has followed on its label."""
    last_moves = (flow.moves.filter(label=label.name).first() for label in flow.labels.all())
    label = OuterRef("label")
    moved = flow.moves.filter(label=label, created_at__gt=OuterRef("decided_at"))
    again = flow.requests.filter(label=label, author=OuterRef("author"), pk__gt=OuterRef("pk"))
    sent_back = Q(state=ReleaseRequest.State.SENT_BACK) & ~Exists(moved) & ~Exists(again)
    requests = flow.requests.filter(Q(state__in=ReleaseRequest.OPEN) | sent_back)
    return {
        "halts": [move for move in last_moves if move and move.halted],
        "requests": requests.with_versions()[:REQUESTS_SHOWN],
    }
