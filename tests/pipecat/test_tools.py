"""What is read from a tool's code, beside what real Pipecat does when the tool runs."""

import asyncio
from dataclasses import asdict, dataclass
from datetime import date
from enum import Enum, StrEnum
from types import SimpleNamespace
from typing import Literal

from pipecat.flows import TRANSITION_IN_YAML as GO
from pydantic import BaseModel

from flows_cms.core.inspection import build_manifest
from flows_cms.core.validation import all_problems
from tests.core.sketches import branch, flow, go, last, node, run, tool

from .harness import Call, place_call, together, use

BAYS = {"41": {"bay": "north"}}


class Plain(Enum):
    FOUND = "found"


class Text(StrEnum):
    FOUND = "found"


class Answer(BaseModel):
    status: Literal["found", "retry"]


@dataclass
class Slip:
    status: Text
    day: date | None = None


def reply(status, **data):
    return {"status": status, **data}, GO


async def find(flow_manager, code: str):
    """Find the parcel."""
    if code not in BAYS:
        return reply("retry", code=code)
    flow_manager.state.update(BAYS[code])
    return reply("found")


async def fetch(flow_manager):
    """Fetch the parcel."""
    return reply("fetched", bay=flow_manager.state["bay"])


async def file_slip(flow_manager):
    """File a slip."""
    flow_manager.state["slip"] = Slip(Text.FOUND)
    return None, GO


def judged(config, handlers, **declarations):
    found = all_problems(config, build_manifest(handlers, **declarations))
    return [(problem.severity, problem.code) for problem in found]


def calls(*plans):
    return together(*(place_call(c.document(), h, s, **dict(*o)) for c, h, s, *o in plans))


def asking(*functions, end="Bye.", **fields):
    return flow(ask=node("Ask.", *functions, **fields), end=last(end))


def test_a_return_is_an_error_exactly_when_the_call_cannot_move_on():
    async def bare(flow_manager):
        return {"status": "found"}

    async def no_marker(flow_manager):
        return {"status": "found"}, None

    async def silent(flow_manager): ...

    async def model(flow_manager):
        return Answer(status="found"), GO

    async def plain_enum(flow_manager):
        return {"status": Plain.FOUND}, GO

    async def dated(flow_manager):
        return asdict(Slip(Text.FOUND, date.today())), GO

    async def dumped(flow_manager):
        return Answer(status="found").model_dump(), GO

    async def text_enum(flow_manager):
        return asdict(Slip(Text.FOUND)), GO

    expected = {
        **dict.fromkeys([bare, no_marker, silent], "invalid_tool_return"),
        **dict.fromkeys([model, plain_enum, dated], "result_not_json"),
        **dict.fromkeys([dumped, text_enum]),
    }
    config = asking(tool("work", branch(found="end")))
    made = calls(*((config, {"work": code}, [use("work")]) for code in expected))
    for (code, fault), call in zip(expected.items(), made, strict=True):
        code.__doc__ = "Work."
        assert judged(config, {"work": code}) == [("error", fault)] * bool(fault)
        assert call.ended == (fault is None), code.__name__


def test_a_key_that_is_set_on_success_is_missing_on_failure():
    handlers, wrong, right = {"find": find}, use("find", code="0"), use("find", code="41")
    good = asking(tool("find", branch(found="end")), end="{{ bay }}")
    bad = asking(tool("find", branch("end", found="end")), end="{{ bay }}")
    typo = asking(tool("find", branch(fuond="end", retry="ask")))
    assert judged(good, handlers) == []
    assert judged(bad, handlers) == [("error", "unset_placeholder")]
    assert judged(typo, handlers) == [("error", "impossible_case")]
    plans = [(good, handlers, [wrong, right]), (bad, handlers, [wrong]), (typo, handlers, [right])]
    assert [call.nodes for call in calls(*plans)] == [["ask", "end"], ["ask"], ["ask"]]


