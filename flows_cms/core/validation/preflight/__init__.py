"""Pre-flight: what passes both of Pipecat's stages and still spoils a call."""

from collections.abc import Iterable

from ...format.parts import FlowDraft
from ...manifest import Manifest
from ...problems import FlowProblem
from . import actions, functions, layout, state, texts, versions
from .survey import FlowSurvey

_ANY_BOT = (
    texts.invalid_roles,
    texts.system_roles,
    texts.empty_messages,
    texts.malformed_placeholders,
    texts.unfilled_placeholders,
    actions.empty_speech,
    actions.conflicting_handlers,
    actions.actions_after_end,
    actions.mistimed_hangups,
    functions.invalid_names,
    layout.unreachable_nodes,
    layout.dead_ends,
)
_THIS_BOT = (
    state.unset_placeholders,
    actions.unknown_types,
    actions.invalid_handlers,
    functions.shadowed_tools,
    functions.mismatched_branches,
    versions.unsupported_features,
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
