"""The rule on prompts that tell the LLM to call a function which it does not have.

Prompts are prose, so this weighs evidence. A word counts as a function's name if it is written
like code (``book_slot``, ``bookSlot``) or marked as a function ("the done tool"). It is reported
when the prompt says to call it, or when it is one of the bot's functions that has no business here.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from difflib import get_close_matches
from functools import cached_property
from itertools import islice

from ...format.parts import Branch, NodeKey
from ...i18n import gettext as _
from ...problems import Path, Problems, suggestion
from .spelling import slip_of
from .survey import FlowSurvey, Mentions

MAX_NAMES_SHOWN = 10
_CONTEXT = 60
"""How many characters on each side of a name are looked at."""

_MAX_MENTIONS_WEIGHED = 200
_MAX_NAMES_COMPARED = 30

_WORD = re.compile(r"[A-Za-z][A-Za-z0-9_]*")
_IN_BRACES = re.compile(r"\{[^{}]{0,200}\}")
_LIKE_CODE = re.compile(r"[a-z0-9]_[a-z0-9]|^[a-z]{2,}[A-Z][a-z]")
_MARKED = re.compile(r"""[`'"]?(?:\(\)|\s+(?:function|tool)\b)""")
_QUOTE_OR_ARTICLE = r"""\s+(?:the\s+)?(?:(?:function|tool)\s+)?[`'"*]*$"""
_CALL = re.compile(
    r"(?<!\bthe )(?<!\bthis )\b(?:call|calling|invoke|run|trigger)" + _QUOTE_OR_ARTICLE, re.I
)
# It starts with plain letters, which the search finds many times as fast.
_AFTER_CALL = re.compile(r"""all(?<=\b[Cc]all)\s+[`'"]?([a-z]{5,})\b""")
_USE = re.compile(r"\b(?:use|using)" + _QUOTE_OR_ARTICLE, re.I)
_PURPOSE = re.compile(r"""[`'"*]*(?:[.;](?:\s|$)|\s+(?:to|when|if|once|with|accordingly)\b)""")
_PHONE_ADVICE = re.compile(r"\b(?:to|can|should|will)\s+call\s+$", re.I)
_NEGATED = re.compile(
    r"(?:\bnot|n['\u2019]t|\bnever|\bwithout|\binstead of)(?:\s+\w+){0,3}\W*$", re.I
)


def absent_functions(survey: FlowSurvey) -> Problems:
    # A text that several nodes share may speak of all their functions.
    uses: dict[str, list[tuple[NodeKey, Path]]] = defaultdict(list)
    for key, path, text in survey.texts:
        if path[0] in ("role_message", "task_messages"):
            uses[text].append((key, path))
    names = _FunctionNames(survey)
    for text, places in uses.items():
        if not any(names.mentions(text)):
            continue
        key, path = places[0]
        # A role message stays in force in the nodes that follow.
        lasts = any(path == ("role_message",) for _key, path in places)
        owners = {owner for owner, _path in places}
        offered = names.in_flow if lasts else names.offered_in(owners)
        absent = {
            match[0]: None
            for match in islice(names.mentioned_in(text, offered), _MAX_MENTIONS_WEIGHED)
            if names.is_absent(match, owners, offered)
        }
        for name in list(absent)[:MAX_NAMES_SHOWN]:
            message = _(
                "%(node)s tells the LLM about '%(name)s', but offers no such function, so the "
                "LLM cannot call it and may only pretend to. Add the function, or change the "
                "wording."
            ) % {"node": key.describe(), "name": name}
            hint = suggestion(_nearest(name, offered, 0.7))
            yield key.problem("absent_function", message + hint, *path, severity="warning")


def cues(match: re.Match[str]) -> tuple[object, ...]:
    """A word, and all that the rule can see of the words around it."""
    before, after = _around(match)
    leading = (bool(each.search(before)) for each in (_NEGATED, _CALL, _USE, _PHONE_ADVICE))
    following = (bool(each.match(after)) for each in (_MARKED, _PURPOSE))
    return match[0], before.endswith("`"), *leading, *following


def _around(match: re.Match[str]) -> tuple[str, str]:
    start, end = match.span()
    return match.string[max(start - _CONTEXT, 0) : start], match.string[end : end + _CONTEXT]


class _FunctionNames:
    """Which words of a flow's prompts can be the names of functions."""

    def __init__(self, survey: FlowSurvey) -> None:
        self._survey = survey
        self._by_owner: dict[NodeKey | None, set[str]] = defaultdict(set)
        for owner, _position, function in survey.offers:
            self._by_owner[owner].add(function.name)
        self._by_owner[None].update(survey.manifest.global_tools or ())
        self.in_flow = set[str]().union(*self._by_owner.values())
        self._known = survey.function_names
        self._ordinary: set[str] = set()
        """What was seen between spaces, and cannot name a function."""

    def offered_in(self, owners: set[NodeKey]) -> set[str]:
        return self._by_owner[None].union(*(self._by_owner[owner] for owner in owners))

    def mentioned_in(self, text: str, offered: set[str]) -> Iterator[re.Match[str]]:
        """Each word that may name a function other than those ``offered``."""
        names, called = self.mentions(text)
        slips = [word for word in called if word not in offered and _is_slip(word, offered)]
        if suspects := {*names, *slips} - offered:
            words = _WORD.finditer(_IN_BRACES.sub(" ", text))
            yield from (match for match in words if match[0] in suspects)

    def mentions(self, text: str) -> Mentions:
        read = self._survey.mentions
        if text not in read:
            read[text] = self._read(text)
        return read[text]

    def _read(self, text: str) -> Mentions:
        prose = _IN_BRACES.sub(" ", text)
        pieces = set(prose.split()) - self._ordinary
        if names := set(filter(self._may_be_name, _WORD.findall(" ".join(pieces)))):
            pieces = {each for each in pieces if names.isdisjoint(_WORD.findall(each))}
        self._ordinary |= pieces
        return Mentions(tuple(names), tuple(set(_AFTER_CALL.findall(prose))))

    def _may_be_name(self, word: str) -> bool:
        is_unusual = "_" in word or not (word.islower() or word.istitle())
        return word in self._known or (is_unusual and bool(_LIKE_CODE.search(word)))

    def is_absent(self, match: re.Match[str], owners: set[NodeKey], offered: set[str]) -> bool:
        """Whether a word that is not among the functions ``offered`` is meant as one of them."""
        name, (before, after) = match[0], _around(match)
        if _NEGATED.search(before):
            return False
        is_marked = bool(_MARKED.match(after))
        is_used = bool(_USE.search(before) and _PURPOSE.match(after))
        if not _LIKE_CODE.search(name):
            if is_marked or before.endswith("`"):
                return bool(_CALL.search(before) or _USE.search(before))
            # "Tell them to call support" is ordinary English, even if a function has that name.
            is_called = _CALL.search(before) and not _PHONE_ADVICE.search(before)
            return bool(is_called and _PURPOSE.match(after))
        if _CALL.search(before):
            return True
        is_data = name in self._other_names
        if name in self._known:
            is_told = is_marked or not is_data
            return is_told and (bool(_USE.search(before)) or not self._is_nearby(name, owners))
        is_near = _is_slip(name, offered) or _nearest(name, offered, 0.9)
        return not is_data and bool(is_marked or is_used or is_near)

    def _is_nearby(self, name: str, owners: set[NodeKey]) -> bool:
        """Whether a neighbour offers it, so the prompt may mean its result, or a later step."""
        graph = self._survey.graph
        return any(
            name in self._by_owner[near]
            for owner in owners
            for link in (*graph.incoming.get(owner, ()), *graph.outgoing.get(owner, ()))
            for near in (link.source, link.target)
        )

    @cached_property
    def _other_names(self) -> set[str]:
        """What else a prompt may name: nodes, keys of the state, parameters, fields and cases."""
        survey = self._survey
        names = {key.name for key in survey.graph.nodes} | survey.state_names
        for tool in survey.manifest.tools.values():
            names.update(parameter.name for parameter in tool.parameters)
            names.update(tool.results or ())
        for offer in survey.offers:
            if isinstance(branch := offer.function.transition_to, Branch):
                names.update([branch.field, *branch.cases])
        return names


def _is_slip(name: str, offered: set[str]) -> bool:
    return len(offered) <= _MAX_NAMES_COMPARED and bool(slip_of(name, offered))


def _nearest(name: str, offered: set[str], likeness: float) -> str | None:
    if len(offered) > _MAX_NAMES_COMPARED:
        return None
    return next(iter(get_close_matches(name, offered, n=1, cutoff=likeness)), None)
