"""Each admin page and save, through Django's test client and the site's middleware."""

from functools import partial
from itertools import count
from statistics import median
from time import perf_counter

from django.contrib.auth.models import User
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from flows_cms.models import Message
from flows_cms.publishing import publish

from ..admin.staff import url
from ..pages import Page
from . import flows
from .timing import at_most, table

SIZES = (10, 500, 1000)
ROUNDS = 5
COLUMNS = ["Page", "10 nodes, ms", "500, ms", "1,000, ms", "1,000 ÷ 10", "Queries at each size"]
SAVES = {
    "A flow's notes": ("Flow", "notes"),
    "A node's words": ("Node", "messages-0-content"),
    "A node's name": ("Node", "name"),
    "Publishing": ("Publish", "note"),
    "A new node": ("Add a node", "name"),
}

editions = count()


def logged_in():
    client = Client(SERVER_NAME="127.0.0.1")
    client.force_login(User.objects.create_superuser("admin"))
    return client


def view(client, path):
    response = client.get(path)
    assert response.status_code == 200
    return response


class Desk:
    """Someone at work on one flow. Each method prepares a request, and returns it unsent."""

    def __init__(self, client, size):
        self.client = client
        self.flow = flows.store(f"flow-{size}-nodes", flows.document(size))
        self.node = self.flow.nodes.get(name="step_1")
        self.edit()
        publish(self.flow)
        pk = self.flow.pk
        self.pages = {
            "Flow list": url("flow_changelist", q=self.flow.slug),
            "Flow": url("flow_change", pk),
            "Node": url("node_change", self.node.pk),
            "Add a node": url("node_add", flow=pk),
            "Delete a node": url("node_delete", self.node.pk),
            "Map": url("flow_map", pk),
            "Publish": url("flow_publish", pk),
            "Roll back": url("flow_publish", pk, at=1),
            "History": url("flow_history", pk),
            "Read a version": url("flow_version", pk, at=1),
            "Compare versions": url("flow_compare", pk, old=1, new=2),
            "Restore": url("flow_restore", pk, at=1),
            "Rehearse": url("flow_rehearse", pk),
            "Find": url("flow_find", flow=pk, q="edition"),
        }

    def edit(self):
        """A rename as well as new words, so that the map has to be laid out again too."""
        edition = next(editions)
        Message.objects.filter(node=self.node).update(content=f"Edition {edition}")
        self.flow.nodes.filter(pk=self.node.pk).update(name=f"edited_{edition}")

    def warm(self, page):
        view(self.client, self.pages[page])
        return partial(view, self.client, self.pages[page])

    def cold(self, page):
        self.edit()
        return partial(view, self.client, self.pages[page])

    def save(self, name):
        page, field = SAVES[name]
        self.edit()
        fields = Page(view(self.client, self.pages[page]).text).fields
        fields[field] = f"typed_{next(editions)}"

        def send():
            assert self.client.post(self.pages[page], fields).status_code == 302

        return send


def measure(engine):
    client = logged_in()
    desks = [Desk(client, size) for size in SIZES]
    for title, prepare, pages in (
        ("Admin pages, warm: viewed again with no edit between", Desk.warm, desks[0].pages),
        ("Admin pages, cold: the first view after an edit", Desk.cold, desks[0].pages),
        ("Admin saves, up to the redirect", Desk.save, SAVES),
    ):
        table(title, COLUMNS, [row(desks, prepare, page) for page in pages])


def row(desks, prepare, page):
    queries, times = [], {desk: [] for desk in desks}
    for desk in desks:
        prepare(desk, page)()
        send = prepare(desk, page)
        with CaptureQueriesContext(connection) as captured:
            send()
        queries.append(str(len(captured)))
    for desk in desks * ROUNDS:
        send = prepare(desk, page)
        start = perf_counter()
        send()
        times[desk].append(1000 * (perf_counter() - start))
    small, medium, large = map(median, times.values())
    return [page, small, at_most(medium, 300), large, at_most(large / small, 4), ", ".join(queries)]
