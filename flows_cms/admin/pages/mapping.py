"""The map on a page of its own."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from ...core.format.parts import NodeKey
from ...drafts.status import status
from .. import map
from ..outline import Outline
from .base import FlowPage


class MapPage(FlowPage):
    def get(self, request: HttpRequest) -> HttpResponse:
        drawn = None
        if self.review.order and map.can_draw():
            outline = Outline(self.review, self.places, status(self.review))
            drawn = map.draw(outline, self._centre(self.parameter("node").strip()))
        return self.render("map", title=_("Map"), map=drawn, can_draw=map.can_draw())

    def _centre(self, name: str) -> NodeKey | None:
        if not name:
            return None
        matches = (key for key in self.review.order if name.casefold() in str(key).casefold())
        if (centre := min(matches, key=lambda key: len(str(key)), default=None)) is None:
            messages.warning(self.request, _("No node is called '%s'.") % name)
        return centre
