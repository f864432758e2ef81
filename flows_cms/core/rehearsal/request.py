"""What an LLM is asked, exactly as Pipecat's OpenAI service would ask it, and what it answers."""

from dataclasses import dataclass
from typing import Any, Self

from pydantic import BaseModel, ConfigDict

from ..format.parts import FlowDraft, Function
from ..i18n import gettext as _
from ..manifest import Handler, Manifest
from .conversation import Prompt

LLMRequest = dict[str, Any]
"""A chat completion's ``messages`` and ``tools``."""


class LLMCall(BaseModel):
    model_config = ConfigDict(frozen=True)

    id: str
    name: str
    arguments: str
    """As the LLM wrote them, which may not be JSON."""


class LLMAnswer(BaseModel):
    model_config = ConfigDict(frozen=True)

    text: str = ""
    calls: list[LLMCall] = []
    refusal: str = ""
    finish_reason: str = ""
    seconds: float = 0
    tokens: int = 0
    """Those of the request and the answer together. 0 if the provider does not say."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Toolbox:
    """All that a bot's manifest adds to the requests of one flow."""

    schemas: dict[str, dict[str, Any]]
    guessed: list[str]
    """The tools whose schemas the manifest lacks, so that they were made from docstrings."""

    interruptible: list[str]
    guidance: str | None
    added: list[str]
    """The tools that the bot offers in every node, in code."""

    unknown: list[str]
    """Those of them of which the manifest has only the name."""

    @classmethod
    def of(cls, flow: FlowDraft, manifest: Manifest) -> Self:
        used = [o.function.name for o in flow.offers() if not o.function.transition_only]
        in_code = [name for name in manifest.global_tools or () if name not in used]
        added = [name for name in in_code if name in manifest.handlers]
        tools = {name: manifest.handlers.get(name, Handler()) for name in sorted({*used, *added})}
        return cls(
            schemas={name: tool.tool_schema or _guess(name, tool) for name, tool in tools.items()},
            guessed=[name for name, tool in tools.items() if not tool.tool_schema],
            interruptible=[name for name, tool in tools.items() if tool.interruptible],
            guidance=manifest.tool_guidance,
            added=added,
            unknown=[name for name in in_code if name not in added],
        )

    @property
    def gaps(self) -> list[str]:
        """How the requests differ from the bot's, if they do."""
        found = []
        if self.guidance is None:
            message = _(
                "The bot's manifest lacks Pipecat's tool schemas and the paragraph that it adds to "
                "the system message, so the LLM is not asked exactly what the bot would ask. An "
                "engineer can run 'flows-cms report' where the bot's Pipecat is installed."
            )
            found.append(message)
        elif self.guessed:
            message = _("The bot's manifest has no schema for %s, so the LLM is given a rough one.")
            found.append(message % ", ".join(self.guessed))
        if self.unknown:
            message = _("The bot adds %s in code, which the LLM is not offered here.")
            found.append(message % ", ".join(self.unknown))
        return found

    def schema(self, function: Function) -> dict[str, Any]:
        if function.transition_only:
            return _schema(function.name, function.description or "", {}, [])
        return self.schemas[function.name]

    def request(self, prompt: Prompt) -> LLMRequest:
        functions = prompt.functions
        is_async = any(f.transition_only or f.name not in self.interruptible for f in functions)
        system = "\n\n".join(
            filter(None, [prompt.role_message, self.guidance if is_async else None])
        )
        opening = [{"role": "system", "content": system}] if system else []
        request: LLMRequest = {"messages": opening + prompt.messages}
        if functions:
            request["tools"] = [{"type": "function", "function": self.schema(f)} for f in functions]
        return request


def _guess(name: str, tool: Handler) -> dict[str, Any]:
    kinds = {"str": "string", "int": "integer", "float": "number", "bool": "boolean"}
    properties = {
        each.name: ({"type": kinds[each.type]} if each.type in kinds else {})
        | {"description": each.description}
        for each in tool.parameters
    }
    required = [each.name for each in tool.parameters if each.required]
    return _schema(name, tool.description, properties, required)


def _schema(
    name: str, description: str, properties: dict[str, Any], required: list[str]
) -> dict[str, Any]:
    parameters = {"type": "object", "properties": properties, "required": required}
    return {"name": name, "description": description, "parameters": parameters}
