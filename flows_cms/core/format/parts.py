"""The parts of a flow document, with their types. The rules between them are in ``structure``."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, JsonValue, field_validator

from ..i18n import gettext as _
from ..problems import FlowProblem, Path, Severity

Document = dict[str, Any]
"""A flow as plain JSON data, holding only the keys that it uses."""

ContextStrategy = Literal["append", "reset"]

RETURN = "return"
SPEECH_ACTIONS = ("tts_say", "end_conversation")
BUILT_IN_ACTIONS = (*SPEECH_ACTIONS, "function")
ACTION_LISTS = ("pre_actions", "post_actions")
ROLES = ("developer", "system", "user", "assistant")


def case_key(value: object) -> str:
    """The text by which a branch compares a case with a tool's result."""
    text = str(value)
    return text.lower() if text.lower() in ("true", "false") else text


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Message(Part):
    """An instruction for the LLM."""

    role: str
    content: str


class Branch(Part):
    """Picks the next node by one field of a tool's result."""

    field: str
    cases: dict[str, str] = Field(json_schema_extra={"minProperties": 1})
    default: str | None = None

    @field_validator("cases", mode="before")
    @classmethod
    def _keys_as_text(cls, cases: object) -> object:
        if not isinstance(cases, Mapping):
            return cases
        return {case_key(value): target for value, target in cases.items()}


class Function(Part):
    """Something the LLM may call: one of the bot's tools, or a plain move to another node."""

    model_config = ConfigDict(
        json_schema_extra={
            "anyOf": [
                {
                    "properties": {
                        "transition_only": {"const": False},
                        "description": {"type": "null"},
                    }
                },
                {
                    "required": ["transition_only", "description", "transition_to"],
                    "properties": {
                        "transition_only": {"const": True},
                        "description": {"type": "string", "minLength": 1},
                        "transition_to": {"type": "string"},
                    },
                },
            ]
        }
    )

    name: str
    transition_only: bool = False
    description: str | None = None
    transition_to: str | Branch | None = None
    metadata: dict[str, JsonValue] | None = None

    def exits(self) -> list[tuple[str | None, str]]:
        """Each case with where it leads. A plain target and a branch's default have no case."""
        to = self.transition_to
        if to is None:
            return []
        if isinstance(to, str):
            return [(None, to)]
        return [*to.cases.items(), (None, to.default)] if to.default else [*to.cases.items()]


class Action(Part):
    """Something the bot does on entering a node. Other keys are passed to its handler."""

    model_config = ConfigDict(extra="allow")

    type: str
    handler: str | None = None

    @property
    def extras(self) -> dict[str, Any]:
        return self.model_extra or {}


class Node(Part):
    """One step of the conversation. It either prompts the LLM or runs a subflow."""

    model_config = ConfigDict(
        json_schema_extra={
            "if": {"required": ["flow"], "properties": {"flow": {"type": "string"}}},
            "then": {
                "properties": {
                    **{
                        name: {"maxItems": 0}
                        for name in ("task_messages", "functions", *ACTION_LISTS)
                    },
                    **{name: {"type": "null"} for name in ("role_message", "context_strategy")},
                    "respond_immediately": {"const": True},
                }
            },
            "else": {"required": ["task_messages"], "properties": {"return_to": {"type": "null"}}},
        }
    )

    role_message: str | None = None
    task_messages: list[Message] = Field(default_factory=list)
    pre_actions: list[Action] = Field(default_factory=list)
    functions: list[Function] = Field(default_factory=list)
    post_actions: list[Action] = Field(default_factory=list)
    context_strategy: ContextStrategy | None = None
    respond_immediately: bool = True
    flow: str | None = None
    return_to: str | None = None
    metadata: dict[str, JsonValue] | None = None

    def actions(self) -> list[tuple[Path, Action]]:
        """Pre-actions and then post-actions, each with its path from the node."""
        if not (self.pre_actions or self.post_actions):
            return []
        return [
            ((when, index), action)
            for when in ACTION_LISTS
            for index, action in enumerate(getattr(self, when))
        ]

    @property
    def ends_call(self) -> bool:
        return any(a.type == "end_conversation" for a in self.pre_actions + self.post_actions)


class Subflow(Part):
    """Nodes that are written once and run from one or more places."""

    initial_node: str
    nodes: dict[str, Node] = Field(json_schema_extra={"minProperties": 1})


