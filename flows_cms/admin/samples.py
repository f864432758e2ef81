"""A flow's sample values."""

from typing import Any

from ..core.rehearsal.state import assign
from ..models import Flow
from .forms.fields import read_mapping


def sample_state(flow: Flow) -> dict[str, Any]:
    state: dict[str, Any] = {}
    for key, value in read_mapping(flow.sample_values).items():
        assign(state, key, value)
    return state
