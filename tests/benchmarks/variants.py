"""A flow with 1,000 variants, beside the same flow with its defaults written out."""

from functools import partial
from itertools import count

from flows_cms.access import Actor
from flows_cms.core.changes.values import Cell, with_cells
from flows_cms.core.format.editions import Edition
from flows_cms.core.format.values import ValueSet, Variant
from flows_cms.models import BotValues, Message
from flows_cms.publishing import publish
from flows_cms.values.importing import import_values

from . import flows
from .report import as_long
from .timing import race

VARIANTS = 1000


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


def store_pair():
    """The flow without variants, the one with them, and its values."""
    values, document = clinics(), flows.document(100)
    for node in document["nodes"].values():
        node["task_messages"][0]["content"] += " {{ legal }} Open {{ hours }}, on {{ desk }}."
    plain = flows.store("plain", Edition.of(document, values).document())
    import_values(Actor.trusted(""), "bench", values, previewed=None)
    return plain, flows.store("varied", document), values


def measure(engine):
    """Each turn has new wording and new values, so nothing is known from the turn before."""
    plain, varied, values = store_pair()
    turns = count()

    def edit():
        turn = next(turns)
        Message.objects.filter(node__name="step_0").update(content=f"Edition {turn}")
        changed = with_cells(values, {Cell("default", "hours"): f"{turn} to 5"})
        BotValues.objects.update(body=changed.text if turn % 2 else "")

    plain_ms, ms = race(partial(publish, plain), partial(publish, varied), before=edit)
    assert len(varied.versions.first().edition.values.variants) == VARIANTS
    assert not plain.versions.first().edition.values
    operation = f"{engine}, publishing 100 nodes with 1,000 variants"
    as_long(operation, ms, "With none", plain_ms, at_most=10)
