"""A flow's sample values."""

from typing import Any

from ..core.rehearsal.state import assign, flatten
from ..models import Flow
from ..models.serializer import read_mapping


def sample_state(flow: Flow) -> dict[str, Any]:
    state: dict[str, Any] = {}
    for key, value in read_mapping(flow.sample_values).items():
        assign(state, key, value)
    return state


def sample_keys(flow: Flow) -> list[str]:
    return list(flatten(sample_state(flow)))
