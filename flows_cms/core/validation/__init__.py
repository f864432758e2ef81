"""Every check of a flow, in the order in which their problems are best repaired."""

from collections.abc import Iterable

from ..format.parts import FlowDraft
from ..graph.links import FlowGraph
from ..manifest import Manifest
from ..problems import FlowProblem
from .findings import Findings, unchecked_line
from .preflight import preflight
from .preflight.survey import FlowSurvey
from .references import reference_problems
from .structure import structure_problems

__all__ = ["Findings", "all_problems", "check", "stage_problems", "unchecked_line"]


def stage_problems(flow: FlowDraft, manifest: Manifest | None) -> list[FlowProblem]:
    """Why Pipecat would refuse the flow: stage one, and with a manifest stage two."""
    problems = structure_problems(flow)
    if manifest is not None:
        problems += reference_problems(flow, manifest)
    return problems


def check(flow: FlowDraft, manifest: Manifest | None, *, samples: Iterable[str] = ()) -> Findings:
    """Both stages and then pre-flight, with what could not be verified.

    ``samples`` are the dotted keys of the flow's sample values. They only help to spot a slip.
    """
    survey = FlowSurvey(FlowGraph(flow), manifest, samples)
    return Findings.of(stage_problems(flow, manifest) + preflight(survey, manifest).problems)


def all_problems(flow: FlowDraft, manifest: Manifest | None) -> list[FlowProblem]:
    """Both stages and then pre-flight. The flow may be half built."""
    return check(flow, manifest).problems
