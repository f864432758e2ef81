from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from . import bots
from .llm import parrot, scripted_llm
from .receiver import receiver  # noqa: F401

ORDERS = Path(__file__).with_name("orders.yaml")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def shop(settings):
    """Makes "shop", with the handlers in ``tests.bots``, the only bot. Gives its name."""
    settings.FLOWS_CMS = {"BOTS": {"shop": bots.SETTINGS}}
    return "shop"


@pytest.fixture
def flow(db, shop):
    """The unpublished flow "orders", which uses all of the format and has no problems."""
    # Imported here so that the tests of core run without Django.
    from flows_cms.access import Actor
    from flows_cms.core.reading import read_file
    from flows_cms.editing import FlowFile, import_flow

    reading = read_file(ORDERS)
    file = FlowFile(config=reading.config, notes=reading.notes, slug="orders", bot=shop)
    return import_flow(Actor.trusted(""), file, previewed=None).flow


@pytest.fixture
def llm(settings, shop):
    """A scripted LLM for every bot. Set its ``reply`` to change what it answers."""
    with scripted_llm(parrot) as server:
        settings.FLOWS_CMS = settings.FLOWS_CMS | {"LLMS": {"default": server.settings}}
        yield server
