"""Rules on functions, and on what their tools return."""

import re

from ...i18n import gettext as _
from ...manifest import Manifest
from ...problems import Problems, Severity
from .results import tool_of
from .survey import FlowSurvey

_SAFE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")


def invalid_names(survey: FlowSurvey) -> Problems:
    for offer in survey.offers:
        if not _SAFE_NAME.fullmatch(offer.function.name):
            message = _(
                "%s has a name that LLM providers refuse, so the caller would get no answer. "
                "Use at most 64 of A to Z, digits, _ and -, starting with a letter or _."
            )
            yield offer.problem("invalid_tool_name", message % offer.describe(), "name")


def shadowed_tools(survey: FlowSurvey, manifest: Manifest) -> Problems:
    tools = manifest.tools
    for offer in survey.offers:
        if offer.function.transition_only and offer.function.name in tools:
            message = _(
                "%s only moves on, so the bot's tool of the same name does not run and its work "
                "for the caller is not done. Have the function run the tool, or rename it."
            )
            yield offer.problem(
                "shadowed_tool", message % offer.describe(), "name", severity="warning"
            )


def refused_results(survey: FlowSurvey, manifest: Manifest) -> Problems:
    """Reported once for each tool, since it is the tool that has to change."""
    first = {o.function.name: o for o in reversed(survey.offers) if not o.function.transition_only}
    for offer in reversed(first.values()):
        tool = tool_of(offer.function, manifest)
        outcomes = tool.outcomes if tool else ()
        always = all(each.is_refused for each in outcomes)
        severity: Severity = "error" if always else "warning"
        if found := next((each.bad_return for each in outcomes if each.bad_return), None):
            message = _(
                "%(function)s runs a tool that can return %(found)s. Pipecat refuses that, and "
                "the call does not move on. Have the tool return (result, TRANSITION_IN_YAML), or "
                "(result, NO_RESPONSE) to stay without a reply."
            ) % {"function": offer.describe(), "found": found}
            yield offer.problem("invalid_tool_return", message, "name", severity=severity)
        if found := next((each.not_json for each in outcomes if each.not_json), None):
            message = _(
                "%(function)s runs a tool whose result can hold a '%(found)s', which JSON cannot. "
                "The call then neither moves on nor replies. Have the tool return only text, "
                "numbers, booleans, lists and dictionaries."
            ) % {"function": offer.describe(), "found": found}
            yield offer.problem("result_not_json", message, "name", severity=severity)