class NodeKey(NamedTuple):
    """Which node of a document is meant. ``subflow`` is None in the main flow."""

    subflow: str | None
    name: str

    def __str__(self) -> str:
        return self.name if self.subflow is None else f"{self.subflow}.{self.name}"

    @property
    def path(self) -> Path:
        scope = () if self.subflow is None else ("flows", self.subflow)
        return (*scope, "nodes", self.name)

    @classmethod
    def split(cls, path: Path) -> "tuple[NodeKey | None, Path]":
        """The node that a path leads into, if any, and the rest of the path."""
        match path:
            case ("nodes", str(name), *rest):
                return cls(None, name), tuple(rest)
            case ("flows", str(subflow), "nodes", str(name), *rest):
                return cls(subflow, name), tuple(rest)
        return None, path

    def describe(self) -> str:
        """The node as the subject of a sentence."""
        if self.subflow is None:
            return _("Node '%s'") % self.name
        return _("Node '%(name)s' of subflow '%(subflow)s'") % self._asdict()

    def problem(
        self, code: str, message: str, *path: str | int, severity: Severity = "error"
    ) -> FlowProblem:
        """A problem at ``path`` inside this node."""
        return FlowProblem(code, message, str(self), None, severity, self.path + path)


class Offer(NamedTuple):
    """A function where it is written: in the node ``owner``, or among the global functions."""

    owner: NodeKey | None
    position: int
    function: Function

    @property
    def path(self) -> Path:
        if self.owner is None:
            return ("global_functions", self.position)
        return (*self.owner.path, "functions", self.position)

    def describe(self) -> str:
        """The function as the subject of a sentence."""
        if self.owner is None:
            return _("Global function '%s'") % self.function.name
        return _("Function '%(name)s' in node '%(node)s'") % {
            "name": self.function.name,
            "node": self.owner,
        }

    def problem(
        self, code: str, message: str, *path: str | int, severity: Severity = "error"
    ) -> FlowProblem:
        """A problem at ``path`` inside this function."""
        node = None if self.owner is None else str(self.owner)
        return FlowProblem(code, message, node, self.function.name, severity, self.path + path)


class FlowDraft(Part):
    """A flow whose values have the right types, but which may be half built."""

    model_config = ConfigDict(
        json_schema_extra={"$schema": "https://json-schema.org/draft/2020-12/schema"}
    )

    initial_node: str
    nodes: dict[str, Node] = Field(json_schema_extra={"minProperties": 1})
    global_functions: list[Function] = Field(default_factory=list)
    flows: dict[str, Subflow] = Field(default_factory=dict)

    def all_nodes(self) -> Iterator[tuple[NodeKey, Node]]:
        """Every node as written, the main flow's first."""
        for name, node in self.nodes.items():
            yield NodeKey(None, name), node
        for subflow_name, subflow in self.flows.items():
            for name, node in subflow.nodes.items():
                yield NodeKey(subflow_name, name), node

    def offers(self) -> Iterator[Offer]:
        """Every function as written, global ones last."""
        for key, node in self.all_nodes():
            for position, function in enumerate(node.functions):
                yield Offer(key, position, function)
        for position, function in enumerate(self.global_functions):
            yield Offer(None, position, function)

    def offers_of(self, key: NodeKey | None) -> list[Offer]:
        """The functions written in one node, or with None the global ones."""
        functions = self.global_functions
        if key is not None:
            scope = self if key.subflow is None else self.flows[key.subflow]
            functions = scope.nodes[key.name].functions
        return [Offer(key, position, function) for position, function in enumerate(functions)]

    def document(self) -> Document:
        """The flow as plain data with no defaults, so that older bots see no key they refuse."""
        document = self.model_dump(exclude_defaults=True)
        for _key, node in document_nodes(document):
            if "flow" not in node:
                node.setdefault("task_messages", [])
        return document


def document_nodes(document: Document) -> Iterator[tuple[NodeKey, dict[str, Any]]]:
    """Every node of a document, the main flow's first."""
    for subflow, scope in [(None, document), *document.get("flows", {}).items()]:
        for name, node in scope["nodes"].items():
            yield NodeKey(subflow, name), node


@dataclass(frozen=True, slots=True, kw_only=True)
class Notes:
    """What staff wrote about a flow and its nodes. Comments in a file; never served."""

    flow: str
    nodes: Mapping[NodeKey, str]

    def as_json(self) -> list[Any]:
        return [self.flow, list(self.nodes.items())]

    @classmethod
    def from_json(cls, value: list[Any]) -> "Notes":
        flow, nodes = value
        return cls(flow=flow, nodes={NodeKey(*key): text for key, text in nodes})


NO_NOTES = Notes(flow="", nodes={})
