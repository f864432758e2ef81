"""The base of every extra page."""

from functools import cached_property
from typing import Any, ClassVar

from django.contrib import messages
from django.core.exceptions import PermissionDenied, ValidationError
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.shortcuts import get_object_or_404
from django.views import View

from ...access import Access
from ...core.changes.diff import Change
from ...core.problems import FlowError
from ...drafts.review import Review, review
from ...models import PRODUCTION, Flow
from ..base import BaseAdmin, parameter
from ..places import Places

CHANGES_PER_PAGE = 25
STAGING = "staging"


class Page(View):
    admin: BaseAdmin = None  # type: ignore[assignment]
    needs: ClassVar[str] = "view"
    """The attribute of ``Access`` that opens this page."""

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        """A refusal that the page does not show itself becomes a message on the page before."""
        self.access = Access(request.user)
        if not getattr(self.access, self.needs):
            raise PermissionDenied
        try:
            return super().dispatch(request)
        except (FlowError, ValidationError) as error:
            self.refuse(error)
            return self.back()

    def back(self) -> HttpResponse:
        return HttpResponseRedirect(self.admin.url("flow_changelist"))

    def refuse(self, error: FlowError | ValidationError) -> None:
        text = " ".join(error.messages) if isinstance(error, ValidationError) else str(error)
        messages.error(self.request, text)

    def parameter(self, name: str) -> str:
        return parameter(self.request, name)

    def render(self, template: str, **context: Any) -> HttpResponse:
        return self.admin.page(self.request, template, **context)

    def paged(self, changes: list[Change], places: Places | None = None) -> dict[str, Any]:
        page = Paginator(changes, CHANGES_PER_PAGE).get_page(self.request.GET.get("page"))
        listed = [(change, places and places.node(change.key)) for change in page]
        return {"page": page, "changes": listed}


class FlowPage(Page):
    """A page about one flow."""

    @cached_property
    def flow(self) -> Flow:
        return get_object_or_404(Flow, pk=self.kwargs["object_id"])

    @cached_property
    def review(self) -> Review:
        return review(self.flow)

    @cached_property
    def places(self) -> Places:
        return Places(self.admin.admin_site, self.flow, self.review.draft)

    @property
    def default_label(self) -> str:
        return PRODUCTION if self.access.production else STAGING

    def back(self) -> HttpResponse:
        return HttpResponseRedirect(self.admin.url("flow_change", self.kwargs["object_id"]))

    def render(self, template: str, **context: Any) -> HttpResponse:
        return super().render(template, flow=self.flow, **context)
