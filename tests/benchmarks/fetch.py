"""A bot's fetch over loopback, beside other ways to serve the same document."""

import gzip
import json
from functools import partial
from statistics import median

from django.contrib.auth.models import User
from rest_framework.authtoken.models import Token

from . import flows
from .models import StoredFlow
from .servers import Wire, new_key, serve
from .timing import at_least, at_most, race, table

NESTED_TARGETS = {
    "SQLite": {"10 nodes": 15, "100 nodes": 60, "1,000 nodes": 200},
    "PostgreSQL": {"10 nodes": 12, "100 nodes": 40, "1,000 nodes": 200},
}
COLUMNS = ["Flow", "Ours, ms", "Nested DRF ÷ ours", "Stored JSON ÷ ours", "Constant ÷ ours"]
COLUMNS += ["Nested DRF ÷ constant"]
BURST = 20


def measure(engine):
    fetches = Fetches()
    slugs = {name: f"flow-{index}" for index, name in enumerate(flows.SHAPES)}
    for name, slug in slugs.items():
        fetches.add(slug, flows.document(**flows.SHAPES[name]))
    with serve() as port, Wire(port) as wire:
        rows = [fetches.row(wire, engine, name, slug) for name, slug in slugs.items()]
        compressed = [fetches.compressed(wire, name, slug) for name, slug in slugs.items()]
    with serve("ASGI") as port, Wire(port) as wire:
        rows.append(fetches.row(wire, engine, "100 nodes, ASGI", slugs["100 nodes"]))
    table(f"Fetch, {engine}", COLUMNS, rows)
    if engine == "SQLite":
        columns = ["Flow", "Plain, kB", "Compressed, kB", "Server CPU, compressed ÷ plain"]
        table("Compressed fetch", columns, compressed)


class Fetches:
    def __init__(self):
        self.key = f"Authorization: Bearer {new_key()}"
        token = Token.objects.create(user=User.objects.create(username="bot"))
        self.token = f"Authorization: Token {token.key}"
        self.documents = {}

    def add(self, slug, document):
        flows.store(slug, document)
        self.documents[slug] = StoredFlow.objects.create(slug=slug, document=document).document

    def row(self, wire, engine, name, slug):
        ours = partial(wire.get, f"/api/flows/{slug}/", self.key)
        nested, stored, constant = (
            partial(wire.get, f"/{view}/{slug}/", self.token)
            for view in ("nested", "stored", "constant")
        )
        for get in (ours, nested, stored, constant):
            assert json.loads(get()) == self.documents[slug]
        # Bursts, so that no quick request is always the one that follows a slow one.
        bursts = (partial(burst, get) for get in (ours, stored, constant))
        *quick, nested_ms = race(*bursts, nested, seconds=2.5)
        ms, stored_ms, constant_ms = (total / BURST for total in quick)
        return [
            name,
            ms,
            at_least(nested_ms / ms, NESTED_TARGETS[engine].get(name)),
            at_least(stored_ms / ms, 6 if name == "100 nodes" else None),
            at_least(constant_ms / ms, 0.8 if engine == "SQLite" else None),
            nested_ms / constant_ms,
        ]

    def compressed(self, wire, name, slug):
        plain = partial(wire.get, f"/api/flows/{slug}/", self.key)
        packed = partial(plain, "Accept-Encoding: gzip")
        assert gzip.decompress(packed()) == plain()

        def cpu(get):
            start = wire.worker()["cpu"]
            burst(get)
            return wire.worker()["cpu"] - start

        ratio = median(cpu(packed) / cpu(plain) for _ in range(25))
        return [name, len(plain()) / 1000, len(packed()) / 1000, at_most(ratio, 1)]


def burst(get):
    for _ in range(BURST):
        get()
