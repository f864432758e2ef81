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
from .report import as_fast, share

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
                return 1000 * (perf_counter() - began), len(llm.requests)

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
        (together, _asked), (_ms, again) = timed(), timed()
        reword(flow, "Wish the caller a good day.")
        _ms, edited = timed()
    as_fast(f"Running {SCENARIOS} scenarios", together, "One after another", in_turn, at_least=6)
    for operation, asked, target in (
        ("Again, with no edit", again, 0),
        ("Again, after editing the last node", edited, 0.2),
    ):
        baseline = f"The first run: {requests} requests"
        share(operation, f"{asked} requests", baseline, asked / requests, at_most=target)
