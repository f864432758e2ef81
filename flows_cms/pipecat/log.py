"""Builds the record of a call as it goes, within the limits of the CMS."""

import logging
from datetime import UTC, datetime
from time import monotonic
from uuid import uuid4

from ..client import FetchedFlow
from ..core.calls import records
from ..core.calls.records import CallRecord, Cause, Ending, RecordedUse, Trouble, Visit

logger = logging.getLogger("flows_cms.pipecat")


class CallLog:
    def __init__(self, fetched: FetchedFlow, reference: object) -> None:
        self.id = uuid4()
        self._fetched = fetched
        self._reference = "".join(filter(str.isprintable, str(reference or "")))
        self._started, self._zero = datetime.now(UTC), monotonic()
        self._route: list[Visit] = []
        self._troubles: list[Trouble] = []
        if fetched.stale:
            self._troubles.append(Trouble(cause=Cause.STALE, at=0))

    @property
    def node(self) -> str | None:
        return self._route[-1].node if self._route else None

    @property
    def visit(self) -> Visit | None:
        return self._route[-1] if self._route else None

    def enter(self, node: str) -> Visit:
        # A very long route keeps its beginning and its end.
        if len(self._route) == records.MAX_VISITS:
            del self._route[records.MAX_VISITS // 2]
        self._route.append(Visit(node=_clipped(node), at=self._now()))
        return self._route[-1]

    def retract(self, visit: Visit) -> None:
        """The node did not start after all."""
        self._route = [each for each in self._route if each is not visit]

    def use(self, visit: Visit | None, name: str, case: str | None, to: str | None) -> None:
        if visit:
            # The last one is kept, since it is the one that leads on.
            del visit.functions[records.MAX_PER_VISIT - 1 :]
            visit.functions.append(
                RecordedUse(
                    name=_clipped(name),
                    at=self._now(),
                    case=case and _clipped(case),
                    to=to and _clipped(to),
                )
            )

    def reply(self, seconds: float) -> None:
        if (visit := self.visit) and len(visit.replies) < records.MAX_PER_VISIT:
            visit.replies.append(_milliseconds(seconds))

    def trouble(self, cause: Cause, node: str | None, name: str = "") -> Trouble:
        logger.warning("Call %s has trouble in node %r: %s %s", self.id, node, cause, name)
        node = node and _clipped(node)
        trouble = Trouble(cause=cause, at=self._now(), node=node, name=_clipped(name))
        if len(self._troubles) < records.MAX_TROUBLES:
            self._troubles.append(trouble)
        return trouble

    def record(self, ending: Ending) -> CallRecord:
        return CallRecord(
            id=self.id,
            flow=self._fetched.slug,
            version=self._fetched.version,
            label=self._fetched.label,
            variant=self._fetched.variant or "",
            reference=self._reference[: records.REFERENCE_LENGTH],
            started=self._started,
            duration=self._now(),
            ending=ending,
            route=self._route,
            troubles=self._troubles,
        )

    def _now(self) -> int:
        return _milliseconds(monotonic() - self._zero)


def _milliseconds(seconds: float) -> int:
    return min(round(seconds * 1000), records.MAX_MILLISECONDS)


def _clipped(name: str) -> str:
    return name[: records.NAME_LENGTH]
