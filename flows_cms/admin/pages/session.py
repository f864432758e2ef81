"""Who is logged in now, for a page that was opened before the last login."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.middleware.csrf import get_token

from ..keeping import owner
from .base import Page


class SessionPage(Page):
    def get(self, request: HttpRequest) -> HttpResponse:
        return JsonResponse({"owner": owner(request), "token": get_token(request)})
