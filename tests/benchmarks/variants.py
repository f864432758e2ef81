"""A flow with 1,000 variants, beside the same flow with its defaults written out."""

import gzip
from functools import partial
from itertools import count, cycle

from flows_cms.access import Actor
from flows_cms.core.changes.values import Cell, with_cells
from flows_cms.core.format.editions import Edition
from flows_cms.core.format.values import ValueSet, Variant
from flows_cms.models import BotValues, Message
from flows_cms.publishing import publish
from flows_cms.values.importing import import_values

from . import flows
from .servers import Wire, new_key, serve
from .timing import at_least, at_most, race, table

VARIANTS = 1000
BURST = 50


def clinics():
    defaults = {
        "clinic": "Bright Smiles",
        "hours": "nine to five",
        "desk": "",
        "legal": "{{ clinic }} gives no medical advice to {{ caller }}.",
        "voice": "amy",
    }
    variants = {
        f"site{n}": Variant(
            (f"+44113496{n:04}",),
            {"clinic": f"Smiles {n}", "hours": f"8:{n % 60:02} to 6", "desk": f"0113 {n:04}"},
        )
        for n in range(VARIANTS)
    }
    return ValueSet(defaults, ("desk",), variants)


def measure(engine):
    values, document = clinics(), flows.document(100)
    for node in document["nodes"].values():
        node["task_messages"][0]["content"] += " {{ legal }} Open {{ hours }}, on {{ desk }}."
    plain = flows.store("plain", Edition.of(document, values).document())
    import_values(Actor.trusted(""), "bench", values, previewed=None)
    varied = flows.store("varied", document)
    rows = [*fetching(values), publishing(plain, varied, values)]
    stored = varied.versions.first()
    size = len(stored.body + stored.written + stored.values_json) / 1000
    rows.append(["A version, kB", len(stored.body) / 1000, size, size * 1000 / len(stored.body)])
    table(f"1,000 variants, {engine}", ["", "Plain", "With variants", "Ratio"], rows)


def fetching(values):
    """Each request is for another variant, by its phone number."""
    key = f"Authorization: Bearer {new_key()}"
    paths = [f"/api/flows/varied/?variant=%2B{v.aliases[0][1:]}" for v in values.variants.values()]
    with serve() as port, Wire(port) as wire:

        def burst(paths, *headers):
            return [wire.get(next(paths), key, *headers) for _ in range(BURST)]

        assert b"Smiles 7 gives" in gzip.decompress(
            wire.get(paths[7], key, "Accept-Encoding: gzip")
        )
        for name, headers in (("Fetch, ms", ()), ("Compressed, ms", ("Accept-Encoding: gzip",))):
            for path in paths:
                wire.get(path, key, *headers)
            sources = cycle(["/api/flows/plain/?label=production"]), cycle(paths)
            plain, varied = race(*(partial(burst, each, *headers) for each in sources), seconds=3)
            yield [name, plain / BURST, varied / BURST, at_least(plain / varied, 0.8)]


def publishing(plain, varied, values):
    """Each turn has new wording and new values, so nothing is known from the turn before."""
    turns = count()

    def edit():
        turn = next(turns)
        Message.objects.filter(node__name="step_0").update(content=f"Edition {turn}")
        changed = with_cells(values, {Cell("default", "hours"): f"{turn} to 5"})
        BotValues.objects.update(body=changed.text if turn % 2 else "")

    times = race(partial(publish, plain), partial(publish, varied), before=edit, seconds=3)
    assert len(varied.versions.first().edition.values.variants) == VARIANTS
    assert not plain.versions.first().edition.values
    return ["Publish, ms", *times, at_most(times[1] / times[0], 10)]
