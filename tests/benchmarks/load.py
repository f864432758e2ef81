"""Many bots fetching for a minute, while versions are published."""

import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from statistics import quantiles
from time import perf_counter, sleep

from flows_cms.models import Message
from flows_cms.publishing import publish

from . import flows
from .servers import Wire, new_key, serve
from .timing import table

CLIENTS = 64
SECONDS = 60
EDITION = b'"content":"Edition '


def measure(engine):
    # One minute of each interface and each database, and not of all four pairs.
    interface = "WSGI" if engine == "SQLite" else "ASGI"
    flow, key = flows.store("busy", flows.document(100)), f"Authorization: Bearer {new_key()}"
    live, times, faults, workers, memory = 0, [], Counter(), set(), []

    def release(edition):
        Message.objects.filter(node__name="step_0").update(content=f"Edition {edition:06}")
        return publish(flow).version.body.encode()

    def call():
        with Wire(port) as wire:
            workers.add(wire.worker()["pid"])
            while (start := perf_counter()) < end:
                oldest = live
                try:
                    body = wire.get("/api/flows/busy/", key)
                except (AssertionError, OSError):
                    faults["failed"] += 1
                    return
                times.append(perf_counter() - start)
                at = body.index(EDITION) + len(EDITION)
                faults["stale"] += int(body[at : at + 6]) < oldest
                faults["failed"] += body[at + 6 :] != first[at + 6 :]

    first = release(0)
    with serve(interface, workers=2) as port, ThreadPoolExecutor(CLIENTS) as pool:
        # A connection stays with its worker, so both have to be up before the clients connect.
        while len(workers) < 2:
            with Wire(port) as wire:
                workers.add(wire.worker()["pid"])
        end = perf_counter() + SECONDS
        calls = [pool.submit(call) for _ in range(CLIENTS)]
        while perf_counter() < end:
            release(live + 1)
            live += 1
            memory.append(resident_mb(workers))
            sleep(0.5)
        for finished in calls:
            finished.result()

    percentiles = quantiles(times, n=100)
    results = {
        "Fetches": f"{len(times):,}",
        "Publishes": live,
        "Errors": faults["failed"],
        "Stale answers": faults["stale"],
        "Median, ms": 1000 * percentiles[49],
        "99th percentile, ms": 1000 * percentiles[98],
        "Both workers' MB at 15, 30, 45, 60 s": ", ".join(
            f"{memory[len(memory) * quarter // 4 - 1]:.0f}" for quarter in (1, 2, 3, 4)
        ),
    }
    table(f"{CLIENTS} clients for {SECONDS} s, {interface}, {engine}", results, [results.values()])


def resident_mb(pids):
    listed = subprocess.check_output(["ps", "-o", "rss=", "-p", ",".join(map(str, pids))])
    return sum(map(int, listed.split())) / 1024
