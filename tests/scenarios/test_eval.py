import pytest
import yaml
from django.core.management import call_command

from .samples import keep, ordering


@pytest.fixture
def exported(flow, tmp_path):
    keep(flow, ordering(), ordering("Broken", expect={"node": "sorry"}))
    call_command("flows_export", "orders", format="pipecat-eval", output=f"{tmp_path}/")
    return tmp_path / "orders.eval.yaml"


def test_the_opening_is_a_turn_of_its_own_and_each_entered_node_is_expected(exported):
    [scenario] = yaml.safe_load(exported.read_text())["scenarios"]
    opening, first = scenario["turns"][:2]
    assert "user" not in opening
    assert [each["event"] for each in first["expect"]] == [
        "function_call",
        "flow_node",
        "response",
        "response",
    ]
    assert first["expect"][1]["text_matches"] == [r"^delivery\.ask$"]
