"""``FlowConfig``: a flow that has passed stage one, loaded as Pipecat loads it."""

import json
from pathlib import Path
from typing import Self

import yaml
from pydantic import ValidationError, model_validator
from pydantic_core import InitErrorDetails, PydanticCustomError

from .parts import FlowDraft
from .structure import structure_problems


class FlowConfig(FlowDraft):
    """A Pipecat Flows conversation: its nodes, what each says and where each leads."""

    @model_validator(mode="after")
    def _meets_stage_one(self) -> Self:
        details = [
            InitErrorDetails(
                type=PydanticCustomError(problem.code, "{text}", {"text": problem.message}),
                loc=problem.path,
                input=None,
            )
            for problem in structure_problems(self)
        ]
        if details:
            raise ValidationError.from_exception_data(type(self).__name__, details, hide_input=True)
        return self

    @classmethod
    def from_json(cls, text: str) -> Self:
        return cls.model_validate(json.loads(text))

    @classmethod
    def from_yaml(cls, text: str, *, base_dir: Path | None = None) -> Self:
        return cls.model_validate(yaml.load(text, yaml.CSafeLoader))
