"""A flow's scenarios as the text of a file."""

from django.utils.translation import gettext as _

from ..core.problems import FlowError
from ..core.rehearsal.evals import to_pipecat_eval, why_left_out
from ..core.rehearsal.scenario import scenarios_to_yaml
from ..models import Flow
from .saving import scenarios_of
from .trials import Testbed


def export_scenarios(flow: Flow, at: str | None = None) -> str:
    """``SLUG.scenarios.yaml``, in the names that the draft or the version ``at`` uses."""
    scenarios = scenarios_of(flow)
    if at:
        scenarios = [*map(Testbed.at(flow, at).in_its_names, scenarios)]
    return scenarios_to_yaml(scenarios)


def export_for_eval(flow: Flow, at: str | None = None) -> tuple[str, list[str]]:
    """The script for ``pipecat eval``, and a line on each scenario that it leaves out."""
    walked = [(trial.scenario, trial.walk) for trial in Testbed.at(flow, at).trials()]
    left_out = [line for pair in walked if (line := why_left_out(*pair))]
    if len(left_out) == len(walked):
        message = _("The flow '%s' has no scenarios that a running bot can play.") % flow
        raise FlowError(" ".join([message, *left_out]))
    return to_pipecat_eval(flow.slug, [p for p in walked if not why_left_out(*p)]), left_out
