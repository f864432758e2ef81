"""Whether each key that a placeholder or a tool needs is in the state on every route to it."""

from functools import cached_property
from itertools import islice

from ...format.parts import NodeKey, Offer
from ...format.placeholders import keys
from ...i18n import gettext as _
from ...manifest import Manifest
from ...problems import FlowProblem, Path, Problems, suggestion
from .gains import EVERYTHING, UNKNOWN_KEY, KeyIndex, StateRoutes, prefixes, without_blanks
from .results import possible_links, tool_of
from .routes import RouteStop
from .spelling import KeySpelling
from .survey import FlowSurvey

MAX_SETTERS_SHOWN = 4
MAX_STEPS_SHOWN = 16


def unset_keys(survey: FlowSurvey, manifest: Manifest) -> Problems:
    uses = [(node, path, key) for node, path, text in survey.templates for key in keys(text)]
    tools = ((offer, tool_of(offer.function, manifest)) for offer in survey.offers)
    needs = [(offer, key) for offer, tool in tools if tool for key in (*tool.needs, *tool.may_need)]
    if not (uses or needs):
        return
    check = _StateCheck(survey, manifest, [(node, key) for node, _path, key in uses], needs)
    for node, path, key in uses:
        if problem := check.placeholder(node, path, key):
            yield problem
    for offer, key in needs:
        if problem := check.need(offer, key):
            yield problem


