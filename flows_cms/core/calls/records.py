"""The record of one call, as a bot sends it.

It has room for times and for names out of the flow, and none for anything that was said, passed or
returned. The one exception is ``reference``, which the bot chooses. Times are in milliseconds, and
``at`` counts from the start of the call.
"""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Annotated
from uuid import UUID

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from ..problems import FlowError

MAX_BATCH_BYTES = 1_000_000
MAX_BATCH_CALLS = 200
MAX_VISITS = 200
MAX_PER_VISIT = 20
MAX_TROUBLES = 20
MAX_MILLISECONDS = 7 * 24 * 3600 * 1000
NAME_LENGTH = 500
REFERENCE_LENGTH = 100
VARIANT_LENGTH = 100

_ONE_LINE = r"^[^\x00-\x1f\x7f]*$"
_FEW = Field(max_length=MAX_PER_VISIT)
Name = Annotated[str, Field(max_length=NAME_LENGTH)]
Milliseconds = Annotated[int, Field(ge=0, le=MAX_MILLISECONDS)]


class Cause(StrEnum):
    """A kind of trouble. The comments say what the trouble's ``name`` is."""

    MISSING_KEY = "missing_key"  # The placeholder's key.
    NODE_FAILED = "node_failed"
    UNKNOWN_ACTION = "unknown_action"  # The action's place, as "pre_actions.0".
    ACTION_FAILED = "action_failed"  # The same.
    STALLED = "stalled"  # The same, or nothing.
    TOOL_RAISED = "tool_raised"  # The function, here and in the next five.
    TOOL_TIMED_OUT = "tool_timed_out"
    BROKEN_CONTRACT = "broken_contract"
    MISSING_FIELD = "missing_field"
    NOT_JSON = "not_json"
    UNANSWERED = "unanswered"
    LLM_FAILED = "llm_failed"
    STALE = "stale"


class Ending(StrEnum):
    BOT = "bot"
    CALLER = "caller"
    IDLE = "idle"
    APOLOGY = "apology"
    HANDED_OVER = "handed_over"


# A batch has thousands of these parts, and dataclasses are quicker to make than models.
@dataclass(frozen=True, slots=True, kw_only=True)
class RecordedUse:
    """The LLM called a function."""

    name: Name
    at: Milliseconds
    case: Name | None = None
    """The flow's own case that matched. None for a default, or where there is no branch."""

    to: Name | None = None
    """The node that it led to, or None if the call stayed."""


@dataclass(slots=True, kw_only=True)
class Visit:
    """A stay in one node, under its run-time name."""

    node: Name
    at: Milliseconds
    functions: Annotated[list[RecordedUse], _FEW] = field(default_factory=list)
    replies: Annotated[list[Milliseconds], _FEW] = field(default_factory=list)
    """For each reply, how long the caller waited for it."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Trouble:
    cause: Cause
    at: Milliseconds
    node: Name | None = None
    name: Name = ""


class CallRecord(BaseModel):
    model_config = ConfigDict(extra="forbid")

    id: UUID
    flow: Annotated[str, Field(pattern=r"^[-a-zA-Z0-9_]+$", max_length=200)]
    version: Annotated[int, Field(ge=1, lt=2**31)] | None
    """None for a fallback file."""

    label: Annotated[str, Field(pattern=_ONE_LINE, max_length=NAME_LENGTH)] | None = None
    """None for a pinned version, which counts under the label that the key reports for."""

    variant: Annotated[str, Field(pattern=_ONE_LINE, max_length=VARIANT_LENGTH)] = ""
    reference: Annotated[str, Field(pattern=_ONE_LINE, max_length=REFERENCE_LENGTH)] = ""
    started: AwareDatetime
    duration: Milliseconds
    ending: Ending
    route: list[Visit] = Field(default_factory=list, max_length=MAX_VISITS)
    troubles: list[Trouble] = Field(default_factory=list, max_length=MAX_TROUBLES)

    @property
    def stale(self) -> bool:
        return any(trouble.cause == Cause.STALE for trouble in self.troubles)

    @property
    def seconds(self) -> float:
        return self.duration / 1000

    def nodes(self) -> set[str]:
        """Every node that the record names."""
        named = {use.to for visit in self.route for use in visit.functions if use.to is not None}
        named |= {trouble.node for trouble in self.troubles if trouble.node is not None}
        return named | {visit.node for visit in self.route}

    def as_json(self) -> str:
        return self.model_dump_json(exclude_defaults=True)


_BATCH = TypeAdapter[list[CallRecord]](
    Annotated[list[CallRecord], Field(max_length=MAX_BATCH_CALLS, fail_fast=True)]
)


def parse_batch(data: bytes) -> list[CallRecord]:
    """Read a JSON list of records. Raises ``FlowError``, naming the first fault and its place."""
    if len(data) > MAX_BATCH_BYTES:
        raise FlowError(f"A batch of calls may have at most {MAX_BATCH_BYTES:,} bytes.")
    try:
        return _BATCH.validate_json(data)
    except ValidationError as error:
        fault = error.errors(include_input=False)[0]
        place = ".".join(map(str, ["calls", *fault["loc"]]))[:200]
        raise FlowError(f"{place}: {fault['msg']}.") from None
