"""Lists, Find and replace-all in a database of 2,000 flows."""

from contextlib import contextmanager
from functools import partial
from time import perf_counter

from django.db import connection, transaction

from flows_cms.access import Actor
from flows_cms.core.changes.search import Search
from flows_cms.core.format.served import to_served
from flows_cms.editing import replace
from flows_cms.models import Flow, Label, Version

from ..admin.staff import url
from . import flows
from .admin import logged_in, view
from .report import as_long, duration, share
from .timing import race

FLOWS, NODES_EACH = 2000, 10
PATIENCE = 20
"""How many seconds a writer waits for SQLite's lock."""

PAGES = {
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
    client = logged_in()
    paths = [url("flow_changelist"), *(url(name, **query) for name, query in PAGES.values())]
    plain, *times = race(*(partial(view, client, path) for path in paths))
    for name, ms in zip(PAGES, times, strict=True):
        as_long(name, ms, "The plain flow list", plain, at_most=3)

    search = Search("the caller", whole_words=True)
    with time_locked() as held:
        replace(Actor.trusted("bench"), Flow.objects.all(), search, "the guest", previewed=None)
    operation = "Holding SQLite's lock, to replace a word in every node"
    baseline = f"What other writers wait: {PATIENCE} s"
    share(operation, duration(1000 * held[0]), baseline, held[0] / PATIENCE, at_most=0.25)


@contextmanager
def time_locked():
    """Gives a list that gets the seconds from the statement that locks to its commit."""
    held = []

    def watch(execute, sql, *args):
        if not held and sql.startswith('UPDATE "flows_cms_flow"'):
            held.append(perf_counter())
            transaction.on_commit(stop)
        return execute(sql, *args)

    def stop():
        held[0] = perf_counter() - held[0]

    with connection.execute_wrapper(watch):
        yield held


@transaction.atomic
def fill():
    for index in range(FLOWS):
        slug, document = f"flow-{index}", flows.document(NODES_EACH, seed=index)
        if index % 10 == 0:
            # So that each filter has pages to show.
            document["nodes"]["step_1"]["functions"][0]["description"] = "For {{ caller }}."
        document["nodes"]["step_0"]["role_message"] = f"Greet {slug} warmly."
        flow = flows.store(slug, document, live=False)
        document["nodes"]["step_0"]["role_message"] = "An earlier greeting."
        version = Version(flow=flow, number=1, **to_served(document)._asdict())
        Version.objects.bulk_create([version])
        Label.objects.create(flow=flow, name="production", version=version)
