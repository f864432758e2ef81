"""The tools and action handlers of the bot "demo", which answers a bike shop's phone.

Nothing here needs Pipecat until a tool is called, so the site can inspect this module without it.
A bot puts ``SESSION_FACTS`` in ``flow_manager.state`` before the call, and registers each of
``ACTION_TYPES`` with the function of the same name.
"""

import importlib
import logging
from typing import Any, Literal, Protocol, TypedDict

SESSION_FACTS: dict[str, Any] = {
    "shop_name": "Spoke & Sprocket",
    "opening_hours": "nine to six, Tuesday to Saturday",
    "caller": {"first_name": "Sam", "phone": "555 0142"},
}
ACTION_TYPES = ["log_outcome"]
GLOBAL_TOOLS: list[str] = []  # It adds none in code.
# The CMS cannot tell which code is registered for an action type, so say that it sets nothing.
STATE_WRITES: dict[str, list[str]] = {"log_outcome": []}

_log = logging.getLogger(__name__)

_REPAIR_PRICES = {"puncture": 15, "brakes": 35, "gears": 40, "full service": 90}
_FREE_SLOTS = {"tuesday": "half past nine", "thursday": "two o'clock", "friday": "eleven o'clock"}
_DAILY_RATES = {"city": 18, "electric": 42}
_TICKETS = {"1041": ("blue tourer", 55, True), "1042": ("red racer", 120, False)}


class _FlowManager(Protocol):
    @property
    def state(self) -> dict[str, Any]: ...


class _Slot(TypedDict):
    status: Literal["booked", "full"]
    free_days: list[str]


class _Ticket(TypedDict):
    status: Literal["ready", "in_progress", "unknown"]


def _as_the_flow_says() -> object:
    return importlib.import_module("pipecat.flows").TRANSITION_IN_YAML


async def quote_repair(flow_manager: _FlowManager, job: str) -> tuple[dict[str, Any], object]:
    """Price a repair once the caller has said what is wrong.

    Args:
        job: "puncture", "brakes", "gears" or "full service", or else the caller's own words.
    """
    price = _REPAIR_PRICES.get(job.lower())
    if price is None:
        return {"priced": False}, _as_the_flow_says()
    flow_manager.state["repair"] = {"job": job, "price": price}
    return {"priced": True}, _as_the_flow_says()


async def book_slot(flow_manager: _FlowManager, day: str) -> tuple[_Slot, object]:
    """Book the caller into the workshop.

    Args:
        day: The day of the week, such as "Thursday".
    """
    time = _FREE_SLOTS.get(day.lower())
    if time is None:
        return {"status": "full", "free_days": list(_FREE_SLOTS)}, _as_the_flow_says()
    flow_manager.state["slot"] = {"day": day.title(), "time": time}
    return {"status": "booked", "free_days": []}, _as_the_flow_says()


async def get_directions(flow_manager: _FlowManager) -> tuple[dict[str, Any], object]:
    """Tell the caller how to find the shop."""
    return {"directions": "On the canal path, behind the railway station."}, _as_the_flow_says()


async def take_message(flow_manager: _FlowManager, message: str) -> tuple[dict[str, Any], object]:
    """Pass a message to the mechanics.

    Args:
        message: What the caller wants them to know.
    """
    flow_manager.state["message"] = message
    return {"saved": True}, _as_the_flow_says()


async def find_ticket(flow_manager: _FlowManager, number: str) -> tuple[_Ticket, object]:
    """Look up a bike that is in the workshop.

    Args:
        number: The four digits on the caller's repair ticket.
    """
    if number not in _TICKETS:
        return {"status": "unknown"}, _as_the_flow_says()
    bike, total, ready = _TICKETS[number]
    flow_manager.state["ticket"] = {"bike": bike, "total": total}
    return {"status": "ready" if ready else "in_progress"}, _as_the_flow_says()


async def quote_hire(
    flow_manager: _FlowManager, kind: str, days: int
) -> tuple[dict[str, Any], object]:
    """Price the hire of one bike.

    Args:
        kind: "city" or "electric".
        days: How many days the caller wants it for.
    """
    rate = _DAILY_RATES.get(kind.lower())
    if rate is None:
        return {"available": False}, _as_the_flow_says()
    flow_manager.state["hire"] = {"kind": kind, "days": days, "total": rate * days}
    return {"available": True}, _as_the_flow_says()


async def save_phone(flow_manager: _FlowManager, phone: str) -> tuple[dict[str, Any], object]:
    """Record the number on which the shop can reach the caller.

    Args:
        phone: The number, in digits.
    """
    flow_manager.state["contact_phone"] = phone
    return {"saved": True}, _as_the_flow_says()


async def check_workload(action: dict[str, Any], flow_manager: _FlowManager) -> None:
    """Note how long repairs are taking."""
    flow_manager.state["turnaround"] = "two working days"


async def send_text(action: dict[str, Any], flow_manager: _FlowManager) -> None:
    """Stand in for texting the caller the action's ``template``."""
    _log.info("Text message: %s", action.get("template"))


async def log_outcome(action: dict[str, Any], flow_manager: _FlowManager) -> None:
    """Record the action's ``outcome`` as the way the call ended."""
    _log.info("Call outcome: %s", action.get("outcome"))
