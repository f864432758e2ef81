"""Whether a rollout's candidate has more trouble than the stable version.

The evidence is a Bayes factor: how much likelier the counts are if each version has its own rate of
trouble than if they share one, with every rate as likely as any other beforehand. Unlike a p-value,
it may be looked at after each call: two equal versions seldom reach ``HALTS_AT``, however long they
are watched.
"""

from math import lgamma, log, sqrt
from typing import Literal

from .figures import Tally

HALTS_AT = 100
TELLS_AT = 10
ALL_FAILED = 5
"""A candidate whose first calls all fail is halted, whatever is known of the stable version."""

NEGLIGIBLE = 0.05

Standing = Literal["worse", "better", "alike", "too few"]


def should_halt(stable: Tally, candidate: Tally) -> bool:
    if candidate.troubled == candidate.calls >= ALL_FAILED:
        return True
    return _rate(candidate) > _rate(stable) and _evidence(stable, candidate) >= log(HALTS_AT)


def standing(stable: Tally, candidate: Tally) -> Standing:
    """``alike`` means that the rates very probably differ by less than ``NEGLIGIBLE``."""
    gap = _rate(candidate) - _rate(stable)
    if _evidence(stable, candidate) >= log(TELLS_AT):
        return "worse" if gap > 0 else "better"
    spread = sqrt(sum(_rate(t) * (1 - _rate(t)) / (t.calls + 3) for t in (stable, candidate)))
    return "alike" if abs(gap) + 2 * spread < NEGLIGIBLE else "too few"


def _rate(tally: Tally) -> float:
    return (tally.troubled + 1) / (tally.calls + 2)


def _evidence(one: Tally, other: Tally) -> float:
    both = Tally(one.calls + other.calls, one.troubled + other.troubled)
    return _likelihood(one) + _likelihood(other) - _likelihood(both)


def _likelihood(tally: Tally) -> float:
    """The logarithm of the chance of exactly these calls, averaged over every rate."""
    fine = tally.calls - tally.troubled
    return lgamma(tally.troubled + 1) + lgamma(fine + 1) - lgamma(tally.calls + 2)
