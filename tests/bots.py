"""The handlers of the test bot "shop". They are inspected, and seldom called."""

import importlib

SETTINGS = {
    "HANDLERS": ["tests.bots"],
    "SESSION_FACTS": ["shop_name"],
    "ACTION_TYPES": ["notify_staff"],
    "GLOBAL_TOOLS": [],
}


def _go_on():
    """Imported late, so that tests without Pipecat can inspect this module."""
    return importlib.import_module("pipecat.flows").TRANSITION_IN_YAML


async def check_stock(flow_manager, item: str):
    """Look an item up.

    Args:
        item: What the caller wants.
    """
    flow_manager.state["item"] = item
    if item == "tea":
        return {"status": "in_stock"}, _go_on()
    if item == "coffee":
        return {"status": "sold_out"}, _go_on()
    return {"status": "unknown"}, _go_on()


async def save_address(flow_manager, address: str):
    """Record where to deliver.

    Args:
        address: The street and town.
    """
    flow_manager.state["address"] = address
    return {"saved": True}, _go_on()


async def place_order(flow_manager):
    """Place the order."""
    return {"placed": True}, _go_on()


async def opening_hours(flow_manager):
    """Tell the caller when the shop is open."""
    return {"hours": "nine to five"}, _go_on()


async def log_call(action, flow_manager):
    """Note that a call came in."""
