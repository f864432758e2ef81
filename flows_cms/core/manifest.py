"""What a bot offers to its flows, as plain data that can travel over HTTP."""

import re
from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel, ConfigDict, JsonValue, ValidationError

from .i18n import gettext as _
from .problems import FlowError

MAX_MANIFEST_BYTES = 1_000_000


class Frozen(BaseModel):
    # A bot may be newer than the CMS, and say more than it understands.
    model_config = ConfigDict(extra="ignore", frozen=True)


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

    plain: tuple[str, ...] = ()
    """Those of ``keys`` whose value is no mapping, so that no placeholder can look inside."""

    blank: tuple[str, ...] = ()
    """Those of ``keys`` that it only ever sets to None."""

    elsewhere: tuple[str, ...] = ()
    """Keys that it stores in an unknown object, which may be the state under another name."""


class Outcome(Frozen):
    """One kind of result that a tool gives, and what it has written by then."""

    values: dict[str, tuple[str | None, ...]] = {}
    """The result's fields, each with its values as case keys. None stands for any other value."""

    more_fields: bool = False
    empty: bool = False
    """Whether the result is an empty dictionary."""

    sets: tuple[str, ...] = ()
    sometimes_sets: tuple[str, ...] = ()
    blank: tuple[str, ...] = ()
    """Those of both that it has only set to None."""

    finds: tuple[str, ...] = ()
    """The keys that the tool has tested for, and found, before it gives this result."""

    unread: bool = False
    """Whether code that could not be read has run, and may have set other keys."""

    stays: bool = False
    """Whether it comes with ``NO_RESPONSE``."""

    guarded: bool = False
    """Whether it is given only because a key is missing from the state."""

    doubtful: bool = False
    """Whether it rests on an exception or on the state, and so may never be given."""

    bad_return: str | None = None
    """What is returned in place of a result and one of Pipecat's two markers."""

    not_json: str | None = None
    """The class of something in the result that JSON cannot hold."""

    @property
    def is_refused(self) -> bool:
        return bool(self.bad_return or self.not_json)


class Handler(Frozen):
    """One name in a bot's handlers. It may serve as a tool, an action handler, both or neither."""

    fault: Literal["ambiguous", "not_callable"] | None = None
    """Why the name cannot be used at all."""

    tool_fault: str | None = None
    """Why it is not a valid tool, as the end of a sentence: "it is not async"."""

    action_fault: str | None = None
    """Why a ``function`` action cannot await it with ``(action, flow_manager)``."""

    refuses_action: bool = False
    """Whether its parameters do not fit a custom action, which passes one or two arguments."""

    hidden: bool = False
    """Whether it is a class, a helper or a private name, which works but is not offered."""

    like_tool: bool = False
    """Whether a public name that is no valid tool takes ``flow_manager`` as if it were one."""

    same_as: str | None = None
    """An earlier name of the same function."""

    description: str = ""
    parameters: tuple[Parameter, ...] = ()
    tool_schema: dict[str, JsonValue] | None = None
    """How the bot's Pipecat describes the tool to an LLM. None if Pipecat was not asked."""

    interruptible: bool = False
    """Whether Pipecat cancels the tool when the caller speaks, and so does not call it async."""

    writes: Writes = Writes()

    reads: tuple[str, ...] = ()
    """The keys of the state that a tool looks at, and so may insist on before it moves on."""

    may_stay: bool = False
    """Whether it may return ``NO_RESPONSE``, which keeps the call in its node."""

    needs: tuple[str, ...] = ()
    """The keys that a tool always reads with ``state[...]``, and so fails without."""

    may_need: tuple[str, ...] = ()
    """Those that it reads in that way on only some of its paths."""

    action_reads: tuple[str, ...] = ()
    """The keys of its action that an action handler looks at."""

    action_needs: tuple[str, ...] = ()
    """Those that it reads with ``action[...]``, and so can fail without."""

    results: dict[str, tuple[str, ...] | None] | None = None
    """The fields that its result can have, each with all its values as case keys.

    None, for the whole or for one field's values, means that the code does not show them all.
    """

    more_fields: bool = False
    """Whether its result may have fields that ``results`` lacks."""

    seen: dict[str, tuple[str, ...]] = {}
    """The values that were read, for each field whose values are not all known."""

    outcomes: tuple[Outcome, ...] = ()
    """Empty if its paths could not be told apart. Every result then comes with every write."""


