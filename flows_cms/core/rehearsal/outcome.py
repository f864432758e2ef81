"""What came of playing a scenario, as plain data that can be stored and shown."""

from typing import Literal, Self

from pydantic import BaseModel

from ..format.parts import NodeKey
from ..i18n import gettext as _
from .conversation import Conversation, ConversationEventKind


class TranscriptLine(BaseModel):
    kind: ConversationEventKind
    text: str
    arguments: str = ""
    result: str = ""


class PlayedTurn(BaseModel):
    caller: str = ""
    lines: list[TranscriptLine] = []
    node: str = ""
    """Where the call was afterwards."""

    seconds: float = 0
    tokens: int = 0

    @property
    def calls(self) -> list[str]:
        return [line.text for line in self.lines if line.kind == "called"]

    @property
    def words(self) -> str:
        """All that the caller heard, from the LLM and from actions."""
        return " ".join(line.text for line in self.lines if line.kind in ("said", "spoken"))


class ScenarioFailure(BaseModel):
    turn: int
    """Counted from 1."""

    happened: str
    expected: str = ""
    """Empty if the call went wrong whatever was expected of it."""

    node: NodeKey | None = None
    """The node whose prompt to look at."""

    kind: Literal["failed", "error"] = "failed"
    """An error is the provider's, and says nothing about the flow."""

    @classmethod
    def at(cls, turn: int, call: Conversation | None, happened: str, expected: str = "") -> Self:
        node = call.current.key if call else None
        return cls(turn=turn, happened=happened, expected=expected, node=node)

    def __str__(self) -> str:
        names = {"turn": self.turn, "expected": self.expected, "happened": self.happened}
        if self.expected:
            return _("Turn %(turn)d. Expected: %(expected)s Instead: %(happened)s") % names
        return _("Turn %(turn)d. %(happened)s") % names


class ScenarioResult(BaseModel):
    """Of one run or of several. The rest is about the first that failed, or else the first."""

    runs: int = 1
    passes: int
    failure: ScenarioFailure | None
    turns: list[PlayedTurn]
