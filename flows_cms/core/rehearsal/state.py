"""Between a call's nested state and the dotted keys of placeholders."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any


def assign(state: dict[str, Any], key: str, value: object) -> None:
    """Set a dotted key, or remove it if the value is None."""
    *parents, last = key.split(".", 20)
    for name in parents:
        if not isinstance(state.get(name), dict):
            state[name] = {}
        state = state[name]
    if value is None:
        state.pop(last, None)
    else:
        state[last] = value


def lay_over(state: dict[str, Any], changes: Mapping[str, Any], prefix: str = "") -> None:
    """Set what ``changes`` holds, by dotted keys or nested, and keep the keys beside those."""
    for name, value in changes.items():
        if value and isinstance(value, dict):
            lay_over(state, value, f"{prefix}{name}.")
        else:
            assign(state, prefix + name, deepcopy(value))


def flatten(state: Mapping[str, Any], prefix: str = "") -> dict[str, str]:
    """Each dotted key with the text that would fill its placeholder."""
    flat: dict[str, str] = {}
    for name, value in state.items():
        if isinstance(value, dict):
            flat |= flatten(value, f"{prefix}{name}.")
        else:
            flat[prefix + name] = str(value)
    return flat
