"""The tools that the generated flows use."""

from tests.bots import _go_on


async def look_up(flow_manager, reference: str):
    """Find a booking.

    Args:
        reference: The code on the caller's ticket.
    """
    flow_manager.state["reference"] = reference
    return {"status": reference}, _go_on()


async def take_note(flow_manager, text: str):
    """Write down what the caller said.

    Args:
        text: The caller's words.
    """
    flow_manager.state["note"] = text
    return {"saved": True}, _go_on()
