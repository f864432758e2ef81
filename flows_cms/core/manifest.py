"""What a bot offers to its flows, as plain data that can travel over HTTP."""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel, ConfigDict

MAX_MANIFEST_BYTES = 1_000_000


class Frozen(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Parameter(Frozen):
    name: str
    type: str = ""
    description: str = ""
    required: bool = True


class Writes(Frozen):
    """What a piece of code puts in the call's state."""

    keys: tuple[str, ...] = ()
    """Dotted paths that are set to a value whose own keys are unknown."""

    incomplete: bool = False
    """Whether code that could not be read may set other keys."""


class Handler(Frozen):
    """One name in a bot's handlers. It may serve as a tool, an action handler, both or neither."""

    fault: Literal["ambiguous", "not_callable"] | None = None
    """Why the name cannot be used at all."""

    tool_fault: str | None = None
    """Why it is not a valid tool, as the end of a sentence: "it is not async"."""

    action_fault: str | None = None
    """Why a ``function`` action cannot await it with ``(action, flow_manager)``."""

    description: str = ""
    parameters: tuple[Parameter, ...] = ()
    writes: Writes = Writes()

    results: dict[str, tuple[str, ...] | None] | None = None
    """Every field that its result can have, each with all its values as case keys.

    None, for the whole or for one field's values, means that the code does not show them all.
    """


class Manifest(Frozen):
    handlers: dict[str, Handler] = {}
    action_types: dict[str, Writes] = {}
    """The custom action types that the bot registers in code."""

    session_facts: tuple[str, ...] = ()
    pipecat_version: str | None = None

    @property
    def tools(self) -> dict[str, Handler]:
        return {n: h for n, h in self.handlers.items() if not h.fault and not h.tool_fault}

    @property
    def action_handlers(self) -> dict[str, Handler]:
        """The handlers worth offering for an action."""
        return {n: h for n, h in self.handlers.items() if not h.fault and h.tool_fault}


def merge_manifests(manifests: Sequence[Manifest]) -> Manifest:
    """What any of a bot's deployments offers. Where they describe one name, the last wins."""
    raise NotImplementedError
