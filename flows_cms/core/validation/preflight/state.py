"""Whether each placeholder has a value on every route to its node."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate, chain, islice

from ...format.parts import SPEECH_ACTIONS, Branch, NodeKey
from ...format.placeholders import keys
from ...i18n import gettext as _
from ...manifest import Manifest, Writes
from ...problems import FlowProblem, Path, Problems
from .routes import CallRoutes, RouteGains, RouteStop
from .spelling import MAX_KEY_DEPTH, KeySpelling
from .survey import FlowSurvey

MAX_SETTERS_SHOWN = 4
MAX_STEPS_SHOWN = 16

_EVERYTHING = -1
_UNKNOWN = 1
"""The one bit that stands for all the keys that nothing is known to set."""

_UNREADABLE = (0, _EVERYTHING)

PlaceholderUse = tuple[NodeKey, Path, str]


def unset_placeholders(survey: FlowSurvey, manifest: Manifest) -> Problems:
    uses = [(node, path, key) for node, path, text in survey.templates for key in keys(text)]
    needed = _KeyIndex({key for _node, _path, key in uses})
    given = {key for fact in manifest.session_facts for key in needed.set_by(fact)}
    if uses := [use for use in uses if use[2] not in given]:
        state = _PlaceholderCheck(survey, manifest, uses)
        for use in uses:
            if problem := state.problem(*use):
                yield problem


class _KeyIndex:
    """Finds the keys that a write gives a value to: itself, those around it and those inside it."""

    def __init__(self, needed: set[str]) -> None:
        self._needed = needed
        self._inside: dict[str, list[str]] = defaultdict(list)
        for key in needed:
            for prefix in _prefixes(key):
                self._inside[prefix].append(key)

    def set_by(self, written: str) -> list[str]:
        around = [prefix for prefix in _prefixes(written) if prefix in self._needed]
        return around + self._inside.get(written, [])


def _prefixes(key: str) -> Iterator[str]:
    return accumulate(key.split(".", MAX_KEY_DEPTH), "{}.{}".format)


class _PlaceholderCheck:
    """Follows the routes twice: for what is surely set, and for what anything may have set."""

    def __init__(self, survey: FlowSurvey, manifest: Manifest, uses: list[PlaceholderUse]) -> None:
        self.survey = survey
        self.manifest = manifest
        self.bits: dict[str, int] = {}
        """A bit for each key in use that some code of the bot sets."""

        self._writers: dict[str, dict[str, None]] = defaultdict(dict)
        self._covering: dict[str, list[str]] = defaultdict(list)
        self._masks: dict[str, int] = defaultdict(int)
        self._needed = _KeyIndex({key for _node, _path, key in uses})
        self._read_writes()
        self.spelling = KeySpelling(
            [*manifest.session_facts, *self._writers, *survey.samples], survey.hints
        )

        routes = CallRoutes(survey, manifest)
        sure, possible = self._gains(routes, uses)
        self.sure = routes.gather(sure)
        self.possible = routes.gather(possible)
        # How a call would get to a node that no route reaches is unknown, so only a key that
        # nothing at all could set is held against it.
        unreadable = _EVERYTHING in (*possible.at.values(), *possible.by_tool.values())
        self._off_route = _EVERYTHING if unreadable else ~_UNKNOWN

    def _read_writes(self) -> None:
        handlers = [(name, handler.writes) for name, handler in self.manifest.handlers.items()]
        for name, writes in [*handlers, *self.manifest.action_types.items()]:
            for written in writes.keys:
                self._writers[written][name] = None
        for written in self._writers:
            for key in self._needed.set_by(written):
                self._masks[written] |= self.bits.setdefault(key, 2 << len(self.bits))
                self._covering[key].append(written)

    def _gains(
        self, routes: CallRoutes, uses: list[PlaceholderUse]
    ) -> tuple[RouteGains, RouteGains]:
        handlers = self.manifest.handlers
        by_handler = {n: self._written(h.writes) for n, h in handlers.items() if not h.fault}
        by_type = {n: self._written(writes) for n, writes in self.manifest.action_types.items()}
        sure_by, possible_by, branching = {}, {}, set()
        for _owner, _position, function in self.survey.offers:
            if not function.transition_only:
                name = function.name
                sure_by[name], possible_by[name] = by_handler.get(name, _UNREADABLE)
                if isinstance(function.transition_to, Branch):
                    branching.add(name)
        # A tool that looks for a key, and can then choose the way on, may be guarding that way.
        for name in possible_by.keys() & by_handler.keys():
            if name in branching or handlers[name].may_stay:
                for key in chain(*map(self._needed.set_by, handlers[name].reads)):
                    possible_by[name] |= self.bits.get(key, 0)

        sure_at: dict[RouteStop, int] = defaultdict(int)
        for node, _path, key in uses:
            # A call that got into the node had the key, so later nodes need not repeat the problem.
            sure_at[node] |= self.bits.get(key, 0)
        possible_at = sure_at.copy()
        for node, path, action in self.survey.actions:
            if action.type not in SPEECH_ACTIONS:
                handler = action.handler or self.survey.type_handlers.get(action.type, "")
                # A type that the bot registers wins over a handler that the flow names.
                sure, possible = by_type.get(action.type) or by_handler.get(handler, _UNREADABLE)
                possible_at[node] |= possible
                # Deferred post-actions are dropped if the LLM moves on before it speaks.
                if path[0] == "pre_actions" or self.survey.nodes[node].respond_immediately:
                    sure_at[node] |= sure
        for place, tools in routes.optional_tools.items():
            for name in tools:
                possible_at[place] |= possible_by[name]
        if anywhere := possible_at.get(None):
            for node in self.survey.nodes:
                possible_at[node] |= anywhere
        return RouteGains(sure_at, sure_by), RouteGains(possible_at, possible_by)

    def _written(self, writes: Writes) -> tuple[int, int]:
        """The bits that some code surely sets, and those that it may set."""
        mask = 0
        for written in writes.keys:
            mask |= self._masks.get(written, 0)
        return mask, _EVERYTHING if writes.incomplete else mask

    def problem(self, node: NodeKey, path: Path, key: str) -> FlowProblem | None:
        bit = self.bits.get(key, _UNKNOWN)
        is_set = bool(self.sure.always.get(node, self._off_route) & bit)
        if is_set:
            # A dictionary may have keys that were not read, but one so like a known key is suspect.
            if "." not in key or not (advice := self.spelling.slip(key)):
                return None
        else:
            advice = self.spelling.hint(key) if bit == _UNKNOWN else ""
        may_be_set = is_set or bool(self.possible.always.get(node, self._off_route) & bit)
        if may_be_set and (is_set or bit == _UNKNOWN):
            message = _(
                "%(node)s uses {{ %(key)s }}, which only code that could not be read might set. "
                "If it does not, the caller hears nothing. Check the name, or have the bot list "
                "it in STATE_WRITES."
            )
        elif may_be_set:
            message = _(
                "%(node)s uses {{ %(key)s }}, but a call can get there without running "
                "%(setters)s. If it is not set by then, the caller hears nothing. Make that step "
                "the only way in, or have the bot set a starting value."
            )
        elif bit == _UNKNOWN:
            message = _(
                "%(node)s uses {{ %(key)s }}, which nothing sets. The node would fail to start "
                "and the caller would hear nothing. Correct the name, or have the bot set it or "
                "list it among its session facts."
            )
        elif self.survey.start and node == self.survey.start.key:
            message = _(
                "%(node)s uses {{ %(key)s }}, but the call starts here, and a node's text is "
                "filled before its actions run. The caller would hear nothing. Use it only in a "
                "node that comes after %(setters)s, or have the bot set it before the call."
            )
        else:
            message = _(
                "%(node)s uses {{ %(key)s }}, but a call can get there before it is set. The node "
                "would fail to start and the caller would hear nothing. Remove it, or have "
                "%(setters)s run on the way there."
            )
            advice = self._route(node, bit)
        message %= {"node": node.describe(), "key": key, "setters": self._setters(key)}
        if may_be_set:
            code = "maybe_unset_placeholder"
            return node.problem(code, message + advice, *path, severity="warning")
        return node.problem("unset_placeholder", message + advice, *path)

    def _setters(self, key: str) -> str:
        names = (name for written in self._covering[key] for name in self._writers[written])
        return _(" or ").join(
            f"'{name}'" for name in dict.fromkeys(islice(names, MAX_SETTERS_SHOWN))
        )

    def _route(self, node: NodeKey, bit: int) -> str:
        """A sentence with a leading space that shows the shortest route without ``bit``."""
        links = list(islice(self.possible.route_without(bit, node), MAX_STEPS_SHOWN))
        if not links:
            return ""
        steps = [str(place) for place, _way in reversed(links) if place] + [str(node)]
        if links[-1][0] != (start := self.possible.routes.start):
            steps = [str(start), "…", *steps]
        route = " → ".join(steps)
        if function := links[0][1].function:
            message = _("The shortest such route is %(route)s, arriving by '%(function)s'.")
            return " " + message % {"route": route, "function": function.name}
        return " " + _("The shortest such route is %s.") % route
