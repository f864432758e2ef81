from flows_cms.core.validation import all_problems, check, unchecked_line

from .sketches import bot, branch, flow, last, node, sets, tool


def test_what_could_not_be_verified_is_listed_apart_and_said_in_one_line():
    tools = {name: sets() for name in "pqrst"}
    config = flow(a=node("Ask.", *(tool(name, branch(yes="z")) for name in tools)), z=last())
    findings = check(config, bot(**tools))
    assert findings.problems == all_problems(config, bot(**tools)) == []
    assert findings.unchecked[1].path == ("nodes", "a", "functions", 1, "transition_to")
    line = unchecked_line(findings.unchecked)
    assert line.startswith("Not checked: the cases of 'p' (annotate it -> tuple[Result, object]")
    assert line.endswith("; and 2 more.")
    assert unchecked_line([]) == ""
