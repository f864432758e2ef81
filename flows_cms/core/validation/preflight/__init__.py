"""Pre-flight: what passes both of Pipecat's stages and still spoils a call."""

from collections.abc import Callable
from typing import NamedTuple

from ...format.parts import NodeKey
from ...manifest import Manifest
from ...problems import FlowProblem, Problems
from . import actions, braces, branches, functions, layout, mentions, state, texts, timing, versions
from .survey import FlowSurvey

Rule = Callable[..., Problems]

_ANY_BOT = (
    texts.invalid_roles,
    texts.system_roles,
    texts.empty_messages,
    texts.unclear_descriptions,
    braces.malformed_placeholders,
    braces.unfilled_placeholders,
    mentions.absent_functions,
    actions.empty_speech,
    actions.conflicting_handlers,
    actions.ignored_keys,
    actions.mistyped_types,
    timing.actions_after_end,
    timing.mistimed_hangups,
    timing.early_handovers,
    timing.silent_hangups,
    functions.invalid_names,
    layout.unreachable_nodes,
    layout.dead_ends,
    layout.endless_loops,
)
_THIS_BOT = (
    state.unset_keys,
    actions.unknown_types,
    actions.invalid_handlers,
    actions.missing_keys,
    functions.shadowed_tools,
    functions.refused_results,
    branches.mismatched_branches,
    texts.undescribed_tools,
    versions.unsupported_features,
    versions.unanswered_results,
    versions.interruptible_actions,
)
# What these find in a node depends only on it, the manifest and the survey's ``state_names``.
_NODE_BY_NODE = {
    texts.invalid_roles,
    texts.unclear_descriptions,
    braces.malformed_placeholders,
    braces.unfilled_placeholders,
    actions.empty_speech,
    actions.mistyped_types,
    actions.invalid_handlers,
    timing.actions_after_end,
    timing.mistimed_hangups,
    timing.early_handovers,
    timing.silent_hangups,
    functions.invalid_names,
    functions.shadowed_tools,
    branches.mismatched_branches,
    versions.unanswered_results,
}


class Preflight(NamedTuple):
    problems: list[FlowProblem]
    """Errors and then warnings. What either stage reports is not reported again."""

    by_node: dict[Rule, list[tuple[NodeKey | None, FlowProblem]]]
    """Those of each rule that goes node by node."""


def preflight(
    survey: FlowSurvey, manifest: Manifest | None, earlier: Preflight | None = None
) -> Preflight:
    """Rules that go node by node repeat the ``earlier`` result for the survey's unchanged nodes."""
    rules: dict[Rule, tuple[Manifest, ...]] = dict.fromkeys(_ANY_BOT, ())
    if manifest is not None:
        rules.update(dict.fromkeys(_THIS_BOT, (manifest,)))
    changed = survey.without(survey.unchanged) if earlier else survey
    places = {key: place for place, key in enumerate([*survey.graph.nodes, None])}
    problems: list[FlowProblem] = []
    by_node = {}
    for rule, arguments in rules.items():
        if rule not in _NODE_BY_NODE:
            problems += rule(survey, *arguments)
            continue
        found = [(NodeKey.split(each.path)[0], each) for each in rule(changed, *arguments)]
        if earlier:
            found += (each for each in earlier.by_node[rule] if each[0] in survey.unchanged)
        by_node[rule] = sorted(found, key=lambda each: places[each[0]])
        problems += (problem for _key, problem in by_node[rule])
    return Preflight(sorted(problems, key=lambda problem: problem.severity != "error"), by_node)
