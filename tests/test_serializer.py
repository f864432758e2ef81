import pytest
from django.db import connection
from django.db.models import RestrictedError
from django.test.utils import CaptureQueriesContext

from flows_cms.core import FlowConfig
from flows_cms.drafts.review import review
from flows_cms.models import Case, Node

from .conftest import ORDERS
from .drafts import exported, store


def chain(length):
    nodes = {
        f"n{number}": {
            "task_messages": [{"role": "developer", "content": "Go on."}],
            "pre_actions": [{"type": "tts_say", "text": "Next."}],
            "functions": [
                {
                    "name": "place_order",
                    "transition_to": {
                        "field": "placed",
                        "cases": {"true": f"n{(number + 1) % length}"},
                    },
                }
            ],
        }
        for number in range(length)
    }
    return {"initial_node": "n0", "nodes": nodes}


def test_rows_assemble_into_the_config_that_was_imported(flow):
    assert flow.draft().config() == FlowConfig.from_file(ORDERS)


@pytest.mark.parametrize("length", [1, 300])
def test_assembling_takes_eight_queries_at_any_size(db, shop, length, django_assert_num_queries):
    flow = store(chain(length)).flow
    with django_assert_num_queries(8):
        assert len(flow.draft().config().nodes) == length


def test_importing_writes_rows_in_batches(db, shop):
    with CaptureQueriesContext(connection) as queries:
        store(chain(300))
    assert len(queries) < 60


def test_a_rename_carries_every_reference_along(flow):
    for old, new in [("greet", "hello"), ("confirm", "read_back"), ("sorry", "apologise")]:
        Node.objects.filter(name=old).update(name=new)
    document = exported(flow)
    branch = document["nodes"]["hello"]["functions"][0]["transition_to"]
    assert (document["initial_node"], branch["default"]) == ("hello", "hello")
    assert branch["cases"]["sold_out"] == "apologise"
    assert document["nodes"]["delivery"]["return_to"] == "read_back"


def test_a_node_that_others_lead_to_goes_only_with_its_flow(flow):
    with pytest.raises(RestrictedError):
        Node.objects.get(name="goodbye").delete()
    flow.delete()
    assert not Node.objects.exists()


def test_a_case_is_written_as_pipecat_compares_it(flow):
    Case.objects.filter(value="sold_out").update(value="TRUE")
    branch = exported(flow)["nodes"]["greet"]["functions"][0]["transition_to"]
    assert list(branch["cases"]) == ["in_stock", "true"]


def test_faults_that_the_document_would_hide_are_errors(flow):
    Case.objects.update(value="in_stock")
    Node.objects.filter(name="sorry").update(metadata="{broken")
    found = {(p.code, p.node) for p in review(flow).problems if p.severity == "error"}
    assert found == {("duplicate_case", "greet"), ("invalid_json", "sorry")}
