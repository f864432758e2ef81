"""Pre-flight: what passes both of Pipecat's stages and still spoils a call."""

from collections.abc import Iterable

from ...format.parts import FlowDraft
from ...manifest import Manifest
from ...problems import FlowProblem
from . import actions, braces, branches, functions, layout, mentions, state, texts, timing, versions
from .survey import FlowSurvey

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


def preflight_problems(
    flow: FlowDraft, manifest: Manifest | None, samples: Iterable[str] = ()
) -> list[FlowProblem]:
    """Errors and then warnings. What either stage reports is not reported again."""
    survey = FlowSurvey(flow, manifest, samples)
    problems = [problem for rule in _ANY_BOT for problem in rule(survey)]
    if manifest is not None:
        problems += [problem for rule in _THIS_BOT for problem in rule(survey, manifest)]
    return sorted(problems, key=lambda problem: problem.severity != "error")
