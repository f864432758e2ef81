import json

import pytest

from .deployment import EXAMPLES

TEXTS = [
    "  edges, a tab\tand blank lines \n\n\n",
    "\nwindows\r\nold mac\rnext line\x85separators\u2028\u2029end",
    "\ufeffmark, no-break\xa0space, bell\x07, \U0001f6b2 مرحبا e\u0301",
    "- key: 'single' \"double\" \\ # comment %s &anchor *alias !tag\n---\n...",
    "a long line  with  doubled  spaces " * 20,
    *["null", "~", "no", "0o17", "1e3", "2024-01-01", "12:30", "=", "<<", " "],
]
VALUES = {"z": 1.0, "a": 1e20, "big": 2**70, "none": None, "": [True, "true", {}], "texts": TEXTS}
NAMES = ["null", "1", "é / ü", "no"]
AWKWARD = {
    "initial_node": "null",
    "nodes": {
        name: {
            "role_message": text,
            "task_messages": [{"role": "developer", "content": text} for text in TEXTS],
            "functions": [
                {
                    "name": "go",
                    "transition_only": True,
                    "description": text,
                    "transition_to": NAMES[(place + 1) % len(NAMES)],
                }
            ],
            "post_actions": [{"type": "log_outcome", **VALUES}],
            "metadata": VALUES,
        }
        for place, (name, text) in enumerate(zip(NAMES, TEXTS, strict=False))
    },
}
SLUGS = ["awkward", "bike_hire", "bike_repair", "repair_status"]
NATURAL_KEYS = ["--natural-foreign", "--natural-primary"]


def fill(site):
    file = site.folder / "awkward.json"
    file.write_text(json.dumps(AWKWARD))
    site.manage("flows_import", EXAMPLES, file, "--publish")
    replacing = ["flows_import", "--replace", "--slug=bike_repair"]
    site.manage(*replacing, EXAMPLES / "bike_hire.yaml", "--publish=staging")
    site.manage(*replacing, EXAMPLES / "repair_status.yaml")
    site.manage("flows_publish", "awkward", "--label=staging", "--note", "".join(TEXTS))
    site.manage("flows_unpublish", "awkward", "--label=staging")


def everything(site, server):
    """What staff and bots can see, and the history, without any primary key."""
    seen = {slug: site.manage("flows_export", slug) for slug in SLUGS}
    for slug, query in [*((slug, "") for slug in SLUGS), ("bike_repair", "?label=staging")]:
        response = server.fetch(slug, query)
        assert response.status == 200
        seen[slug, query] = response.headers["ETag"], response.body
    for model in ["Flow", "Node", "Version", "Label", "LabelMove", "KeptDraft", "ApiKey"]:
        dump = json.loads(site.manage("dumpdata", f"flows_cms.{model}", *NATURAL_KEYS))
        seen[model] = sorted(json.dumps(row["fields"]) for row in dump)
    return seen


@pytest.mark.parametrize("keys", [[], NATURAL_KEYS], ids=["primary keys", "natural keys"])
@pytest.mark.parametrize("engines", ["sqlite sqlite", "sqlite postgres sqlite"])
def test_a_yaml_dump_loads_identically_and_is_served_at_once(deploy, engines, keys):
    source, *targets = map(deploy, engines.split())
    fill(source)
    server = source.serve()
    assert json.loads(server.fetch("awkward").body) == AWKWARD
    original = everything(source, server)

    for target in targets:
        target.manage("flush", "--noinput")
        server = target.serve()
        server.key = target.key = source.key
        dump = source.folder / "dump.yaml"
        source.manage("dumpdata", "flows_cms", "--format=yaml", *keys, "--output", dump)
        target.manage("loaddata", dump)
        assert everything(target, server) == original
        source = target

    for target in targets:
        assert "version 3 is now live" in target.manage("flows_publish", "bike_repair")
        target.manage("flows_import", EXAMPLES / "bike_hire.yaml", "--slug=later", "--publish")
