"""A database of 2,000 flows and 20,000 versions."""

from contextlib import contextmanager
from functools import partial
from multiprocessing import get_context
from statistics import median
from time import perf_counter, process_time

import django
from django.contrib.auth.models import User
from django.db import connection, transaction
from django.test import Client
from django.urls import reverse

from flows_cms.access import Actor
from flows_cms.core.changes.search import Search
from flows_cms.core.format.served import to_served
from flows_cms.editing import replace, undo
from flows_cms.models import Flow, Label, Version

from ..admin.staff import url
from . import fetch, flows
from .admin import logged_in, view
from .servers import Wire, serve
from .timing import at_most, race, table

FLOWS, VERSIONS_EACH, NODES_EACH = 2000, 10, 10
PATIENCE = 20
"""How many seconds a writer waits for SQLite's lock."""

PAGES = {
    "Flow list": ("flow_changelist", {}),
    "Filtered: has errors": ("flow_changelist", {"status": "errors"}),
    "Filtered: unpublished changes": ("flow_changelist", {"status": "changed"}),
    "Filtered: the bot cannot run it": ("flow_changelist", {"status": "broken"}),
    "Find words that one flow has": ("flow_find", {"q": "greet flow-1234 warmly"}),
    "Find words that every flow has": ("flow_find", {"q": "the caller"}),
    "Find, matching case, what none has": ("flow_find", {"q": "CALLER", "match_case": "on"}),
    "Find the closest texts": (
        "flow_find",
        {"q": "Sorry, shall I repeat your booking date slowly?"},
    ),
}


def measure(engine):
    fill()
    fetches = fetch.Fetches()
    fetches.add("usual", flows.document(100))
    with serve() as port, Wire(port) as wire:
        row = fetches.row(wire, engine, "100 nodes", "usual")
    table(f"Fetch among {FLOWS:,} flows, {engine}", fetch.COLUMNS, [row])

    pages(engine)
    replacing(engine)


def pages(engine):
    client = logged_in()
    paths = [url(name, **query) for name, query in PAGES.values()]
    first = [cpu_and_clock(partial(view, client, path))[1] for path in paths]
    later = race(*(partial(view, client, path) for path in paths))
    with get_context("spawn").Pool(1, django.setup, maxtasksperchild=1) as pool:
        turns = [pool.map(first_view, paths, chunksize=1) for _turn in range(3)]
    new = [median(times) for times in zip(*turns, strict=True)]
    rows = [
        [name, ms, at_most(ms / later[0], 3), at_most(cold / new[0], 3), once]
        for name, ms, cold, once in zip(PAGES, later, new, first, strict=True)
    ]
    columns = ["Page", "ms", "÷ flow list", "The same in a new worker", "Nothing stored yet, ms"]
    table(f"Admin among {FLOWS:,} flows, {engine}", columns, rows)


def first_view(path):
    """In a process that has served only the admin's index."""
    client = Client(SERVER_NAME="127.0.0.1")
    client.force_login(User.objects.get())
    view(client, reverse("admin:index"))
    return cpu_and_clock(partial(view, client, path))[1]


def replacing(engine):
    actor, search, steps = Actor.trusted("bench"), Search("the caller", whole_words=True), []

    def replace_all():
        steps.append(replace(actor, Flow.objects.all(), search, "the guest", previewed=None).step)

    # PostgreSQL locks only those flows, and its writers do not give up.
    rows, target = [], 0.25 if engine == "SQLite" else None
    for name, run in {"Replace": replace_all, "Undo": lambda: undo(actor, steps[0])}.items():
        with time_locked() as held:
            cpu, clock = cpu_and_clock(run)
        rows.append([name, clock / 1000, cpu / 1000, *held, at_most(held[0] / PATIENCE, target)])
    columns = [
        "Operation",
        "s",
        "CPU, s",
        "Locked, s",
        "CPU while locked, s",
        f"Locked ÷ {PATIENCE} s",
    ]
    table(f"A word in every node of {FLOWS:,} flows, {engine}", columns, rows)


def cpu_and_clock(run):
    """In ms. PostgreSQL's own work shows only on the clock."""
    cpu, clock = process_time(), perf_counter()
    run()
    return 1000 * (process_time() - cpu), 1000 * (perf_counter() - clock)


@contextmanager
def time_locked():
    """Gives the seconds, on the clock and of CPU, from the statement that locks to its commit."""
    held = []

    def watch(execute, sql, *args):
        if not held and sql.startswith('UPDATE "flows_cms_flow"'):
            held.extend([perf_counter(), process_time()])
            transaction.on_commit(stop)
        return execute(sql, *args)

    def stop():
        held[:] = perf_counter() - held[0], process_time() - held[1]

    with connection.execute_wrapper(watch):
        yield held


def fill():
    with transaction.atomic():
        for index in range(FLOWS):
            slug, document = f"flow-{index}", flows.document(NODES_EACH, seed=index)
            if index % 10 == 0:
                # So that each filter has pages to show.
                document["nodes"]["step_1"]["functions"][0]["description"] = "For {{ caller }}."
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
