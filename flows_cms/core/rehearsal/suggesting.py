"""What to offer a writer who has to stand in for a tool."""

import json
from collections.abc import Mapping
from itertools import islice, product
from typing import Any

from ..format.parts import Branch, Function
from ..manifest import Handler
from .state import flatten

MAX_SUGGESTIONS = 20


def suggested_results(function: Function, tool: Handler) -> list[dict[str, Any]]:
    """The results that the tool's code shows, and one for each case that those leave out."""
    shapes: list[Mapping[str, Any]] = [each.values for each in tool.outcomes if not each.bad_return]
    results = [
        dict(zip(shape, map(_as_value, values), strict=True))
        for shape in shapes or [tool.results or {}]
        for values in islice(product(*(each or [None] for each in shape.values())), MAX_SUGGESTIONS)
    ]
    if isinstance(to := function.transition_to, Branch):
        results = [result for result in results if result.get(to.field, "") != ""]
        given = [result[to.field] for result in results]
        results += ({to.field: case} for case in map(_as_value, to.cases) if case not in given)
    return list({json.dumps(result): result for result in results}.values())[:MAX_SUGGESTIONS]


def _as_value(case: str | None) -> object:
    return {"true": True, "false": False}.get(case or "", case or "")


def suggested_state(
    tool: Handler, arguments: Mapping[str, object], state: Mapping[str, Any]
) -> dict[str, str]:
    """Each key that the tool stores, with the argument of that name, or else its present value."""
    held = flatten(state)
    keys = [
        key
        for written in tool.writes.keys
        for key in [each for each in held if each.startswith(f"{written}.")] or [written]
    ]
    return {
        key: str(arguments.get(key.rpartition(".")[2], held.get(key, "")))
        for key in keys[:MAX_SUGGESTIONS]
    }
