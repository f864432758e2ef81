"""The map's page, and what its script asks for."""

from functools import partial
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from ... import editing
from ...access import Right
from ...core.designing import linking
from ...core.designing.refusals import DesignError
from ...core.designing.wording import reword
from ...core.format.parts import NodeKey
from ...core.graph.links import Link
from ..base import as_id
from ..forms.choices import Choices
from ..forms.sending import sent_fields
from ..map import node_called
from ..outline import link_label, link_sentence
from ..places import shown_problems
from .base import DesignPage, ScriptPage
from .link_form import LinkForm, about
from .words_form import WordsForm


class MapPage(DesignPage):
    def get(self, request: HttpRequest) -> HttpResponse:
        name = self.parameter("node")
        chosen = node_called(self.review.graph, name)
        if name.strip() and chosen is None:
            messages.warning(request, _("No node is called '%s'.") % name)
        return self.render(
            "map/page",
            title=_("Map"),
            chosen=chosen,
            lost=name and name != str(chosen),
            script_data=Choices(self.review).script_data(),
            **self.overview(),
        )

    def post(self, request: HttpRequest) -> HttpResponse:
        """Draws unsaved words again, in the fields that the node had when they were typed."""
        self.actor.require(Right.WORDING, self.flow.bot)
        return self.render("map/words", form=WordsForm.sent(sent_fields(request)))


class DrawingPage(ScriptPage):
    def get(self, request: HttpRequest) -> HttpResponse:
        overview, name = self.overview(), self.parameter("node")
        found = node_called(self.review.graph, name)
        return self.answer(
            canvas=self.html("canvas", **overview),
            problems=self.html("problems", **overview),
            found=found and str(found),
        )


class PanelPage(ScriptPage):
    """One node beside the map, by ``id`` or as ``node``, or with neither the global functions."""

    def get(self, request: HttpRequest) -> HttpResponse:
        review, form, node_id = self.review, None, as_id(self.parameter("id"))
        key = self._key_of(node_id) if node_id else self.node(self.parameter("node"))
        if key:
            row, content = review.draft.nodes[key], review.snapshot.nodes[key]
            form = WordsForm(row.id, content, disabled=Right.WORDING not in self.rights)
        html = self.html(
            "panel",
            key=key,
            form=form,
            ways_out=[self._way(link) for link in review.graph.outgoing.get(key, ())],
            ways_in=[self._way(link) for link in review.graph.incoming.get(key, ())] if key else [],
            **shown_problems(self.outline.problems.get(key, []), self.places),
        )
        return self.answer(html=html, node=str(key or ""))

    def _key_of(self, node_id: int) -> NodeKey:
        try:
            return self.review.draft.key(node_id)
        except KeyError:
            raise DesignError(_("Someone has deleted this node, so it cannot be saved.")) from None

    def _way(self, link: Link) -> dict[str, object]:
        return {"link": link, "via": link_label(link), "sentence": link_sentence(link)}

    def post(self, request: HttpRequest) -> HttpResponse:
        self.actor.require(Right.WORDING, self.flow.bot)
        form = WordsForm.sent(self.sent)
        if not form.is_valid():
            return self.invalid(form)
        key, overruling = self._key_of(form.node_id), self.sent.get("overruling", "")
        edit = partial(reword, key=key, shown=form.node, typed=form.typed, overruling=overruling)
        return self.design(edit, _("Saved the words of '%s'.") % str(key))


class LinkPage(ScriptPage):
    """The dialog that adds a link from ``source``, or changes those that ``links`` names."""

    def get(self, request: HttpRequest) -> HttpResponse:
        self.actor.require(Right.STRUCTURE, self.flow.bot)
        links = []
        if fingerprints := self.parameter("links").split():
            links = linking.find_links(self.review.graph, fingerprints)
        source = links[0].source if links else self.node(self.parameter("source"))
        form = LinkForm.offered(self.review, source, links)
        if "target" in request.GET:
            form.initial["target"] = name = self.parameter("target")
            if name:
                linking.require_same_subflow(source, self.key(name))
        return self.answer(html=self.html("link", form=form, **about(self.review, source, links)))

    def post(self, request: HttpRequest) -> HttpResponse:
        self.actor.require(Right.STRUCTURE, self.flow.bot)
        sent = self.sent
        links = sent.get("links", "").split()
        if "remove" in sent:
            edit = partial(linking.disconnect, fingerprints=links)
            return self.design(edit, _("Removed the arrow."))
        form = LinkForm(sent)
        if not form.is_valid():
            return self.invalid(form)
        source = self.node(sent.get("source", ""))
        target = form.new_node or self.key(form.cleaned_data["target"])
        name = str(NodeKey(source and source.subflow, target.name))
        if not links:
            edit = partial(linking.connect, source=source, via=form.via, target=target)
        elif not form.cleaned_data["kind"]:
            edit = partial(linking.retarget, fingerprints=links, target=target)
        else:
            edit = partial(
                linking.change_link,
                fingerprint=links[0],
                via=form.via,
                target=target,
                described=sent.get("described", ""),
                overruling=sent.get("overruling", ""),
            )
        done = _("Changed the arrow to '%s'.") if links else _("Added an arrow to '%s'.")
        return self.design(edit, done % name, added=name if form.new_node else None)


class UndoPage(ScriptPage):
    def post(self, request: HttpRequest) -> HttpResponse:
        self.actor.require(Right.WORDING, self.flow.bot)
        try:
            step = UUID(self.sent.get("step", ""))
        except ValueError:
            raise DesignError(_("There is nothing to undo.")) from None
        done = _("Undone.") if editing.undo(self.actor, step) else _("That is undone already.")
        return self.answer(done=done, undone=True)
