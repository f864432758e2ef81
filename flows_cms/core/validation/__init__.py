"""Every check of a flow, in the order in which their problems are best repaired."""

from ..format.parts import FlowDraft
from ..manifest import Manifest
from ..problems import FlowProblem
from .preflight import preflight_problems
from .references import reference_problems
from .structure import structure_problems


def stage_problems(flow: FlowDraft, manifest: Manifest | None) -> list[FlowProblem]:
    """Why Pipecat would refuse the flow: stage one, and with a manifest stage two."""
    problems = structure_problems(flow)
    if manifest is not None:
        problems += reference_problems(flow, manifest)
    return problems


def all_problems(flow: FlowDraft, manifest: Manifest | None) -> list[FlowProblem]:
    """Both stages and then pre-flight. The flow may be half built."""
    return stage_problems(flow, manifest) + preflight_problems(flow, manifest)
