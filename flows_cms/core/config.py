"""``FlowConfig``: a flow that has passed stage one, loaded as Pipecat loads it."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Self

from pydantic import ValidationError, model_validator
from pydantic_core import InitErrorDetails, PydanticCustomError

from .format.parts import FlowDraft
from .validation.structure import structure_problems
from .yaml_loader import load_yaml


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
    def from_file(cls, path: str | Path) -> Self:
        """Load a ``.json`` file, or any other as YAML with ``!include``. For trusted files only."""
        path = Path(path)
        text = path.read_text(encoding="utf-8")
        if path.suffix == ".json":
            return cls.from_json(text)
        return cls.from_yaml(text, base_dir=path.parent)

    @classmethod
    def from_yaml(cls, text: str, base_dir: str | Path | None = None) -> Self:
        """Load YAML. ``base_dir`` turns on ``!include``, which can then read any file at all."""
        folder = None if base_dir is None else Path(base_dir)
        return cls._load(lambda: load_yaml(text, folder))

    @classmethod
    def from_json(cls, text: str) -> Self:
        """Load JSON."""
        return cls._load(lambda: json.loads(text))

    @classmethod
    def _load(cls, parse: Callable[[], object]) -> Self:
        try:
            data = parse()
        except RecursionError:
            raise ValueError("The flow is nested too deeply to be read.") from None
        if not isinstance(data, dict):
            raise ValueError("A flow must be a mapping with 'initial_node' and 'nodes' at the top.")
        return cls.model_validate(data)
