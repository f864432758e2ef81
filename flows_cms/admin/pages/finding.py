"""Find and replace across the words of one flow or all."""

from collections.abc import Iterator
from functools import cached_property
from heapq import nlargest
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils.translation import gettext_lazy as _

from ... import editing
from ...core.changes.diff import Piece
from ...core.changes.search import LooseSearch, Search
from ...core.format.wording import Words
from ...core.problems import FlowError
from ...models import Flow
from ..base import as_id, editor
from ..forms.fields import Text
from ..places import Places
from .base import Page

HITS_PER_PAGE = 40
NEAREST_SHOWN = 10
CONTEXT = 90


class FindForm(forms.Form):
    q = Text(label=_("Find"), max_length=1000, widget=forms.SearchInput({"dir": "auto"}))
    replacement = Text(
        label=_("Replace with"), max_length=5000, widget=forms.TextInput({"dir": "auto"})
    )
    match_case = forms.BooleanField(label=_("Match case"), required=False)
    step = forms.UUIDField(required=False)

    def search(self) -> Search | None:
        if self.is_valid() and self.cleaned_data["q"].strip():
            return Search(self.cleaned_data["q"], self.cleaned_data["match_case"])
        return None


class FindPage(Page):
    @cached_property
    def flows(self) -> QuerySet[Flow]:
        chosen = self.parameter("flow")
        return Flow.objects.filter(pk=as_id(chosen)) if chosen else Flow.objects.all()

    def get(self, request: HttpRequest) -> HttpResponse:
        return self._show(FindForm(request.GET), previewing="preview" in request.GET)

    def post(self, request: HttpRequest) -> HttpResponse:
        if not self.access.wording:
            raise PermissionDenied
        form = FindForm(request.POST)
        search = form.search()
        try:
            if step := form.cleaned_data.get("step"):
                editing.undo(step, editor(request))
                messages.success(request, _("The replacement has been undone."))
                return self._done(None)
            if search:
                replacement = form.cleaned_data["replacement"]
                previewed = self.parameter("previewed")
                step = editing.replace(
                    self.flows, search, replacement, previewed=previewed, editor=editor(request)
                )
                messages.success(
                    request, _("Replaced in the draft. Callers get it once you publish.")
                )
                return self._done(step)
        except FlowError as error:
            messages.error(request, f"{_('Nothing was changed.')} {error}")
        return self._show(form, previewing=True)

    def _done(self, step: UUID | None) -> HttpResponse:
        return HttpResponseRedirect(
            self.admin.url("flow_find", flow=self.parameter("flow") or None, step=step)
        )

    def _show(self, form: FindForm, *, previewing: bool) -> HttpResponse:
        search = form.search()
        previewing = previewing and self.access.wording
        replacement = form.cleaned_data.get("replacement") if previewing else None
        context = self._results(search, replacement) if search else {}
        step = form.cleaned_data.get("step")
        return self.render(
            "find",
            title=_("Find and replace"),
            form=form,
            flow=self.flows.first() if self.parameter("flow") else None,
            step=step,
            replaced=Flow.objects.filter(kept_drafts__step=step) if step else (),
            **context,
        )

    def _results(self, search: Search, replacement: str | None) -> dict[str, Any]:
        matches, previewed = editing.find(self.flows, search), None
        hits = [(match, hit) for match in matches for hit in match.hits]
        if not hits and replacement is None:
            search = loose = LooseSearch(search.text)
            hits = [(match, hit) for match in editing.find(self.flows, loose) for hit in match.hits]
            hits = nlargest(NEAREST_SHOWN, hits, key=lambda pair: loose.likeness(pair[1].text))
        elif replacement is not None:
            try:
                previewed = editing.preview_token(matches, search, replacement)
            except FlowError as error:
                self.refuse(error)
                replacement = None
        page = Paginator(hits, HITS_PER_PAGE).get_page(self.request.GET.get("page"))
        return {
            "page": page,
            "hits": [self._hit(match, hit, search, replacement) for match, hit in page],
            "loose": isinstance(search, LooseSearch),
            "previewed": previewed,
        }

    def _hit(
        self, match: editing.Match, hit: Words, search: Search, replacement: str | None
    ) -> dict[str, Any]:
        return {
            "flow": match.flow,
            "words": hit,
            "url": Places(self.admin.admin_site, match.flow, match.draft).field(hit.path),
            "pieces": list(_in_context(hit.text, search, replacement)),
        }


def _in_context(text: str, search: Search, replacement: str | None) -> Iterator[Any]:
    """Each occurrence with the words around it, and what it would become."""
    end = 0
    for found in search.occurrences(text):
        yield Piece("same", _shortened(text[end : found.start()], head=end > 0, tail=True))
        if replacement is None:
            yield {"kind": "found", "text": found[0]}
        else:
            yield from (Piece("removed", found[0]), Piece("added", replacement))
        end = found.end()
    yield Piece("same", _shortened(text[end:], head=True, tail=False))


def _shortened(text: str, *, head: bool, tail: bool) -> str:
    if len(text) <= 2 * CONTEXT:
        return text
    return f"{text[:CONTEXT] if head else ''} … {text[-CONTEXT:] if tail else ''}"
