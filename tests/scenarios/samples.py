"""Scenarios for the flow "orders", in lines that ``tests.llm.parrot`` understands."""

from copy import deepcopy

from flows_cms.core.rehearsal.scenario import Scenario
from flows_cms.scenarios.running import run
from flows_cms.scenarios.saving import replace_scenarios
from flows_cms.scenarios.trials import Testbed
from tests.drafts import WRITER

TURNS = [
    {
        "caller": 'check_stock {"item": "tea"}',
        "tools": {"check_stock": {"result": {"status": "in_stock"}, "state": {"item": "tea"}}},
        "expect": {"calls": ["check_stock"], "node": "delivery.ask", "says": ["deliver"]},
    },
    {
        "caller": 'save_address {"address": "Leeds"}',
        "tools": {"save_address": {"state": {"address": "Leeds"}}},
        "expect": {"calls": ["save_address"], "node": "address.check", "judge": "Leeds"},
    },
    {"caller": "address_is_right", "expect": {"calls": ["address_is_right"], "node": "confirm"}},
    {
        "caller": "place_order",
        "expect": {"calls": ["place_order"], "node": "goodbye", "never_says": ["closed"]},
    },
]


def ordering(name="Tea is ordered", turn=0, expect=(), **changes):
    """A whole order, with changes to one turn."""
    turns = deepcopy(TURNS)
    turns[turn] |= changes | {"expect": turns[turn]["expect"] | dict(expect)}
    return Scenario(name=name, state={"shop_name": "Leaf"}, turns=turns)


def keep(flow, *scenarios):
    replace_scenarios(WRITER, flow.pk, scenarios or [ordering()], previewed=None)


def played(flow, at=None, **options):
    trials = Testbed.at(flow, at).trials()
    list(run(trials, **options))
    return trials