def test_a_result_without_the_field_does_not_take_the_default():
    handlers, config = {"find": find}, asking(tool("find", branch("end", field="code", x="end")))
    assert judged(config, handlers) == [("warning", "skipped_default")]
    [call] = calls((config, handlers, [use("find", code="41")]))
    assert call.nodes == ["ask"]


def test_a_tool_fails_before_the_key_that_it_reads_is_set():
    handlers, fetching = {"find": find, "fetch": fetch}, node("Fetch.", tool("fetch", "end"))
    finding = tool("find", branch(found="fetching"))
    good = flow(ask=node("Ask.", finding), fetching=fetching, end=last())
    bad = flow(ask=node("Ask.", finding, go("fetching")), fetching=fetching, end=last())
    assert (judged(good, handlers), judged(bad, handlers)) == ([], [("error", "unset_tool_key")])
    made = calls(
        (good, handlers, [use("find", code="41"), use("fetch")]),
        (bad, handlers, [use("to_fetching"), use("fetch")]),
    )
    assert [call.nodes[-1] for call in made] == ["end", "fetching"]


def test_a_placeholder_sees_only_what_a_fact_or_a_mapping_has():
    state, handlers = {"caller": {"name": "Ada"}, "bay": ""}, {"find": find, "slip": file_slip}
    declared = {"session_facts": state, "blank_facts": ["bay"]}
    verdicts = {
        "{{ caller.name }}": [],
        "{{ caller.nmae }}": [("error", "unset_placeholder")],
        "{{ caller.name.first }}": [("error", "unset_placeholder")],
        "{{ slip.status }}": [("error", "unset_placeholder")],
        "Bay [{{ bay }}].": [("warning", "blank_placeholder")],
    }
    configs = [asking(tool("slip", "end"), end=text) for text in verdicts]
    assert [judged(config, handlers, **declared) for config in configs] == [*verdicts.values()]
    made = calls(*((config, handlers, [use("slip")], {"state": state}) for config in configs))
    assert [call.ended for call in made] == [True, False, False, False, True]
    assert "Bay []." in made[-1].prompts[-1]


def test_the_llm_moves_on_while_a_function_post_action_is_running():
    call = Call()

    async def slowly(action, flow_manager):
        while not (call.errors or call.ended):
            await asyncio.sleep(0.01)
        flow_manager.state["bay"] = "north"

    config = asking(go("end"), post_actions=[run("slowly")], end="{{ bay }}")
    assert judged(config, {"slowly": slowly}) == [("warning", "maybe_unset_placeholder")]
    calls((config, {"slowly": slowly}, [use("to_end")], {"call": call}))
    assert call.nodes == ["ask"]
    assert "bay" in "".join(call.errors)


def test_code_that_may_set_a_key_does_not_block_a_flow_that_works():
    class Tools:
        memory = None

        async def keep(self, action, flow_manager):
            self.memory = SimpleNamespace(state=flow_manager.state)

        async def note(self, flow_manager):
            """Note the bay."""
            self.memory.state["bay"] = "north"
            return None, GO

    tools, maybe = Tools(), [("warning", "maybe_unset_placeholder")]
    kept = asking(tool("note", "end"), pre_actions=[run("keep", "keep")], end="{{ bay }}")
    assert judged(kept, tools, state_writes={"keep": []}) == maybe
    assert judged(kept, tools, state_writes={"note": ["bay"]}) == []
    in_code, handlers = asking(go("end"), end="{{ bay }}"), {"find": find}
    assert judged(in_code, handlers) == judged(in_code, handlers, global_tools=["find"]) == maybe
    assert judged(in_code, handlers, global_tools=[]) == [("error", "unset_placeholder")]

    async def note_bay(flow_manager):
        """Note the bay."""
        flow_manager.state["bay"] = "north"
        return {"noted": True}, None

    made = calls(
        (kept, tools, [use("note")]),
        (in_code, {}, [use("note_bay"), use("to_end")], {"global_functions": [note_bay]}),
    )
    assert [call.ended for call in made] == [True, True]
