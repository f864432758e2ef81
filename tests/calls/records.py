"""Records of calls to the flow "orders", as a bot would send them."""

import json
from datetime import UTC, datetime, timedelta
from uuid import uuid4

from flows_cms.calls.intake import take_in
from flows_cms.core.calls.records import parse_batch
from flows_cms.models import ApiKey


def record(*nodes, ago=timedelta(), **fields):
    """A call through ``nodes``. Each is a name, or a whole visit."""
    route = [{"node": node, "at": 0} if isinstance(node, str) else node for node in nodes]
    return {
        "id": str(uuid4()),
        "flow": "orders",
        "version": 1,
        "started": (datetime.now(UTC) - ago).isoformat(),
        "duration": 60_000,
        "ending": "bot",
        "route": route,
        **fields,
    }


def trouble(cause, node=None, name=""):
    return {"cause": cause, "at": 5, "node": node, "name": name}


def send(*records, label="production", bot="shop"):
    return take_in(ApiKey(bot=bot, reports=label), parse_batch(json.dumps(records).encode()))