class Manifest(Frozen):
    handlers: dict[str, Handler] = {}
    action_types: dict[str, Writes] = {}
    """The custom action types that the bot registers in code."""

    global_tools: dict[str, Writes] | None = None
    """The tools that the bot adds to every node in code. None if it has not said."""

    session_facts: tuple[str, ...] = ()
    """Dotted keys that are in the state before the call starts."""

    plain_facts: tuple[str, ...] = ()
    """Those whose value is no mapping."""

    blank_facts: tuple[str, ...] = ()
    """Those that hold only a blank, until a handler fills them in."""

    pipecat_version: str | None = None
    tool_guidance: str | None = None
    """What the bot's Pipecat adds to the system message while an async tool is offered."""

    def writers(self) -> list[tuple[str, Writes]]:
        """All the code that may write to the state, by name."""
        handlers = [(name, handler.writes) for name, handler in self.handlers.items()]
        return [*handlers, *self.action_types.items(), *(self.global_tools or {}).items()]

    @property
    def tools(self) -> dict[str, Handler]:
        """The handlers worth offering for a function."""
        return {n: h for n, h in self.handlers.items() if not (h.fault or h.hidden or h.tool_fault)}

    @property
    def action_handlers(self) -> dict[str, Handler]:
        """The handlers worth offering for an action."""
        return {
            n: h for n, h in self.handlers.items() if h.tool_fault and not (h.fault or h.hidden)
        }


def release(version: str) -> tuple[int, ...]:
    """A version's major and minor numbers, for comparing."""
    return tuple(int(number) for number in re.findall(r"[0-9]{1,9}", version)[:2])


def merge_manifests(manifests: Sequence[Manifest]) -> Manifest:
    """What any of a bot's deployments offers. Where they describe one name, the last wins.

    A handler that is at fault in one deployment never hides one that is sound in another.
    """
    handlers = [pair for manifest in manifests for pair in manifest.handlers.items()]
    versions = [m.pipecat_version for m in manifests if m.pipecat_version]
    declared = [m.global_tools for m in manifests if m.global_tools is not None]
    global_tools = {name: writes for tools in declared for name, writes in tools.items()}
    facts = {fact: m for m in manifests for fact in m.session_facts}
    return Manifest(
        handlers=dict(sorted(handlers, key=lambda pair: not (pair[1].fault or pair[1].tool_fault))),
        action_types={name: w for m in manifests for name, w in m.action_types.items()},
        global_tools=global_tools if declared else None,
        session_facts=tuple(facts),
        plain_facts=tuple(fact for fact, m in facts.items() if fact in m.plain_facts),
        blank_facts=tuple(fact for fact, m in facts.items() if fact in m.blank_facts),
        pipecat_version=max(versions, key=release, default=None),
        tool_guidance=next((m.tool_guidance for m in reversed(manifests) if m.tool_guidance), None),
    )


def parse_manifest(data: bytes | str) -> Manifest:
    """The manifest in a JSON text. Raises ``FlowError`` unless it is valid and can be stored."""
    if isinstance(data, str):
        # A lone surrogate becomes invalid UTF-8, which the parser refuses with its position.
        data = data.encode(errors="surrogatepass")
    if len(data) > MAX_MANIFEST_BYTES:
        message = _("The manifest is larger than %s bytes. Report fewer handlers.")
        raise FlowError(message % f"{MAX_MANIFEST_BYTES:,}")
    try:
        manifest = Manifest.model_validate_json(data, strict=True)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        place = repr(".".join(map(str, first["loc"]))[:200]) + ": " if first["loc"] else ""
        raise FlowError(_("The manifest is not valid: %s.") % (place + first["msg"])) from None
    # JSON has one way to spell NUL. Escaped backslashes go first, as they only look like it.
    if b"\\u0000" in data.replace(b"\\\\", b""):
        raise FlowError(_("The manifest holds a NUL character, which cannot be stored."))
    return manifest
