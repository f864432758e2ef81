import subprocess
import sys
from pathlib import Path

import pytest

from flows_cms.core import FlowConfig
from flows_cms.core.format.parts import FlowDraft
from flows_cms.core.inspection import build_manifest
from flows_cms.core.validation import check
from project.examples import handlers
from project.settings import FLOWS_CMS

FLOWS = Path(handlers.__file__).parent / "flows"


def demo(version=None):
    declared = {name.lower(): value for name, value in FLOWS_CMS["BOTS"]["demo"].items()}
    return build_manifest(**declared, pipecat_version=version)


@pytest.mark.parametrize(
    ("slug", "version"), [("bike_repair", "1.9"), ("repair_status", "1.9"), ("bike_hire", "1.17")]
)
def test_an_example_has_no_problem_and_nothing_unchecked(slug, version):
    findings = check(FlowConfig.from_file(FLOWS / f"{slug}.yaml"), demo(version))
    assert findings.problems + findings.unchecked == []


@pytest.mark.parametrize(
    ("node", "key"), [("welcome", "caller.frist_name"), ("ask_mechanic", "repair.job")]
)
def test_a_mistyped_fact_and_a_key_that_is_set_only_on_success_are_errors(node, key):
    document = FlowConfig.from_file(FLOWS / "bike_repair.yaml").document()
    document["nodes"][node]["task_messages"][0]["content"] += " {{ " + key + " }}"
    [problem] = check(FlowDraft.model_validate(document), demo()).problems
    assert (problem.severity, problem.code, problem.node) == ("error", "unset_placeholder", node)


def test_the_handlers_import_without_pipecat():
    code = "import sys; sys.modules['pipecat'] = None; import project.examples.handlers"
    assert subprocess.run([sys.executable, "-c", code], cwd=FLOWS.parents[2]).returncode == 0
