"""The webhooks that have not arrived, each with a way to send it again."""

import json
from html import unescape

from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from .. import webhooks
from ..access import Right
from ..models import Delivery
from ..webhooks.receivers import receivers
from .base import BaseAdmin, as_id
from .pages.base import Page


class DeliveriesPage(Page):
    def get(self, request: HttpRequest) -> HttpResponse:
        page = self.paginate(Delivery.objects.reverse())
        rows = [(row, unescape(json.loads(row.body)["text"])) for row in page]
        return self.render("deliveries", title=_("Undelivered webhooks"), page=page, rows=rows)

    def post(self, request: HttpRequest) -> HttpResponse:
        error = webhooks.retry(self.actor, as_id(self.parameter("delivery")))
        if error is None:
            messages.info(request, _("That webhook is no longer waiting."))
        elif error:
            messages.error(request, _("The webhook failed again: %s.") % error)
        else:
            messages.success(request, _("The webhook has been delivered."))
        return self.back()


@admin.register(Delivery)
class DeliveryAdmin(BaseAdmin):
    pages = {"delivery_changelist": ("", DeliveriesPage)}
    opens_with = Right.KEYS

    def get_model_perms(self, request: HttpRequest) -> dict[str, bool]:
        return super().get_model_perms(request) if receivers() else {}
