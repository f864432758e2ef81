"""Scenarios as a script for ``pipecat eval``, which plays them to a running bot with real tools."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from ..format.parts import Notes
from ..i18n import gettext as _
from ..writing import to_yaml
from .conversation import ConversationEvent
from .judging import contains
from .scenario import Expectation, Scenario
from .walking import Walk


def why_left_out(scenario: Scenario, walked: Walk) -> str | None:
    """Why a running bot cannot be taken through the scenario, if it cannot."""
    if scenario.is_route_only:
        reason = _("It has no lines for the caller.")
    elif scenario.start:
        reason = _("It starts in the middle of the flow.")
    elif walked.failure:
        reason = str(walked.failure)
    else:
        return None
    return _("'%(name)s' is left out. %(reason)s") % {"name": scenario.name, "reason": reason}


def to_pipecat_eval(slug: str, walked: Sequence[tuple[Scenario, Walk]]) -> str:
    notes = [
        _("'%(name)s' expects the bot to run as the variant '%(variant)s'.") % dict(scenario)
        for scenario, _walk in walked
        if scenario.variant
    ]
    scenarios = [{"name": each.name, "turns": [*_turns(each, walk)]} for each, walk in walked]
    return to_yaml({"name": slug, "scenarios": scenarios}, Notes(flow="\n".join(notes), nodes={}))


def _turns(scenario: Scenario, walked: Walk) -> Iterator[dict[str, Any]]:
    """The opening is always a turn of its own, or the first line would race with the greeting."""
    parts: list[list[ConversationEvent]] = [[]]
    for event in walked.events:
        if event.kind == "heard":
            parts.append([])
        parts[-1].append(event)
    turns = [(turn.caller, turn.expect) for turn in scenario.turns]
    if turns[0][0]:
        turns.insert(0, ("", Expectation()))
    for (caller, expect), events in zip(turns, parts, strict=True):
        yield ({"user": caller} if caller else {}) | {"expect": [*_events(expect, events, caller)]}


def _events(
    expect: Expectation, events: list[ConversationEvent], caller: str
) -> Iterator[dict[str, Any]]:
    # Pipecat reports a call, a node and a reply in no fixed order.
    anytime = {"check_from": "turn_start"}
    if expect.calls:
        yield {"event": "function_call", "calls": [{"name": name} for name in expect.calls]}
    if expect.node or expect.calls or not caller:
        for node in (event.text for event in events if event.kind == "entered"):
            yield {"event": "flow_node", "text_matches": [f"^{re.escape(node)}$"]} | anytime
    if not any(event.kind == "said" for event in events):
        return
    # An answer that only calls a function is reported as a response too, with no words.
    yield from ({"event": "response"} | anytime for event in events if event.kind == "called")
    # An action's fixed line is no part of the LLM's response.
    fixed = " ".join(event.text for event in events if event.kind == "spoken")
    patterns = [f"(?i){_words(phrase)}" for phrase in expect.says if not contains(fixed, phrase)]
    patterns += (rf"(?is)\A(?!.*{_words(phrase)})" for phrase in expect.never_says)
    checks = {"text_matches": patterns, "eval": expect.judge}
    yield {"event": "response"} | {key: each for key, each in checks.items() if each} | anytime


def _words(phrase: str) -> str:
    pattern = r"\s+".join(map(re.escape, phrase.split()))
    return rf"(?<![A-Za-z0-9]){pattern}(?![A-Za-z0-9])" if phrase.isascii() else pattern
