"""A manifest as text, for the engineer who wants to know what was read from each handler."""

from collections.abc import Iterable, Iterator

from ..core.manifest import Handler, Manifest, Outcome, Writes


def manifest_lines(manifest: Manifest) -> Iterator[str]:
    for name, tool in manifest.tools.items():
        parameters = (f"{p.name}: {p.type}" if p.type else p.name for p in tool.parameters)
        yield f"tool {name}({', '.join(parameters)})"
        yield from _indented(*_results(tool), *_writes(name, tool.writes), *_needs(tool))
    for name, handler in manifest.action_handlers.items():
        yield f"action handler {name}"
        yield from _indented(*_writes(name, handler.writes))
        if handler.action_reads:
            yield f"  reads {', '.join(handler.action_reads)} from its action"
    for kind, declared in [
        ("action type", manifest.action_types),
        ("global tool", manifest.global_tools or {}),
    ]:
        for name, writes in declared.items():
            yield f"{kind} {name}"
            yield from _indented(*_writes(name, writes))
    for name, handler in manifest.handlers.items():
        if handler.fault == "ambiguous" and not handler.hidden:
            yield f"ambiguous {name}: two of the handlers give it different meanings"
        elif handler.tool_fault and handler.like_tool:
            yield f"not a tool {name}: {handler.tool_fault}"
    facts = (
        f"{key} (blank)" if key in manifest.blank_facts else key for key in manifest.session_facts
    )
    yield f"session facts: {', '.join(facts) or 'none'}"
    if manifest.global_tools is None:
        yield "global tools: not declared, so any tool that a flow does not offer may be one"


def _indented(*lines: str) -> Iterable[str]:
    return (f"  {line}" for line in lines)


def _results(tool: Handler) -> Iterator[str]:
    for name, values in (tool.results or {}).items():
        yield f"field {name}: {_choices(values or (*tool.seen.get(name, ()), None))}"
    if tool.results is None or tool.more_fields:
        yield "its result may have fields that were not read: give it a TypedDict return type"
    yield from dict.fromkeys(map(_outcome, tool.outcomes))


def _choices(values: Iterable[str | None]) -> str:
    return " | ".join("?" if value is None else value for value in values)


def _outcome(outcome: Outcome) -> str:
    if outcome.bad_return:
        return f"returns {outcome.bad_return}, which Pipecat refuses"
    if outcome.not_json:
        return f"returns a result with a {outcome.not_json}, which JSON cannot hold"
    fields = [f"{name}: {_choices(values)}" for name, values in outcome.values.items()]
    line = "returns {" + ", ".join(fields + ["..."] * outcome.more_fields) + "}"
    line += " with NO_RESPONSE" if outcome.stays else ""
    keys = [*outcome.sets, *(f"sometimes {key}" for key in outcome.sometimes_sets)]
    keys = [
        f"{key} (to None)" if key.removeprefix("sometimes ") in outcome.blank else key
        for key in keys
    ]
    return f"{line}, having set {', '.join(keys)}" if keys else line


def _writes(name: str, writes: Writes) -> Iterator[str]:
    if writes.keys or not (writes.incomplete or writes.elsewhere):
        yield f"sets {', '.join(writes.keys) or 'nothing'}"
    if writes.incomplete or writes.elsewhere:
        keys = "any key" if writes.incomplete else ", ".join(writes.elsewhere)
        yield f"may set {keys}: declare what it sets with --state-writes {name}=KEY,KEY"


def _needs(tool: Handler) -> Iterator[str]:
    if keys := [*tool.needs, *(f"sometimes {key}" for key in tool.may_need)]:
        yield f"needs {', '.join(keys)}"
