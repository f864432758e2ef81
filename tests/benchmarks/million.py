"""The pages about calls, for a flow with a thousand calls and for one with a million."""

import json
from collections import Counter
from datetime import timedelta
from functools import partial

from django.db import connection

from flows_cms.calls.intake import take_in
from flows_cms.core.calls.figures import Figures
from flows_cms.core.calls.records import parse_batch
from flows_cms.models import ApiKey

from ..admin.staff import url
from . import flows
from .admin import logged_in
from .calls import call
from .report import as_long
from .timing import race

CALLS = 1000
COPIES = 1000


def called(slug):
    """A flow of 20 nodes, with calls over the last 29 days."""
    flow = flows.store(slug, flows.document(20))
    for first in range(0, CALLS, 200):
        records = [
            call(n, nodes=3, slug=slug, ago=timedelta(days=29) * n / CALLS)
            for n in range(first, first + 200)
        ]
        take_in(
            ApiKey(bot="bench", reports="production"), parse_batch(json.dumps(records).encode())
        )
    return flow


def multiply(flow):
    """Copy each call in SQL, since taking in a million would take minutes."""
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA cache_size = -400000")
        cursor.execute(
            """
            WITH RECURSIVE copies(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < %s)
            INSERT INTO flows_cms_call (flow_id, uuid, number, label, variant,
                reference, started_at, stale, troubles, body)
            SELECT flow_id, printf('%%016x%%016x', id, n), number, label, variant,
                reference || '-' || n, datetime(started_at, -n || ' seconds'), stale, troubles, body
            FROM flows_cms_call CROSS JOIN copies WHERE flow_id = %s
            """,
            [COPIES - 1, flow.pk],
        )
    connection.close()
    for day in flow.call_days.all():
        counts = Figures.from_json(day.figures).counts
        day.figures = Figures(Counter({key: n * COPIES for key, n in counts.items()})).as_json()
        day.calls, day.troubled = day.calls * COPIES, day.troubled * COPIES
        day.save()


def pages(flow):
    troubled = flow.calls.troubled().order_by("-started_at").first()
    oldest = flow.calls.get(reference="CA900")
    return {
        "Figures and map": url("flow_calls", flow.pk),
        "The same for a variant": url("flow_calls", flow.pk, variant="site_1"),
        "Single calls": url("flow_call_list", flow.pk),
        "Those of 26 days ago": url("flow_call_list", flow.pk, before=oldest.uuid),
        "Those of a variant": url("flow_call_list", flow.pk, variant="site_1"),
        "Those with one trouble": url("flow_call_list", flow.pk, trouble=troubled.troubles),
        "Finding a reference": url("flow_call_list", flow.pk, q="CA900"),
        "One call": url("flow_call", flow.pk, call=troubled.uuid),
        "A node": url("node_change", flow.nodes.get(name="step_1").pk),
        "The flow list": url("flow_changelist"),
    }


def measure(engine):
    flow, client = called("busy"), logged_in()

    def visit(address):
        assert client.get(address).status_code == 200

    def times():
        return {name: race(partial(visit, at), seconds=0.5)[0] for name, at in addresses.items()}

    addresses = pages(flow)
    few = times()
    multiply(flow)
    assert flow.calls.count() == CALLS * COPIES
    for name, ms in times().items():
        as_long(name, ms, "At 1,000 calls", few[name], at_most=2)
