"""Rules on functions, and on branches against what their tools return."""

import re

from ...format.parts import Branch, Function, Offer
from ...i18n import gettext as _
from ...manifest import Manifest
from ...problems import Problems
from .survey import FlowSurvey, listed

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


def mismatched_branches(survey: FlowSurvey, manifest: Manifest) -> Problems:
    for offer in survey.offers:
        branch = offer.function.transition_to
        if not isinstance(branch, Branch):
            continue
        fields = _results(offer.function, manifest)
        if fields is not None and branch.field not in fields:
            message = _(
                "%(function)s branches on '%(field)s', which the tool's result never has. The "
                "call would never move on, not even to the default."
            ) % {"function": offer.describe(), "field": branch.field}
            if fields:
                message += " " + _("Use one of %s.") % listed(fields)
            else:
                message += " " + _("The result has no fields, so lead to one node instead.")
            yield offer.problem("unknown_branch_field", message, "transition_to", "field")
        elif branch.cases and (values := branch_values(offer.function, manifest)):
            yield from _cases(offer, branch, dict.fromkeys(values))
        elif offer.function.name in manifest.tools:
            message = _(
                "the branch on '%(field)s' (give '%(tool)s' a return type that lists its values)"
            )
            message %= {"field": branch.field, "tool": offer.function.name}
            yield offer.problem("unchecked_branch", message, "transition_to", severity="unchecked")


def _cases(offer: Offer, branch: Branch, values: dict[str, None]) -> Problems:
    path = ("transition_to", "cases")
    for case in branch.cases:
        if case not in values:
            message = _(
                "%(function)s has a case for '%(case)s', which the tool never returns, so no "
                "caller goes that way. Use one of %(values)s, or remove the case."
            ) % {"function": offer.describe(), "case": case, "values": listed(values)}
            yield offer.problem("impossible_case", message, *path, case, severity="warning")
    if not branch.default and (unhandled := [v for v in values if v not in branch.cases]):
        message = _(
            "%(function)s has no case for %(values)s and no default, so with such a result the "
            "caller stays in the same node. Add a case or a default; it may lead back here."
        ) % {"function": offer.describe(), "values": listed(unhandled)}
        yield offer.problem("unhandled_case", message, *path, severity="warning")


def branch_values(function: Function, manifest: Manifest) -> tuple[str, ...] | None:
    """Every value of the field that the function branches on, if the tool's code shows them."""
    fields = _results(function, manifest)
    if fields is None or not isinstance(function.transition_to, Branch):
        return None
    return fields.get(function.transition_to.field) or None


def _results(function: Function, manifest: Manifest) -> dict[str, tuple[str, ...] | None] | None:
    tool = manifest.handlers.get(function.name)
    if function.transition_only or tool is None or tool.fault or tool.tool_fault:
        return None
    return tool.results
