"""Export, diff and search at each size, and how long the commands take to start."""

import subprocess
import sys
from functools import partial

from flows_cms.core.changes.diff import changes
from flows_cms.core.changes.search import Search
from flows_cms.core.changes.snapshot import Snapshot
from flows_cms.drafts.exporting import export
from flows_cms.drafts.finding import find
from flows_cms.models import Flow

from . import flows
from .timing import race, table

COMMANDS = {
    "Python alone": "-c pass",
    "Importing aiohttp": "-c __import__('aiohttp')",
    "Importing the client, which defers aiohttp": "-c __import__('flows_cms.client')",
    "`flows-cms --help`": "-c __import__('flows_cms.client.cli').client.cli.main() --help",
    "`manage.py check`": "manage.py check",
    "`manage.py flows_export`, 10 nodes": "manage.py flows_export flow-0",
    "`manage.py flows_validate`, 10 nodes": "manage.py flows_validate flow-0",
}


def measure(engine):
    rows = []
    for index, (name, shape) in enumerate(flows.SHAPES.items()):
        document, rewritten = flows.document(**shape), flows.document(**shape, seed=1)
        flow = flows.store(f"flow-{index}", document)
        times = race(
            partial(export, flow),
            partial(export, flow, format="json"),
            partial(changes, Snapshot.of(document), Snapshot.of(rewritten)),
            lambda flow=flow: list(find(Flow.objects.filter(pk=flow.pk), Search("the caller"))),
            seconds=0.3,
        )
        rows.append([name, *times])
    columns = ["Flow", "Export YAML", "Export JSON", "List changes, every node rewritten", "Search"]
    table("Export, diff and search, in ms", columns, rows)

    run = partial(subprocess.run, check=True, capture_output=True)
    starts = (partial(run, [sys.executable, *line.split()]) for line in COMMANDS.values())
    table("Start-up", ["Command", "ms"], zip(COMMANDS, race(*starts, rounds=3), strict=True))
