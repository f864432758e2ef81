"""The bases of every page: plain ones, those about a flow, and those that preview and confirm."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, ClassVar, Generic, TypeVar

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.core.paginator import Page as Slice
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views import View

from ...access import NotAllowed, NotFound, Right
from ...core.changes.diff import Change
from ...core.problems import FlowError, ProblemsError
from ...drafts.review import Review, review
from ...models import PRODUCTION, Flow
from ...operations import ChangedSincePreview, Preview
from ..base import BaseAdmin, actor_of, offers, parameter
from ..keeping import acknowledge
from ..places import Places

PER_PAGE = 25
STAGING = "staging"

P = TypeVar("P", bound=Preview)


class Page(View):
    admin: BaseAdmin = None  # type: ignore[assignment]
    failed = False
    """A redirect tells the browser that its form is saved, unless this is set."""

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        self.actor = actor_of(request)
        try:
            response = super().dispatch(request)
        except (FlowError, ValidationError) as error:
            return self.answer_error(error)
        if isinstance(response, HttpResponseRedirect) and not self.failed:
            acknowledge(request, response)
        return response

    def answer_error(self, error: FlowError | ValidationError) -> HttpResponse:
        """An error that the page does not show itself becomes a message on the page before."""
        self.tell(error)
        return self.back()

    def back(self) -> HttpResponse:
        return self.redirect(f"{self.admin.opts.model_name}_changelist")

    def redirect(self, name: str, *args: object, **query: object) -> HttpResponse:
        return HttpResponseRedirect(self.admin.url(name, *args, **query))

    def explain(self, error: FlowError | ValidationError) -> str:
        """An error's words, unless it is a refusal, which gets a page of its own."""
        if isinstance(error, NotAllowed | NotFound):
            raise error
        return " ".join(error.messages) if isinstance(error, ValidationError) else str(error)

    def tell(self, error: FlowError | ValidationError) -> None:
        self.failed = True
        messages.error(self.request, self.explain(error))

    def parameter(self, name: str) -> str:
        return parameter(self.request, name)

    def render(self, template: str, **context: Any) -> HttpResponse:
        return self.admin.page(self.request, template, **context)

    @property
    def page_number(self) -> str | None:
        return self.request.GET.get("page")

    def paginate(self, items: Any, per_page: int = PER_PAGE) -> "Slice[Any]":
        return Paginator(items, per_page).get_page(self.page_number)

    def paged(
        self,
        changes: Sequence[Change],
        places: Places | None = None,
        about: Callable[[Change], dict[str, Any]] = lambda change: {},
    ) -> dict[str, Any]:
        """What ``parts/changes.html`` needs. ``about`` adds to what is shown beside a change."""
        page = self.paginate(changes)
        listed = [{"change": c, "url": places and places.node(c.key)} | about(c) for c in page]
        counts = dict(Counter(change.kind for change in changes if change.key))
        return {"page": page, "changes": listed, "counts": counts}


class FlowPage(Page):
    """A page about one flow."""

    @property
    def flow_id(self) -> int:
        return int(self.kwargs["object_id"])

    @cached_property
    def flow(self) -> Flow:
        return self.actor.flow(self.flow_id)

    @property
    def rights(self) -> frozenset[Right]:
        return self.actor.on(self.flow.bot)

    @cached_property
    def review(self) -> Review:
        return review(self.flow)

    @cached_property
    def places(self) -> Places:
        return Places(self.admin.admin_site, self.flow, self.review.draft)

    @property
    def default_label(self) -> str:
        return (
            STAGING
            if offers(self.rights)["publish"] and not self.may_move(PRODUCTION)
            else PRODUCTION
        )

    def may_move(self, label: str) -> bool:
        return Right.to_move(label) in self.rights

    def back(self) -> HttpResponse:
        return self.redirect("flow_change", self.flow_id)

    def render(self, template: str, **context: Any) -> HttpResponse:
        shared = {"flow": self.flow, "access": offers(self.rights)}
        return super().render(template, **shared | context)


class ConfirmPage(Page, Generic[P]):
    """Shows an operation's preview, and has the operation do exactly that or nothing.

    The form carries the preview's token. So do the links between its pages, as ``seen``: a later
    page can confirm only if nothing has changed since the first.
    """

    template: ClassVar[str]
    nothing_done: ClassVar[Any] = gettext_lazy("Nothing was changed.")
    starts_again = False

    def preview(self) -> P:
        raise NotImplementedError

    def describe(self, preview: P) -> dict[str, Any]:
        """The template's context."""
        raise NotImplementedError

    def confirm(self, previewed: str) -> HttpResponse | None:
        """Run the operation. With no response, the preview is shown again."""
        raise NotImplementedError

    def get(self, request: HttpRequest) -> HttpResponse:
        return self.show()

    def post(self, request: HttpRequest) -> HttpResponse:
        if "look" in request.POST:
            return self.show()
        level, why = messages.ERROR, ""
        try:
            if response := self.confirm(request.POST.get("previewed", "")):
                return response
        except ChangedSincePreview as error:
            level, why = messages.WARNING, f"{error} {self.nothing_done} {_('Look at it again.')}"
        except ProblemsError:
            why = f"{self.nothing_done} {_('See the errors below.')}"
        except (FlowError, ValidationError) as error:
            why = f"{self.nothing_done} {self.explain(error)}"
        self.starts_again = True
        # If there is no longer anything to preview, that error is the only one to tell.
        response = self.show()
        messages.add_message(request, level, why)
        return response

    @property
    def page_number(self) -> str | None:
        return None if self.starts_again else super().page_number

    def show(self) -> HttpResponse:
        preview = self.preview()
        context, token = self.describe(preview), preview.token
        seen = "" if self.starts_again else self.request.GET.get("seen", "")
        overtaken = "page" in context and context["page"].number > 1 and seen != token
        if seen not in ("", token) and not overtaken:
            messages.warning(self.request, f"{ChangedSincePreview()} {_('Look at it again.')}")
        previewed = seen if overtaken else token
        return self.render(self.template, previewed=previewed, overtaken=overtaken, **context)
