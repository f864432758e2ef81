"""Trouble and endings in a writer's words, and the field of the draft that each is about."""

from typing import NamedTuple

from django.utils.translation import gettext_lazy as _

from ...core.calls.figures import TroubleKind
from ...core.calls.records import Cause, Ending
from ...core.format import placeholders
from ...core.format.parts import Action, NodeKey
from ...core.graph.entry import filled_texts
from ...core.graph.links import FlowGraph
from ...core.problems import Path
from ..places import Places

ENDINGS = {
    Ending.BOT: _("The bot hung up"),
    Ending.CALLER: _("The caller hung up"),
    Ending.IDLE: _("Nobody spoke for too long"),
    Ending.APOLOGY: _("The bot apologised and hung up"),
    Ending.HANDED_OVER: _("The bot's code took over after trouble"),
}
_ENGINEER = _("The bot's log has the error, so ask an engineer.")
_TROUBLES = {
    Cause.MISSING_KEY: (
        _("The node could not start, because {{ %(name)s }} had no value."),
        _("Take it out of the text, or make sure that every way here sets it."),
    ),
    Cause.NODE_FAILED: (_("The node could not start."), _ENGINEER),
    Cause.UNKNOWN_ACTION: (
        _("The node could not start, because the bot does not know the action '%(name)s'."),
        _("Choose another action, or have an engineer add this one."),
    ),
    Cause.ACTION_FAILED: (_("The action '%(name)s' failed."), _ENGINEER),
    Cause.STALLED: (
        _("The call got stuck here, and had to be moved on."),
        _(
            "A line with nothing to say does this. So do two functions called at once, and a "
            "caller who interrupts an action before Pipecat 1.19."
        ),
    ),
    Cause.TOOL_RAISED: (_("The tool '%(name)s' failed."), _ENGINEER),
    Cause.TOOL_TIMED_OUT: (_("The tool '%(name)s' ran out of time."), _ENGINEER),
    Cause.BROKEN_CONTRACT: (
        _("The tool '%(name)s' answered in a way that Pipecat refuses."),
        _("An engineer has to make it return (result, TRANSITION_IN_YAML)."),
    ),
    Cause.MISSING_FIELD: (
        _("The result of '%(name)s' lacked the field that the branch looks at."),
        _("Branch on a field that the tool always returns."),
    ),
    Cause.NOT_JSON: (
        _("The result of '%(name)s' could not be passed to the LLM."),
        _("An engineer has to make it plain JSON, without dates or objects."),
    ),
    Cause.UNANSWERED: (
        _("The tool '%(name)s' returned an empty result, which this bot's Pipecat ignores."),
        _("An engineer can upgrade Pipecat, or make the tool return some data."),
    ),
    Cause.LLM_FAILED: (
        _("The LLM's provider failed, or refused the request."),
        _("If it is always this node, look for an empty message. Otherwise ask an engineer."),
    ),
    Cause.STALE: (
        _("The bot used a copy that it had kept, which may not have been the live version."),
        _("It could not reach this site, or lacks a tool that the live version needs."),
    ),
}
_ABOUT_ACTIONS = (Cause.UNKNOWN_ACTION, Cause.ACTION_FAILED, Cause.STALLED)


class ToldTrouble(NamedTuple):
    node: str | None
    text: str
    advice: str
    url: str | None
    """The field in the draft or, if that has gone, the node."""


class TroubleTeller:
    """Tells of trouble in the version whose graph is ``ran``."""

    def __init__(self, ran: FlowGraph | None, draft: FlowGraph, places: Places) -> None:
        self._ran, self._draft, self._places = ran, draft, places

    def key(self, node: str | None) -> NodeKey | None:
        found = (self._ran or self._draft).runtime_nodes.get(node or "")
        return found.key if found else None

    def tell(self, kind: TroubleKind) -> ToldTrouble:
        key, name, path = self.key(kind.node), kind.name, None
        if kind.cause in _ABOUT_ACTIONS:
            found = _action_at(self._ran, key, name)
            if found:
                name = found[1].handler or found[1].type
                path = found[0] if found == _action_at(self._draft, key, kind.name) else None
        elif key and key in self._draft.nodes and name:
            path = self._use_of(name, key, kind.cause)
        text, advice = _TROUBLES[kind.cause]
        url = self._places.field(path) if path else self._places.node(key)
        return ToldTrouble(kind.node, text % {"name": name}, str(advice), url)

    def _use_of(self, name: str, key: NodeKey, cause: Cause) -> Path | None:
        if cause == Cause.MISSING_KEY:
            texts = filled_texts(self._draft.nodes[key])
            return next((key.path + at for at, t in texts if name in placeholders.keys(t)), None)
        offers = self._draft.flow.offers_of(key) + self._draft.flow.offers_of(None)
        field = ("transition_to", "field") if cause == Cause.MISSING_FIELD else ("name",)
        return next((each.path + field for each in offers if each.function.name == name), None)


def _action_at(
    graph: FlowGraph | None, key: NodeKey | None, place: str
) -> tuple[Path, Action] | None:
    if graph and key and key in graph.nodes:
        for path, action in graph.nodes[key].actions():
            if ".".join(map(str, path)) == place:
                return key.path + path, action
    return None
