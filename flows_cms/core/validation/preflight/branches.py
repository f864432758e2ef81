"""Rules on branches, against what their tools return."""

import re
from collections.abc import Collection
from functools import cache

from ...format.parts import Branch, NodeKey, Offer
from ...graph.links import function_links
from ...i18n import gettext as _
from ...manifest import Handler, Manifest
from ...problems import FlowProblem, Problems, suggestion
from .results import moving_outcomes, possible_links, tool_of
from .spelling import slip_of
from .survey import FlowSurvey, listed

_FIELD = ("transition_to", "field")
_CASES = ("transition_to", "cases")
_QUOTED = re.compile(r"""["'`]([\w -]{1,80})["'`]""")


def mismatched_branches(survey: FlowSurvey, manifest: Manifest) -> Problems:
    @cache
    def is_shut(key: NodeKey) -> bool:
        """Whether none of the node's own functions can take a call out of it."""
        node = survey.graph.nodes[key]
        offers = (Offer(key, *each) for each in enumerate(node.functions))
        links = (link for offer in offers for link in possible_links(offer, manifest))
        return not node.ends_call and all(link is None or link.target == key for link in links)

    for offer in survey.offers:
        branch, tool = offer.function.transition_to, tool_of(offer.function, manifest)
        if not (tool and isinstance(branch, Branch)):
            continue
        if tool.outcomes and all(each.is_refused for each in tool.outcomes):
            continue  # That is reported, and its results mean nothing until it is mended.
        fields = tool.results or {}
        if branch.field not in fields:
            yield _unknown_field(offer, branch, tool)
            continue
        if values := fields[branch.field]:
            if not set(values).issuperset(branch.cases):
                shut = offer.owner is not None and is_shut(offer.owner)
                yield from _impossible_cases(offer, dict.fromkeys(values), shut=shut)
        else:
            yield from _unseen_cases(offer, branch, tool)
        if branch.default:
            yield from _skipped_default(offer, branch, tool)


def _unknown_field(offer: Offer, branch: Branch, tool: Handler) -> FlowProblem:
    details = {"function": offer.describe(), "field": branch.field}
    if tool.results is None or tool.more_fields:
        meant = slip_of(branch.field, tool.results or ()) or _field_with_cases(branch, tool)
        return _suspect_field(offer, branch, meant) if meant else _unchecked(offer, branch)
    message = _(
        "%(function)s branches on '%(field)s', which the tool's result never has. The "
        "call would never move on, not even to the default."
    )
    if tool.results:
        advice = _("Use one of %s.") % listed(tool.results)
    else:
        advice = _("The result has no fields, so lead to one node instead.")
    return offer.problem("unknown_branch_field", f"{message % details} {advice}", *_FIELD)


def _field_with_cases(branch: Branch, tool: Handler) -> str | None:
    """Another field that was seen with all the values that the branch tests for."""
    words = branch.cases.keys() - {"true", "false"}
    for name, values in (tool.results or {}).items():
        if words and name != branch.field and words <= set(values or tool.seen.get(name, ())):
            return name
    return None


def _suspect_field(offer: Offer, branch: Branch, meant: str) -> FlowProblem:
    message = _(
        "%(function)s branches on '%(field)s', but the tool was not seen to put these cases "
        "there. If it does not, the call never moves on. Correct the field, or have it added to "
        "the tool's return type."
    ) % {"function": offer.describe(), "field": branch.field}
    message += suggestion(meant)
    return offer.problem("unknown_branch_field", message, *_FIELD, severity="warning")


def _impossible_cases(offer: Offer, values: Collection[str], *, shut: bool) -> Problems:
    for link in function_links(offer):
        if link.case is None or link.case in values:
            continue
        if closes := shut and link.target != offer.owner:
            message = _(
                "%(function)s has a case for '%(case)s', which the tool never returns. No other "
                "way leads out of the node, so the caller would be stuck. Use one of %(values)s."
            )
        else:
            message = _(
                "%(function)s has a case for '%(case)s', which the tool never returns, so no "
                "caller goes that way. Use one of %(values)s, or remove the case."
            )
        message %= {"function": offer.describe(), "case": link.case, "values": listed(values)}
        yield offer.problem(
            "impossible_case",
            message,
            *_CASES,
            link.case,
            severity="error" if closes else "warning",
        )


def _unseen_cases(offer: Offer, branch: Branch, tool: Handler) -> Problems:
    """Where the field may have values that were not read, a case can only be suspect."""
    seen = tool.seen.get(branch.field, ())
    spelled = [
        each.values.get(branch.field, (None,) * each.more_fields) for each in moving_outcomes(tool)
    ]
    # Every result spells the value out, though a spread or other code could replace it.
    all_seen = any(spelled) and not any(None in values for values in spelled)
    described = " ".join([tool.description, *(each.description for each in tool.parameters)])
    known = dict.fromkeys([*seen, *_QUOTED.findall(described), "true", "false"])
    unseen = [case for case in branch.cases if case not in seen]
    if unseen and len(unseen) == len(branch.cases) and (meant := _field_with_cases(branch, tool)):
        yield _suspect_field(offer, branch, meant)
        return
    spare = [word for word in known if word not in branch.cases]
    for case in unseen:
        meant = None if case in known else slip_of(case, spare)
        if not (meant or all_seen):
            continue
        message = _(
            "%(function)s has a case for '%(case)s', which the tool was not seen to return. If "
            "it does not, no caller goes that way. Correct the case, or have it added to the "
            "tool's return type."
        ) % {"function": offer.describe(), "case": case}
        message += suggestion(meant) or " " + _("It does return %s.") % listed(seen)
        yield offer.problem("impossible_case", message, *_CASES, case, severity="warning")
    if unseen and not all_seen:
        yield _unchecked(offer, branch)


def _skipped_default(offer: Offer, branch: Branch, tool: Handler) -> Problems:
    usual = (each for each in moving_outcomes(tool) if not (each.more_fields or each.guarded))
    if any(branch.field not in each.values for each in usual):
        message = _(
            "%(function)s branches on '%(field)s', which some of the tool's results lack. The "
            "call then stays where it is, and does not take the default. Branch on a field that "
            "every result has, or have the tool always give this one."
        ) % {"function": offer.describe(), "field": branch.field}
        yield offer.problem("skipped_default", message, *_FIELD, severity="warning")


def _unchecked(offer: Offer, branch: Branch) -> FlowProblem:
    message = _(
        "the cases of '%(tool)s' (annotate it -> tuple[Result, object], where Result is a "
        "TypedDict with %(field)s: Literal[...])"
    ) % {"field": branch.field, "tool": offer.function.name}
    return offer.problem("unchecked_branch", message, "transition_to", severity="unchecked")
