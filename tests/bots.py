"""The handlers of the test bot "shop". They are inspected, and never called."""

SETTINGS = {
    "HANDLERS": ["tests.bots"],
    "SESSION_FACTS": ["shop_name"],
    "ACTION_TYPES": ["notify_staff"],
}


async def check_stock(flow_manager, item: str):
    """Look an item up.

    Args:
        item: What the caller wants.
    """
    flow_manager.state["item"] = item
    if item == "tea":
        return {"status": "in_stock"}, None
    if item == "coffee":
        return {"status": "sold_out"}, None
    return {"status": "unknown"}, None


async def save_address(flow_manager, address: str):
    """Record where to deliver.

    Args:
        address: The street and town.
    """
    flow_manager.state["address"] = address
    return {"saved": True}, None


async def place_order(flow_manager):
    """Place the order."""
    return {"placed": True}, None


async def opening_hours(flow_manager):
    """Tell the caller when the shop is open."""
    return {"hours": "nine to five"}, None


async def log_call(action, flow_manager):
    """Note that a call came in."""
