"""Rules on how the nodes are joined, going by the links alone."""

from ...format.parts import Node
from ...graph.walks import nodes_leading_to, reading_order, stranded_nodes
from ...i18n import gettext as _
from ...problems import Problems
from ..structure import structure_problems
from .survey import FlowSurvey, listed
from .timing import hands_call_over, says_farewell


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
        if key in leaving or _ends_here(node):
            continue
        if len(anywhere) > 1 or anywhere - {key}:
            # Global functions lead on from here, but nobody asks for one after a goodbye.
            prompts = " ".join(message.content for message in node.task_messages)
            is_meant = any(function.name in prompts for function in survey.flow.global_functions)
            if is_meant or not says_farewell(node):
                continue
            message = _(
                "%s says goodbye but never ends the call, so the caller stays on a silent line. "
                "Add an action that ends the call."
            )
        else:
            message = _(
                "%s leads nowhere and never ends the call, so the caller stays there until they "
                "hang up. Add a function that moves on, or an action that ends the call."
            )
        yield key.problem("dead_end", message % key.describe(), "functions", severity="warning")


def endless_loops(survey: FlowSurvey) -> Problems:
    graph = survey.graph
    hanging_up = {key for key, node in survey.nodes.items() if node.ends_call}
    if not hanging_up or len(hanging_up | nodes_leading_to(graph, hanging_up)) == len(graph.nodes):
        return
    leaving = {link.source for link in graph.links if link.target != link.source}
    # Other rules speak of nodes that lead nowhere, of loose ends and of stranded nodes.
    ends = {key for key, node in graph.nodes.items() if key not in leaving or _ends_here(node)}
    fine = ends | nodes_leading_to(graph, ends)
    if len(fine) == len(graph.nodes) or structure_problems(survey.flow) or stranded_nodes(graph):
        return
    trapped = [key for key in reading_order(graph) if key not in fine and key in survey.nodes]
    if trapped:
        message = _(
            "%(node)s is in a loop with no way out: from %(nodes)s, no route leads to the end "
            "of the call. Lead one of their functions onward."
        ) % {"node": trapped[-1].describe(), "nodes": listed([str(key) for key in trapped])}
        yield trapped[-1].problem("endless_loop", message, "functions", severity="warning")


def _ends_here(node: Node) -> bool:
    """Whether the node lets go of the caller, or has a way on that has yet to be chosen."""
    return (
        node.ends_call
        or any(hands_call_over(action) for _path, action in node.actions())
        or any(f.transition_only and f.transition_to is None for f in node.functions)
    )
