"""Interleaved timing."""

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
