import subprocess
import sys
from pathlib import Path

import pytest

from flows_cms.core import FlowConfig
from flows_cms.core.inspection import build_manifest
from flows_cms.core.validation import all_problems
from project.examples import handlers

FLOWS = Path(handlers.__file__).parent / "flows"


@pytest.mark.parametrize(
    ("slug", "version"), [("bike_repair", "1.9"), ("repair_status", "1.9"), ("bike_hire", "1.17")]
)
def test_an_example_has_no_problem(slug, version):
    manifest = build_manifest(
        handlers,
        session_facts=list(handlers.SESSION_FACTS),
        action_types=handlers.ACTION_TYPES,
        state_writes=handlers.STATE_WRITES,
        pipecat_version=version,
    )
    assert all_problems(FlowConfig.from_file(FLOWS / f"{slug}.yaml"), manifest) == []


def test_the_handlers_import_without_pipecat():
    code = "import sys; sys.modules['pipecat'] = None; import project.examples.handlers"
    assert subprocess.run([sys.executable, "-c", code], cwd=FLOWS.parents[2]).returncode == 0
