"""Which of a tool's results take which of a function's links."""

from collections import defaultdict

from ...format.parts import Branch, Function, Offer
from ...graph.links import Link, function_links
from ...manifest import Handler, Manifest, Outcome


def tool_of(function: Function, manifest: Manifest) -> Handler | None:
    """The tool that the function runs, if the bot has it and it is valid."""
    tool = None if function.transition_only else manifest.handlers.get(function.name)
    return None if tool is None or tool.fault or tool.tool_fault else tool


def branch_values(function: Function, manifest: Manifest) -> tuple[str, ...] | None:
    """Every value of the field that the function branches on, if the tool's code shows them."""
    tool, branch = tool_of(function, manifest), function.transition_to
    if tool and tool.results and isinstance(branch, Branch):
        return tool.results.get(branch.field) or None
    return None


def possible_links(offer: Offer, manifest: Manifest) -> list[Link | None]:
    """The links that calling a function can take. None means staying."""
    function = offer.function
    links = {link.case: link for link in function_links(offer)}
    tool = tool_of(function, manifest)
    values = branch_values(function, manifest) or [*links, None]
    taken = [links.get(case) for case in dict.fromkeys(v if v in links else None for v in values)]
    return [*taken, None] if tool and tool.may_stay and None not in taken else taken


def moving_outcomes(tool: Handler) -> list[Outcome]:
    """Those that Pipecat accepts, and looks for a transition for."""
    return [each for each in tool.outcomes if not (each.stays or each.is_refused)]


def outcomes_by_value(
    tool: Handler, branch: Branch, case: str | None
) -> dict[str | None, list[Outcome]]:
    """The outcomes that take a case, or else match none. Those under None may have any value."""
    found: dict[str | None, list[Outcome]] = defaultdict(list)
    for outcome in moving_outcomes(tool):
        for value in outcome.values.get(branch.field, (None,) if outcome.more_fields else ()):
            if value is None or (value not in branch.cases if case is None else value == case):
                found[value].append(outcome)
    return found


def staying_outcomes(tool: Handler, function: Function, loop: Link | None) -> list[Outcome]:
    """Those that leave the call in its node: by taking ``loop``, or by taking no link at all."""
    to, moving = function.transition_to, moving_outcomes(tool)
    staying = [each for each in tool.outcomes if each.stays or each.is_refused]
    if not isinstance(to, Branch):
        return staying + moving if loop or to is None else staying
    by_value = outcomes_by_value(tool, to, loop and loop.case) if loop or not to.default else {}
    staying += (each for group in by_value.values() for each in group)
    return staying + [each for each in moving if to.field not in each.values]
