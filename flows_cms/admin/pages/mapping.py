"""The map on a page of its own."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from ...drafts.status import status
from ..map import node_called
from ..map.drafts import draw_draft
from ..outline import Outline
from .base import FlowPage


class MapPage(FlowPage):
    def get(self, request: HttpRequest) -> HttpResponse:
        name = self.parameter("node")
        centre = node_called(self.review.graph, name)
        if name.strip() and centre is None:
            messages.warning(request, _("No node is called '%s'.") % name)
        outline = Outline(self.review, self.places, status(self.review))
        return self.render("map", title=_("Map"), drawing=draw_draft(outline, centre))
