"""Flows that carry one mark in every node, so that a mixture of two drafts is plain to see."""

import json
from itertools import pairwise


def marked(mark, size=8):
    names = [f"step_{number}" for number in range(size)]
    nodes = {
        name: {"task_messages": [{"role": "developer", "content": str(mark)}]} for name in names
    }
    for name, following in pairwise(names):
        onward = {"name": "go_on", "transition_only": True, "description": "The caller agrees."}
        nodes[name]["functions"] = [onward | {"transition_to": following}]
    nodes[names[-1]]["post_actions"] = [{"type": "end_conversation"}]
    return {"initial_node": names[0], "nodes": nodes}


def importing(site, mark, size=8):
    """The command that imports a marked flow as "steps"."""
    file = site.folder / f"{mark}.json"
    file.write_text(json.dumps(marked(mark, size)))
    return "flows_import", file, "--slug=steps"


def exported(site, *options):
    return json.loads(site.manage("flows_export", "steps", "--format=json", *options))
