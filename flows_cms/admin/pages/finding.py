"""Find and replace across the words of one flow or all."""

from collections.abc import Iterator
from functools import cached_property
from heapq import nlargest
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponse
from django.utils.translation import gettext_lazy as _

from ... import editing
from ...access import Right
from ...core.changes.search import LooseSearch, Search
from ...core.changes.words import Piece
from ...core.format.wording import Words
from ...core.problems import FlowError
from ...models import Flow
from ..base import as_id, offers
from ..forms.fields import Text
from ..places import Places
from .base import ConfirmPage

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


class FindPage(ConfirmPage[editing.Replacement]):
    template = "find"

    @cached_property
    def flow(self) -> Flow | None:
        chosen = self.parameter("flow")
        return self.actor.flow(as_id(chosen)) if chosen else None

    @cached_property
    def flows(self) -> QuerySet[Flow]:
        return Flow.objects.filter(pk=self.flow.pk) if self.flow else self.actor.flows()

    @cached_property
    def form(self) -> FindForm:
        return FindForm(self.request.POST or self.request.GET)

    @property
    def rights(self) -> frozenset[Right]:
        return self.actor.on(self.flow.bot) if self.flow else self.actor.anywhere

    def show(self) -> HttpResponse:
        search = self.form.search()
        previewing = "preview" in self.request.GET or self.request.method == "POST"
        if search and previewing and Right.WORDING in self.rights:
            try:
                return super().show()
            except FlowError as error:
                self.tell(error)
        return self.render("find", **self._frame(), **(self._found(search) if search else {}))

    def preview(self) -> editing.Replacement:
        search, text = self.form.search() or Search(""), self.form.cleaned_data["replacement"]
        return editing.preview_replace(self.actor, self.flows, search, text)

    def describe(self, preview: editing.Replacement) -> dict[str, Any]:
        hits = [(match, hit) for match in preview.matches for hit in match.hits]
        return self._frame() | self._listed(hits, preview.search, preview.text)

    def confirm(self, previewed: str) -> HttpResponse | None:
        self.actor.require(Right.WORDING, self.flow.bot if self.flow else None)
        search = self.form.search()
        if step := self.form.cleaned_data.get("step"):
            if editing.undo(self.actor, step):
                messages.success(self.request, _("The replacement has been undone."))
            else:
                messages.info(self.request, _("The replacement had been undone already."))
            return self._done(None)
        if search is None:
            return None
        text = self.form.cleaned_data["replacement"]
        step = editing.replace(self.actor, self.flows, search, text, previewed=previewed)
        messages.success(self.request, _("Replaced in the draft. Callers get it once you publish."))
        return self._done(step)

    def _done(self, step: UUID | None) -> HttpResponse:
        return self.redirect("flow_find", flow=self.parameter("flow") or None, step=step)

    def _frame(self) -> dict[str, Any]:
        step = self.form.cleaned_data.get("step")
        return {
            "title": _("Find and replace"),
            "form": self.form,
            "flow": self.flow,
            "access": offers(self.rights),
            "step": step,
            "replaced": self.actor.flows().filter(kept_drafts__step=step) if step else (),
        }

    def _found(self, search: Search) -> dict[str, Any]:
        hits = [(match, hit) for match in editing.find(self.flows, search) for hit in match.hits]
        if hits:
            return self._listed(hits, search, None)
        loose = LooseSearch(search.text)
        hits = [(match, hit) for match in editing.find(self.flows, loose) for hit in match.hits]
        hits = nlargest(NEAREST_SHOWN, hits, key=lambda pair: loose.likeness(pair[1].text))
        return self._listed(hits, loose, None) | {"loose": True}

    def _listed(self, hits: list[Any], search: Search, replacement: str | None) -> dict[str, Any]:
        page = self.paginate(hits, HITS_PER_PAGE)
        return {"page": page, "hits": [self._hit(m, hit, search, replacement) for m, hit in page]}

    def _hit(
        self, match: editing.Match, hit: Words, search: Search, replacement: str | None
    ) -> dict[str, Any]:
        return {
            "flow": match.flow,
            "words": hit,
            "url": Places(self.admin.admin_site, match.flow, match.draft).field(hit.path),
            "pieces": list(_in_context(hit.text, search, replacement)),
        }


def _in_context(text: str, search: Search, replacement: str | None) -> Iterator[Piece]:
    """Each occurrence with the words around it, and what it would become."""
    end = 0
    for found in search.occurrences(text):
        yield Piece("same", _shortened(text[end : found.start()], head=end > 0, tail=True))
        if replacement is None:
            yield Piece("found", found[0])
        else:
            yield from (Piece("removed", found[0]), Piece("added", replacement))
        end = found.end()
    yield Piece("same", _shortened(text[end:], head=True, tail=False))


def _shortened(text: str, *, head: bool, tail: bool) -> str:
    if len(text) <= 2 * CONTEXT:
        return text
    return f"{text[:CONTEXT] if head else ''} … {text[-CONTEXT:] if tail else ''}"
