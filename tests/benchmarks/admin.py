"""Each admin page and save just after an edit, through the test client and the middleware."""

from functools import partial
from itertools import count
from statistics import median
from time import perf_counter

from django.contrib.auth.models import User
from django.test import Client

from flows_cms.models import Message
from flows_cms.publishing import publish

from ..admin.staff import url
from ..pages import Page
from . import flows
from .report import as_long

ROUNDS = 5
SAVES = {
    "Saving a flow's notes": ("Flow", "notes"),
    "Saving a node's words": ("Node", "messages-0-content"),
    "Renaming a node": ("Node", "name"),
    "Publishing": ("Publish", "note"),
    "Saving a new node": ("Add a node", "name"),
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
            "Delete a node": url("node_delete", self.flow.nodes.get(name="step_2").pk),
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

    def open(self, page):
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
    desks = Desk(client, 1000), Desk(client, 10)
    for prepare, names in (Desk.open, desks[0].pages), (Desk.save, SAVES):
        for name in names:
            large, small = times(desks, prepare, name)
            as_long(name, large, "At 10 nodes", small, at_most=4)


def times(desks, prepare, name):
    """Each desk's median in ms, after one round that is not counted."""
    taken = {desk: [] for desk in desks}
    for desk in desks * (1 + ROUNDS):
        send = prepare(desk, name)
        start = perf_counter()
        send()
        taken[desk].append(1000 * (perf_counter() - start))
    return [median(each[1:]) for each in taken.values()]
