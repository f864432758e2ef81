"""Accepting a warning as intended, and taking that back."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from ... import editing
from .base import FlowPage


class AcceptPage(FlowPage):
    def get(self, request: HttpRequest) -> HttpResponse:
        found = editing.preview_acceptance(self.actor, self.flow_id, self.parameter("warning"))
        title = _("An accepted warning") if found.accepted else _("Accept this warning")
        return self.render("accept", title=title, **found._asdict())

    def post(self, request: HttpRequest) -> HttpResponse:
        accepted = "accepted" in request.POST
        warning = self.parameter("warning")
        if not editing.set_accepted(self.actor, self.flow_id, warning, accepted=accepted):
            messages.info(request, _("Nothing was changed: that had been done already."))
        elif accepted:
            messages.success(request, _("The warning has been accepted, under your name."))
        else:
            messages.success(request, _("The warning is shown again."))
        return self.back()