class _StateCheck:
    def __init__(
        self,
        survey: FlowSurvey,
        manifest: Manifest,
        used: list[tuple[NodeKey, str]],
        needs: list[tuple[Offer, str]],
    ) -> None:
        self.survey, self.manifest = survey, manifest
        self._used, self._needed = used, {key for _offer, key in needs}
        index = KeyIndex(self._needed | {key for _node, key in used})
        self._tools = manifest.tools.keys()
        plain, blank = set(manifest.plain_facts), set(manifest.blank_facts)
        self.present: set[str] = set()
        """The keys that the session facts give a value, if only a blank one."""

        self.given: set[str] = set()
        for fact in manifest.session_facts:
            self.present.update(found := index.set_by(fact, is_plain=fact in plain))
            self.given.update(() if fact in blank else found)

    @cached_property
    def state(self) -> StateRoutes:
        used = [(node, key) for node, key in self._used if key not in self.given]
        return StateRoutes(self.survey, self.manifest, used, self._needed - self.present)

    @cached_property
    def filled(self) -> StateRoutes:
        """The same routes, on which a key counts only once it holds more than a blank."""
        used = [(node, key) for node, key in self._used if key not in self.given]
        return StateRoutes(self.survey, without_blanks(self.manifest), used, set())

    @cached_property
    def _set_to_none(self) -> set[str]:
        handlers = self.manifest.handlers.values()
        always = {key for handler in handlers for key in handler.writes.blank}
        return always.union(*(each.blank for handler in handlers for each in handler.outcomes))

    @cached_property
    def spelling(self) -> KeySpelling:
        written = (key for _name, writes in self.manifest.writers() for key in writes.keys)
        known = [*self.manifest.session_facts, *dict.fromkeys(written)]
        return KeySpelling(known, self.survey.samples, self.survey.hints)

    @cached_property
    def _in_flow(self) -> set[str]:
        """The names of all the bot's code that the flow uses."""
        survey = self.survey
        names = [offer.function.name for offer in survey.offers]
        names += [action.handler or action.type for _node, _path, action in survey.actions]
        return set(map(survey.first_name, names))

    def placeholder(self, node: NodeKey, path: Path, key: str) -> FlowProblem | None:
        if key in self.given:
            return self._inside_open_value(node, path, key)
        if key in self.present:
            return self._blank(node, path, key) or self._inside_open_value(node, path, key)
        state = self.state
        bit = state.keys.bit(key)
        # How a call would get to a node that no route reaches is unknown, so only a key that
        # nothing at all could set is held against it.
        has_setter = bool(state.keys.setters.get(key))
        if state.sure.always.get(node, EVERYTHING * has_setter) & bit:
            blank = self._blank(node, path, key) if key in self._set_to_none else None
            return blank or self._inside_open_value(node, path, key)
        off_route = EVERYTHING if state.any_unreadable else ~UNKNOWN_KEY
        may_be_set = bool(state.possible.always.get(node, off_route) & bit)
        details = {"node": node.describe(), "key": key, "setters": self._setters(state, key)}
        is_start = self.survey.start is not None and node == self.survey.start.key
        if may_be_set or (not is_start and self._may_be_global(key)):
            message = self._doubt(key, may_be_set=may_be_set) % details
            message += "" if has_setter else self.spelling.hint(key)
            return node.problem("maybe_unset_placeholder", message, *path, severity="warning")
        advice = ""
        if not has_setter:
            message = _(
                "%(node)s uses {{ %(key)s }}, which nothing sets. The node would fail to start "
                "and the caller would hear nothing. Correct the name, or have the bot set it and "
                "list it in SESSION_FACTS or STATE_WRITES."
            )
            advice = self._not_a_mapping(key) or self.spelling.hint(key)
        elif is_start:
            message = _(
                "%(node)s uses {{ %(key)s }}, but the call starts here, and a node's text is "
                "filled before its actions run. The caller would hear nothing. Use it only in a "
                "node that comes after %(setters)s, or have the bot set it before the call and "
                "list it in SESSION_FACTS."
            )
        else:
            message = _(
                "%(node)s uses {{ %(key)s }}, but a call can get there before it is set. The node "
                "would fail to start and the caller would hear nothing. Remove it, or lead here "
                "only after %(setters)s has set it. If other code sets it, have the bot list it "
                "in SESSION_FACTS, STATE_WRITES or GLOBAL_TOOLS."
            )
            advice = self._route(state, node, key)
        return node.problem("unset_placeholder", message % details + advice, *path)

    def _blank(self, node: NodeKey, path: Path, key: str) -> FlowProblem | None:
        filled = self.filled
        may_be_filled = filled.possible.always.get(node, EVERYTHING) & filled.keys.bit(key)
        if may_be_filled or not filled.keys.setters.get(key):
            return None
        message = _(
            "%(node)s uses {{ %(key)s }}, but a call can get there while it is still blank. "
            "Remove it, or have %(setters)s run on the way there."
        ) % {"node": node.describe(), "key": key, "setters": self._setters(filled, key)}
        message += self._route(filled, node, key)
        return node.problem("blank_placeholder", message, *path, severity="warning")

    def _doubt(self, key: str, *, may_be_set: bool) -> str:
        """The message for a key that some code may have set, by why that is in doubt."""
        if not may_be_set:
            return _(
                "%(node)s uses {{ %(key)s }}, which %(setters)s sets, but a call can get there "
                "without it. Unless the bot adds such a tool to every node in code, the caller "
                "hears nothing. Offer it on the way there, or have the bot list its GLOBAL_TOOLS."
            )
        if not self.state.keys.setters.get(key):
            return _(
                "%(node)s uses {{ %(key)s }}, which only code that could not be read might set. "
                "If it does not, the caller hears nothing. Check the name, or have the bot list "
                "it in STATE_WRITES."
            )
        if self.state.racing & self.state.keys.bit(key):
            return _(
                "%(node)s uses {{ %(key)s }}, which %(setters)s sets as a post-action. The LLM "
                "can move on before that has finished, and the caller then hears nothing. Make it "
                "a pre-action, or have the bot set a starting value and list it in SESSION_FACTS."
            )
        return _(
            "%(node)s uses {{ %(key)s }}, but a call can get there without %(setters)s having set "
            "it, and the caller then hears nothing. Lead here only once it is set, or have the "
            "bot set a starting value and list it in SESSION_FACTS."
        )

    def _inside_open_value(self, node: NodeKey, path: Path, key: str) -> FlowProblem | None:
        """What to say of a key that counts as set, if only because its keys are not all known."""
        if "." not in key or not (outer := self.spelling.open_part(key)):
            return None
        details = {"node": node.describe(), "key": key, "outer": outer}
        if meant := self.spelling.slip(key):
            message = _(
                "%(node)s uses {{ %(key)s }}, but '%(outer)s' is not known to have that key. If "
                "it does not, the caller hears nothing. Check the name, or have the bot list it "
                "in SESSION_FACTS or STATE_WRITES."
            )
            message = message % details + suggestion(meant)
            return node.problem("maybe_unset_placeholder", message, *path, severity="warning")
        if key in self.present:
            message = _("the keys inside '%(outer)s' (give SESSION_FACTS an example or a class)")
        else:
            message = _("the keys inside '%(outer)s' (list them, with dots, in STATE_WRITES)")
        return node.problem("unchecked_placeholder", message % details, *path, severity="unchecked")

    def need(self, offer: Offer, key: str) -> FlowProblem | None:
        if key in self.present:
            return None
        state, owner = self.state, offer.owner
        bit, totals = state.keys.bit(key), state.possible
        details = {"function": offer.describe(), "tool": offer.function.name, "key": key}
        # Code that only adds to a key cannot be what starts it, so the bot may well do that.
        setters = (self.manifest.handlers.get(name) for name in state.keys.setters.get(key, ()))
        if all(setter and key in (*setter.needs, *setter.may_need) for setter in setters):
            message = _("'%(key)s', which '%(tool)s' reads (list it in SESSION_FACTS)") % details
            return offer.problem("unchecked_key", message, "name", severity="unchecked")
        if (totals.always.get(owner, EVERYTHING) | totals.gains.at.get(owner, 0)) & bit:
            return None
        message = _(
            "%(function)s runs a tool that reads '%(key)s' from the state, but a call can get "
            "there before that is set, and the tool then fails. Offer it only after %(setters)s, "
            "or have the bot set a starting value and list it in SESSION_FACTS."
        ) % (details | {"setters": self._setters(state, key)})
        message += self._route(state, owner, key)
        stuck = owner is not None and self._is_stuck(owner, key) and not self._may_be_global(key)
        return offer.problem(
            "unset_tool_key", message, "name", severity="error" if stuck else "warning"
        )

    def _is_stuck(self, node: NodeKey, key: str) -> bool:
        """Whether every function that leads out of the node fails without the key."""
        leaving = [
            tool_of(function, self.manifest)
            for position, function in enumerate(self.survey.graph.nodes[node].functions)
            for link in possible_links(Offer(node, position, function), self.manifest)
            if link and link.target != node
        ]
        return bool(leaving) and all(tool and key in tool.needs for tool in leaving)

    def _may_be_global(self, key: str) -> bool:
        """Whether only tools that the flow never offers set it. The bot may add those in code."""
        setters = self.state.keys.setters.get(key, {})
        return (
            self.manifest.global_tools is None
            and self._in_flow.isdisjoint(map(self.survey.first_name, setters))
            and not self._tools.isdisjoint(setters)
        )

    def _not_a_mapping(self, key: str) -> str:
        for outer in prefixes(key):
            if outer in self._plain:
                return " " + _("'%s' is not a dictionary, so it has no keys inside.") % outer
        return ""

    @cached_property
    def _plain(self) -> set[str]:
        writes = [writes for _name, writes in self.manifest.writers()]
        plain = {*self.manifest.plain_facts, *(key for each in writes for key in each.plain)}
        return {key for key in plain if not self.spelling.has_inside(key)}

    def _setters(self, state: StateRoutes, key: str) -> str:
        names = islice(state.keys.setters.get(key, ()), MAX_SETTERS_SHOWN)
        return _(" or ").join(f"'{name}'" for name in names)

    def _route(self, state: StateRoutes, node: RouteStop, key: str) -> str:
        """A sentence with a leading space that shows the shortest route without the key."""
        totals = state.possible
        moves = list(islice(totals.route_without(state.keys.bit(key), node), MAX_STEPS_SHOWN))
        if not moves or node is None:
            return ""
        steps = [str(stop) for stop, _move in reversed(moves) if stop] + [str(node)]
        if moves[-1][0] != (start := totals.routes.start):
            steps = [str(start), "…", *steps]
        link = moves[0][1].link
        details = {"route": " → ".join(steps)}
        if not (link and link.function):
            return " " + _("The shortest such route is %(route)s.") % details
        details |= {"function": link.function.name, "case": link.case or ""}
        if link.case is not None:
            message = _(
                "The shortest such route is %(route)s, when '%(function)s' gives '%(case)s'."
            )
        elif link.function.name in state.keys.setters.get(key, ()):
            message = _(
                "The shortest such route is %(route)s, when '%(function)s' returns before it has "
                "set it."
            )
        else:
            message = _("The shortest such route is %(route)s, arriving by '%(function)s'.")
        return " " + message % details
