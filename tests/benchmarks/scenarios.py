"""50 scenarios against a server with a fixed delay: side by side, in turn, and after an edit."""

from time import perf_counter

from django.test import override_settings

from flows_cms.core import FlowConfig
from flows_cms.models import StoredAnswer, StoredResult

from .. import bots
from ..conftest import ORDERS
from ..drafts import reword, store
from ..llm import parrot, scripted_llm
from ..scenarios.samples import keep, ordering, played
from .timing import at_least, at_most, table

SCENARIOS, DELAY = 50, 0.1


def measure(engine):
    with scripted_llm(parrot, DELAY) as llm:

        def configured(**changes):
            llms = {"default": llm.settings | changes}
            return override_settings(FLOWS_CMS={"BOTS": {"shop": bots.SETTINGS}, "LLMS": llms})

        def timed(**changes):
            llm.requests.clear()
            with configured(**changes):
                began = perf_counter()
                assert {trial.status for trial in played(flow)} == {"passed"}
                return perf_counter() - began, len(llm.requests)

        def forget():
            for model in StoredAnswer, StoredResult:
                model.stored.all().delete()

        with configured():
            flow = store(FlowConfig.from_file(ORDERS).document()).flow
        # Each orders something else, so that they share only the greeting.
        lines = (f'check_stock {{"item": "tea {number}"}}' for number in range(SCENARIOS))
        stocked = {"result": {"status": "in_stock"}}
        keep(
            flow,
            *(
                ordering(
                    line, caller=line, tools={"check_stock": stocked | {"state": {"item": line}}}
                )
                for line in lines
            ),
        )
        timed()  # Imports the libraries.
        forget()
        in_turn, requests = timed(PARALLEL=1)
        forget()
        together, again = timed(), timed()
        reword(flow, "Wish the caller a good day.")
        edited = timed()
    table(
        f"{SCENARIOS} scenarios, {DELAY * 1000:.0f} ms for each answer",
        ["Run", "Seconds", "Requests", "Against the first row"],
        [
            ["One request after another", in_turn, requests, ""],
            ["Side by side", *together, f"{at_least(in_turn / together[0], 6)} times as fast"],
            ["Again, with no edit", *again, ""],
            [
                "After editing the last node",
                *edited,
                f"{at_most(edited[1] / requests, 0.2)} of the requests",
            ],
        ],
    )
