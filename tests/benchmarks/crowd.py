"""A database of 2,000 flows and 20,000 versions."""

from functools import partial
from time import perf_counter

from django.db import connection, transaction

from flows_cms.core.format.served import to_served
from flows_cms.models import Label, Version

from ..admin.staff import url
from . import fetch, flows
from .admin import logged_in, view
from .servers import Wire, serve
from .timing import race, table

FLOWS, VERSIONS_EACH, NODES_EACH = 2000, 10, 10


def measure(engine):
    fill()
    fetches = fetch.Fetches()
    fetches.add("usual", flows.document(100))
    with serve() as port, Wire(port) as wire:
        row = fetches.row(wire, engine, "100 nodes", "usual")
    table(f"Fetch among {FLOWS:,} flows, {engine}", fetch.COLUMNS, [row])

    client, rows = logged_in(), []
    view(client, url("flow_find"))
    for name, path in {
        "Flow list": url("flow_changelist"),
        "Flow list, filtered by status": url("flow_changelist", status="errors"),
        "Find words that one flow has": url("flow_find", q="greet flow-1234 warmly"),
        "Find words that every flow has": url("flow_find", q="the caller"),
    }.items():
        start = perf_counter()
        view(client, path)
        first = 1000 * (perf_counter() - start)
        rows.append([name, first, *race(partial(view, client, path), seconds=0, rounds=1)])
    table(f"Admin among {FLOWS:,} flows, {engine}", ["Page", "First view, ms", "Later, ms"], rows)


def fill():
    with transaction.atomic():
        for index in range(FLOWS):
            slug, document = f"flow-{index}", flows.document(NODES_EACH, seed=index)
            flow, versions = None, []
            for number in range(1, VERSIONS_EACH + 1):
                document["nodes"]["step_0"]["role_message"] = f"Greet {slug} warmly. ({number})"
                flow = flow or flows.store(slug, document, live=False)
                versions.append(Version(flow=flow, number=number, **to_served(document)._asdict()))
            Version.objects.bulk_create(versions)
            Label.objects.create(flow=flow, name="production", version=versions[-1])
    if connection.vendor == "postgresql":
        # What autovacuum would soon do.
        connection.cursor().execute("ANALYZE")
