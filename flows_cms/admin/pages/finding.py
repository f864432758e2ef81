"""Find and replace across the words of one flow or all."""

from collections.abc import Iterator
from functools import cached_property
from itertools import groupby, islice
from operator import attrgetter
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponse
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from ... import editing
from ...access import Right
from ...core.changes.search import LooseSearch, Search
from ...core.problems import FlowError
from ...drafts.finding import FoundText, find, nearest
from ...editing.replacing import Hit
from ...models import Flow
from ..base import as_id, offers
from ..excerpts import link_to, marked, struck
from ..forms.fields import Text
from ..places import Places
from .base import ConfirmPage
from .found_values import found_in_values

PER_PAGE = 40
COUNTED_AHEAD = 100
"""How many texts are looked for past the start of the page. The rest are not counted."""

HITS_PER_TEXT = 5
NEAREST_SHOWN = 10
LISTED = 10
UNDOABLE = "flows_cms_replacements"
"""In the session: the latest replacements, newest first."""

UNDOS_OFFERED = 3


class FindForm(forms.Form):
    q = Text(label=_("Find"), max_length=1000, widget=forms.SearchInput({"dir": "auto"}))
    replacement = Text(
        label=_("Replace with"), max_length=5000, widget=forms.TextInput({"dir": "auto"})
    )
    match_case = forms.BooleanField(label=_("Match case"), required=False)
    inside_words = forms.BooleanField(label=_("Also replace inside longer words"), required=False)
    any_accents = forms.BooleanField(label=_("Also replace where accents differ"), required=False)
    step = forms.UUIDField(required=False)

    @property
    def has_text(self) -> bool:
        return self.is_valid() and bool(self.cleaned_data["q"].strip())

    def to_find(self) -> Search:
        return Search(self.cleaned_data["q"], self.cleaned_data["match_case"])

    def to_replace(self) -> tuple[Search, str]:
        data = self.cleaned_data
        exact = {"match_accents": not data["any_accents"], "whole_words": not data["inside_words"]}
        return Search(data["q"], data["match_case"], **exact), data["replacement"]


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

    @cached_property
    def skipped(self) -> set[str]:
        """A form names the hits of its page and those unticked on others, and ticks some."""
        sent = self.request.POST
        return {hit for hit in sent.get("unless_ticked", "").split() if f"hit-{hit}" not in sent}

    def show(self) -> HttpResponse:
        if not self.form.has_text:
            return self.render("find", **self._frame())
        previewing = "preview" in self.request.GET or self.request.method == "POST"
        if previewing and Right.WORDING in self.rights:
            try:
                return super().show()
            except FlowError as error:
                self.tell(error)
        return self.render("find", **self._frame(), **self._found(self.form.to_find()))

    def preview(self) -> editing.Replacement:
        search, text = self.form.to_replace()
        return editing.preview_replace(self.actor, self.flows, search, text, self.skipped)

    def describe(self, preview: editing.Replacement) -> dict[str, Any]:
        page = self.paginate(preview.hits, PER_PAGE)
        skipped = self.skipped.intersection(hit.id for hit in preview.hits if self.skipped)
        if skipped != self.skipped:
            message = _(
                "A text in which you unticked a hit has changed. Its hits are ticked again."
            )
            messages.warning(self.request, message)
        here = {hit.id for hit in page}
        return self._frame() | {
            "page": page,
            "posted": True,
            "in_values": found_in_values(self.actor, self.flows, preview.search),
            "texts": [
                self._to_tick(list(hits)) for _p, hits in groupby(page, attrgetter("passage"))
            ],
            "unless_ticked": " ".join(sorted(skipped | here)),
            "ticked": len(preview.chosen),
            "ticked_elsewhere": len(preview.hits) - len(skipped | here),
            "new_errors": preview.new_errors[:LISTED],
            "more_errors": len(preview.new_errors[LISTED:]),
        }

    def confirm(self, previewed: str) -> HttpResponse | None:
        self.actor.require(Right.WORDING, self.flow.bot if self.flow else None)
        if self.form.has_text:
            return self._replace(previewed)
        if step := self.form.cleaned_data.get("step"):
            if editing.undo(self.actor, step):
                messages.success(self.request, _("The replacement has been undone."))
            else:
                messages.info(self.request, _("The replacement had been undone already."))
            return self._done([each for each in self._undoable if each["step"] != str(step)])
        return None

    def _replace(self, previewed: str) -> HttpResponse | None:
        search, text = self.form.to_replace()
        done = editing.replace(
            self.actor, self.flows, search, text, self.skipped, previewed=previewed
        )
        if not (count := len(done.chosen)):
            messages.info(self.request, _("No hit is ticked, so nothing was replaced."))
            return None
        message = ngettext(
            "Replaced %d hit in the draft. Callers get it once you publish.",
            "Replaced %d hits in the draft. Callers get them once you publish.",
            count,
        )
        messages.success(self.request, message % count)
        if slugs := list(dict.fromkeys(flow.slug for flow, _error in done.new_errors)):
            named = ", ".join(slugs[:LISTED]) + (", …" if slugs[LISTED:] else "")
            message = _("That added errors, which stop publishing, to: %s.") % named
            messages.warning(self.request, message)
        if found_in_values(self.actor, self.flows, search):
            messages.warning(
                self.request,
                _("Some values still have those words. Find them again to replace them there."),
            )
        old, new = (Truncator(each).chars(60) for each in (search.text, text))
        return self._done([{"step": str(done.step), "old": old, "new": new}, *self._undoable])

    @property
    def _undoable(self) -> list[dict[str, str]]:
        return list(self.request.session.get(UNDOABLE, ()))

    def _done(self, undoable: list[dict[str, str]]) -> HttpResponse:
        self.request.session[UNDOABLE] = undoable[:UNDOS_OFFERED]
        return self.redirect("flow_find", flow=self.parameter("flow") or None)

    def _frame(self) -> dict[str, Any]:
        return {
            "title": _("Find and replace"),
            "form": self.form,
            "flow": self.flow,
            "access": offers(self.rights),
            "undoable": list(self._undos()) if Right.WORDING in self.rights else (),
        }

    def _undos(self) -> Iterator[dict[str, Any]]:
        for each in self._undoable:
            flows = self.actor.flows(Right.WORDING).filter(kept_drafts__step=each["step"])
            if count := flows.count():
                yield each | {"flows": flows[:LISTED], "more": max(0, count - LISTED)}

    def _found(self, search: Search) -> dict[str, Any]:
        wanted = PER_PAGE * max(0, min(as_id(self.page_number or ""), 10**6) - 1) + COUNTED_AHEAD
        found = list(islice(find(self.flows, search), wanted + 1))
        in_values = found_in_values(self.actor, self.flows, search)
        loose = not (found or in_values)
        notes = {"there_are_more": len(found) > wanted, "loose": loose, "in_values": in_values}
        if loose:
            search = LooseSearch(search.text)
            found = nearest(self.flows, search, NEAREST_SHOWN)
        page = self.paginate(found[:wanted], PER_PAGE)
        return notes | {"page": page, "texts": [self._to_read(each, search) for each in page]}

    def _to_read(self, found: FoundText, search: Search) -> dict[str, Any]:
        spans = list(islice(found.spans(search), HITS_PER_TEXT + 1))
        places = Places(self.admin.admin_site, found.flow, found.draft)
        return {
            "flow": found.flow,
            "words": found.words,
            "url": link_to(places, found.words, spans[0]),
            "pieces": list(marked(found.words.text, spans[:HITS_PER_TEXT])),
            "has_more": len(spans) > HITS_PER_TEXT,
            "samples": list(found.samples.items())[:HITS_PER_TEXT],
        }

    def _to_tick(self, hits: list[Hit]) -> dict[str, Any]:
        passage = hits[0].passage
        places = Places(self.admin.admin_site, passage.flow, passage.draft)
        return {
            "flow": passage.flow,
            "words": passage.words,
            "url": link_to(places, passage.words, hits[0].span),
            "hits": [
                (hit.id, hit.id not in self.skipped, struck(passage.words.text, *hit[1:]))
                for hit in hits
            ],
        }
