"""Playing scenarios to the LLM, and recording how they went. No lock is held meanwhile."""

import secrets
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import NamedTuple

from django.utils import timezone
from django.utils.translation import gettext as _

from ..access import Actor, Right, refusal
from ..core.problems import FlowError
from ..core.rehearsal.outcome import ScenarioResult
from ..core.rehearsal.playing import Play
from ..models import StoredAnswer, StoredResult
from .asking import Take, drive, remember, web_thread
from .trials import Trial

MAX_TIMES = 10
KEPT_FOR = timedelta(days=30)
LLM_USERS = frozenset({Right.WORDING, Right.OTHER_LABELS, Right.PRODUCTION})
"""An LLM costs money, so those who may only look cannot ask one."""


class RunProgress(NamedTuple):
    done: int
    total: int
    finished: Trial | None = None


def require_llm_user(actor: Actor, bot: str) -> None:
    if not LLM_USERS & actor.on(bot):
        raise refusal(Right.WORDING, bot)


def run(trials: Sequence[Trial], *, afresh: int = 0) -> Iterator[RunProgress]:
    """Give each trial that needs one a result, as the iterator is used up.

    With ``afresh``, every trial is played that many times, with no stored answer, and passes only
    if it does each time.
    """
    if not 0 <= afresh <= MAX_TIMES:
        raise FlowError(_("Scenarios can be asked afresh from 1 to %d times.") % MAX_TIMES)
    salts = [secrets.token_hex() for _time in range(afresh)] or [""]
    owners = {
        Take(Play(trial.stage, trial.scenario), trial.llm, salt): index
        for index, trial in enumerate(trials)
        if trial.stage and trial.llm and (afresh or trial.needs_run)
        for salt in salts
    }
    if not owners:
        return
    forget_old()
    progress = RunProgress(0, len(owners) // len(salts))
    yield progress
    finished: dict[int, list[Take]] = defaultdict(list)
    for event in drive(list(owners)):
        if isinstance(event, Take):
            takes = finished[index := owners[event]]
            takes.append(event)
            if len(takes) == len(salts):
                _record(trials[index], sorted(takes, key=lambda take: salts.index(take.salt)))
                progress = progress._replace(done=progress.done + 1)
                yield progress._replace(finished=trials[index])
        elif not event:
            yield progress


def run_all(trials: Sequence[Trial], *, afresh: int = 0) -> None:
    for _progress in run(trials, afresh=afresh):
        pass


def run_in_request(trials: Sequence[Trial], *, afresh: int = 0) -> None:
    """``run_all`` for a web request. Raises ``FlowError`` if no thread can be spared."""
    with web_thread():
        run_all(trials, afresh=afresh)


def _record(trial: Trial, takes: list[Take]) -> None:
    order = {"failed": 0, "error": 1}
    shown = min(takes, key=lambda take: order[f.kind] if (f := take.play.failure) else 2)
    result = ScenarioResult(
        runs=len(takes),
        passes=sum(take.play.failure is None for take in takes),
        failure=shown.play.failure,
        turns=shown.play.turns,
    )
    if shown.salt:
        # So that a failure stays one after an edit that has nothing to do with it.
        remember(StoredAnswer, {key: each.model_dump_json() for key, each in shown.answers.items()})
    is_error = result.failure is not None and result.failure.kind == "error"
    # An outage says nothing against what was found before it.
    if trial.needs_run or not is_error:
        remember(StoredResult, {trial.digest: result.model_dump_json()})
    trial.result = result


def forget_old() -> None:
    for model in StoredAnswer, StoredResult:
        model.stored.filter(created_at__lt=timezone.now() - KEPT_FOR).delete()
