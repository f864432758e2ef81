"""A bot's fetch over loopback, beside the least that a Django view can do."""

import json
from functools import partial
from itertools import cycle

from flows_cms.access import Actor
from flows_cms.models import Message
from flows_cms.publishing.rollouts import roll_out

from . import flows, variants
from .report import as_fast
from .servers import Wire, new_key, serve
from .timing import race

BASELINES = {
    "SQLite": ("constant", "Constant bytes"),
    "PostgreSQL": ("select", "Constant bytes and `SELECT 1`"),
}
SHAPES = ("10 nodes", "100 nodes", "1,000 nodes", "100 long prompts")
BURST = 20


def measure(engine):
    view, baseline = BASELINES[engine]
    key = f"Authorization: Bearer {new_key()}"
    cases = {}
    for index, name in enumerate(SHAPES):
        slug = flows.store(f"flow-{index}", flows.document(**flows.SHAPES[name])).slug
        cases[name] = slug, [""]
    cases["a rollout"] = rolling_out("trial"), [""]
    cases["a rollout's candidate"] = "trial", ["?candidate=production"]
    values = variants.store_pair()[2]
    # Each request is for another variant, by its phone number.
    numbers = [f"?variant=%2B{each.aliases[0][1:]}" for each in values.variants.values()]
    cases["1,000 variants"] = "varied", numbers

    with serve() as port, Wire(port) as wire:

        def burst(paths):
            for _ in range(BURST):
                wire.get(next(paths), key)

        def compare(*sides):
            times = race(*(partial(burst, cycle(paths)) for paths in sides))
            return [total / BURST for total in times]

        assert b"Smiles 7 gives" in wire.get(f"/api/flows/varied/{numbers[7]}", key)
        assert b"On trial" in wire.get("/api/flows/trial/?candidate=production", key)
        for name, (slug, queries) in cases.items():
            paths, constant = [f"/api/flows/{slug}/{q}" for q in queries], f"/{view}/{slug}/"
            nodes = [json.loads(wire.get(path, key))["nodes"] for path in (paths[0], constant)]
            assert nodes[0].keys() == nodes[1].keys()
            ours, theirs = compare(paths, [constant])
            as_fast(f"{engine}, {name}", ours, baseline, theirs, at_least=0.8)
        varied, plain = compare(paths, ["/api/flows/plain/"])
        as_fast(f"{engine}, 1,000 variants", varied, "A fetch with none", plain, at_least=0.8)


def rolling_out(slug):
    flow = flows.store(slug, flows.document(100))
    Message.objects.filter(node__flow=flow, node__name="step_0").update(content="On trial")
    roll_out(Actor.trusted(""), flow.pk, "production", 10, previewed=None)
    return slug
