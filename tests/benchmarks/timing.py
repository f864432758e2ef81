"""Interleaved timing, and tables of the results."""

import gc
from statistics import median
from time import perf_counter


def race(*runners, before=lambda: None, seconds=1.0, rounds=5):
    """Each runner's median time in ms. They take turns, after one round that is not counted.

    ``before`` runs ahead of every turn, off the clock.
    """
    times = [[] for _ in runners]
    gc.collect()
    deadline = perf_counter() + seconds
    while len(times[0]) <= rounds or perf_counter() < deadline:
        for runner, taken in zip(runners, times, strict=True):
            before()
            start = perf_counter()
            runner()
            taken.append(perf_counter() - start)
    return [1000 * median(taken[1:]) for taken in times]


def figure(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}".rstrip(".")


def at_least(ratio, target):
    return _judged(ratio, target and f"≥ {target}", target and ratio >= target)


def at_most(value, target):
    return _judged(value, target and f"≤ {target}", target and value <= target)


def _judged(value, target, met):
    return f"{figure(value)} ({target}: {'met' if met else '**missed**'})" if target else value


def table(title, columns, rows):
    lines = [columns, ["---"] * len(columns), *rows]
    print(f"\n### {title}\n")
    for line in lines:
        cells = (figure(cell) if isinstance(cell, float) else str(cell) for cell in line)
        print(f"| {' | '.join(cells)} |", flush=True)
