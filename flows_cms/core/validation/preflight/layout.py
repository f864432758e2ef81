"""Rules on how the nodes are joined, going by the links alone."""

from ...graph.walks import stranded_nodes
from ...i18n import gettext as _
from ...problems import Problems
from .survey import FlowSurvey


def unreachable_nodes(survey: FlowSurvey) -> Problems:
    for key in stranded_nodes(survey.graph):
        message = _(
            "%s cannot be reached from the start, so no caller gets there. Lead a function to "
            "it, or delete it."
        )
        yield key.problem("unreachable_node", message % key.describe(), severity="warning")


def dead_ends(survey: FlowSurvey) -> Problems:
    links = survey.graph.links
    anywhere = {link.target for link in links if link.source is None}
    leaving = {link.source for link in links if link.target != link.source}
    for key, node in survey.nodes.items():
        if len(anywhere) > 1 or anywhere - {key} or key in leaving or node.ends_call:
            continue
        # A function that only moves on is meant to leave, even while it has no target yet.
        if not any(f.transition_only and f.transition_to is None for f in node.functions):
            message = _(
                "%s leads nowhere and never ends the call, so the caller stays there until they "
                "hang up. Add a function that moves on, or an action that ends the call."
            )
            yield key.problem("dead_end", message % key.describe(), "functions", severity="warning")
