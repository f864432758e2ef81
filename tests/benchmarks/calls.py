"""Taking in calls, against DRF, and what that does to fetches."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from http.client import HTTPConnection
from statistics import quantiles
from time import perf_counter
from uuid import uuid4

from django.contrib.auth.models import User
from rest_framework.authtoken.models import Token

from flows_cms.models import ApiKey, Call

from . import flows
from .models import PlainCall
from .report import as_fast, as_long
from .servers import Wire, serve
from .timing import race

BATCH = 200
WINDOWS = 4


def call(number, *, nodes=6, slug="busy", ago=timedelta()):
    """A call with a function and a reply in each of its nodes. One in 50 is troubled."""
    route = [
        {
            "node": f"step_{n}",
            "at": 9000 * n,
            "functions": [{"name": "move_on", "at": 9000 * n + 8000, "to": f"step_{n + 1}"}],
            "replies": [900 + number % 300],
        }
        for n in range(nodes)
    ]
    trouble = {"cause": "tool_raised", "at": 100, "node": "step_1", "name": "look_up"}
    return {
        "id": str(uuid4()),
        "flow": slug,
        "version": 1,
        "variant": f"site_{number % 3}",
        "reference": f"CA{number}",
        "started": (datetime.now(UTC) - ago).isoformat(),
        "duration": 9000 * nodes,
        "ending": "bot",
        "route": route,
        "troubles": [] if number % 50 else [trouble],
    }


def batch():
    return json.dumps([call(number) for number in range(BATCH)])


def poster(port, path, authorization):
    connection = HTTPConnection("127.0.0.1", port, timeout=60)

    def post(body):
        headers = {"Authorization": authorization, "Content-Type": "application/json"}
        connection.request("POST", path, body.encode(), headers)
        response = connection.getresponse()
        answer = response.read()
        assert response.status in (200, 201), answer

    return post


def measure(engine):
    flows.store("busy", flows.document(100))
    key = f"Bearer {ApiKey(name='bench', bot='bench', reports='production').issue()}"
    token = f"Token {Token.objects.create(user=User.objects.create(username='bot')).key}"
    with serve() as port:
        ours, drf = poster(port, "/api/calls/", key), poster(port, "/plain-calls/", token)
        bodies = []
        ms, drf_ms = race(
            lambda: ours(bodies.pop()),
            lambda: drf(bodies.pop()),
            before=lambda: bodies.append(batch()),
        )
        assert Call.objects.count() == PlainCall.objects.count()
        as_fast(f"{engine}, {BATCH} calls in a request", ms, "A DRF view", drf_ms, at_least=10)
        alone, beside = [], []
        with Wire(port) as wire, ThreadPoolExecutor() as pool:
            for _window in range(WINDOWS):
                alone += fetch_for_a_second(wire, key)
                sending = pool.submit(ours, batch())
                beside += fetch_for_a_second(wire, key)
                sending.result()
    alone, beside = (1000 * quantiles(times, n=100)[98] for times in (alone, beside))
    operation = f"{engine}, a fetch's 99th percentile beside {BATCH} calls a second"
    as_long(operation, beside, "Alone", alone, at_most=2)


def fetch_for_a_second(wire, key):
    times, end = [], perf_counter() + 1
    while (start := perf_counter()) < end:
        wire.get("/api/flows/busy/", f"Authorization: {key}")
        times.append(perf_counter() - start)
    return times
