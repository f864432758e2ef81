"""Drives plays side by side, and asks an LLM only what has not been answered before.

Worker threads do nothing but wait for the LLM. The plays and the database stay in the caller's.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from queue import Empty, SimpleQueue
from threading import Event, Semaphore

from django.utils import timezone
from django.utils.translation import get_language, override
from django.utils.translation import gettext as _

from ..conf import LLMSettings, read_settings
from ..core.problems import FlowError
from ..core.rehearsal.playing import Asking, LLMUnavailable, Play
from ..core.rehearsal.request import LLMAnswer, LLMRequest
from ..models import StoredAnswer
from ..models.scenarios import Remembered
from ..operations import seal
from .llm import ask, identity

MAX_ERRORS_IN_A_ROW = 5
"""After so many, the provider is taken to be down, and the rest of a run is not sent."""

HEARTBEAT_SECONDS = 2


@dataclass(eq=False)
class Take:
    """One playing of a scenario or a chat. Takes with the same ``salt`` share their answers."""

    play: Play
    llm: LLMSettings
    salt: str = ""
    answers: dict[str, LLMAnswer] = field(default_factory=dict)
    """Those that it was given, by the digest under which an unsalted take would find each."""

    def __post_init__(self) -> None:
        self._asking: Asking = self.play.requests()
        self.request: LLMRequest | None = next(self._asking, None)

    @property
    def digest(self) -> str:
        return self._digest(self.salt)

    def _digest(self, salt: str) -> str:
        return seal(identity(self.llm), self.request, salt)

    def give(self, answer: LLMAnswer | LLMUnavailable) -> None:
        try:
            if isinstance(answer, LLMUnavailable):
                self.request = self._asking.throw(answer)
            else:
                self.answers[self._digest("")] = answer
                self.request = self._asking.send(answer)
        except StopIteration:
            self.request = None

    def catch_up(self) -> None:
        """Go on for as long as the answers are stored."""
        while self.request and (row := StoredAnswer.stored.filter(pk=self.digest).first()):
            self.give(LLMAnswer.model_validate_json(row.body))


def remember(model: type[Remembered], bodies: dict[str, str]) -> None:
    rows = [
        model(digest=key, body=bodies[key], created_at=timezone.now()) for key in sorted(bodies)
    ]
    model.stored.bulk_create(
        rows, update_conflicts=True, unique_fields=["digest"], update_fields=["body", "created_at"]
    )


def drive(takes: Sequence[Take]) -> Iterator[Take | str]:
    """Yields each take as it finishes, and the LLM's words as they come: "" if there are none."""
    parallel = min((take.llm.parallel for take in takes), default=1)
    ready, waiting = deque(takes), dict[str, list[Take]]()
    arrivals: SimpleQueue[str | tuple[str, LLMAnswer | LLMUnavailable]] = SimpleQueue()
    errors: list[LLMUnavailable] = []
    pool, stopped = ThreadPoolExecutor(parallel, "flows-cms-llm"), Event()
    language = get_language()

    def on_words(words: str) -> None:
        if stopped.is_set():
            raise InterruptedError
        arrivals.put(words)

    def work(digest: str, llm: LLMSettings, request: LLMRequest) -> None:
        try:
            with override(language):
                arrivals.put((digest, ask(llm, request, on_words)))
        except LLMUnavailable as error:
            arrivals.put((digest, error))

    try:
        while ready or waiting:
            while ready and len(waiting) < parallel:
                take = ready.popleft()
                take.catch_up()
                if take.request and len(errors) >= MAX_ERRORS_IN_A_ROW:
                    take.give(LLMUnavailable(str(errors[-1])))
                if take.request is None:
                    yield take
                elif (digest := take.digest) in waiting:
                    waiting[digest].append(take)
                else:
                    waiting[digest] = [take]
                    pool.submit(work, digest, take.llm, take.request)
            if not waiting:
                continue
            arrival: str | tuple[str, LLMAnswer | LLMUnavailable] = ""
            with suppress(Empty):
                arrival = arrivals.get(timeout=HEARTBEAT_SECONDS)
            if isinstance(arrival, str):
                yield arrival
                continue
            digest, answer = arrival
            if isinstance(answer, LLMUnavailable):
                errors.append(answer)
            else:
                errors.clear()
                answer = _first_stored(digest, answer)
            for take in waiting.pop(digest):
                take.give(answer)
                ready.append(take)
    finally:
        stopped.set()
        pool.shutdown(wait=False, cancel_futures=True)


def _first_stored(digest: str, answer: LLMAnswer) -> LLMAnswer:
    """If someone else asked the same meanwhile, theirs stands, since later answers build on it."""
    row = StoredAnswer(digest=digest, body=answer.model_dump_json())
    StoredAnswer.stored.bulk_create([row], ignore_conflicts=True)
    return LLMAnswer.model_validate_json(StoredAnswer.stored.get(pk=digest).body)


@contextmanager
def web_thread() -> Iterator[None]:
    """Around a web request's wait for an LLM. Only a few may wait, so bots' fetches never do."""
    threads = _threads(read_settings().llm_threads)
    if not threads.acquire(blocking=False):
        raise FlowError(_("Others are using the LLM just now. Try again in a moment."))
    try:
        yield
    finally:
        threads.release()


@cache
def _threads(count: int) -> Semaphore:
    return Semaphore(count)
