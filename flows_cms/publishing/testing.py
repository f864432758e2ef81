"""Running the scenarios that a release waits for, which no lock may be held for."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from ..scenarios.running import run_all
from ..scenarios.trials import Trial
from .gates import Held
from .groups import GroupRefused

T = TypeVar("T")


def with_scenarios_run(
    operation: Callable[[], T], run: Callable[[Sequence[Trial]], None] = run_all
) -> T:
    """Try an operation that releases. If it waits for scenarios, ``run`` them and try again.

    The refusal has ended the operation's transaction by then. Content that is edited meanwhile has
    no results, and so is refused.
    """
    try:
        return operation()
    except (Held, GroupRefused) as refusal:
        if not (trials := list(_awaited(refusal))):
            raise
    run(trials)
    return operation()


def _awaited(refusal: Exception) -> Iterator[Trial]:
    for each in refusal.refusals.values() if isinstance(refusal, GroupRefused) else [refusal]:
        for hold in each.holds if isinstance(each, Held) else ():
            yield from (trial for trial in hold.trials if trial.needs_run)
