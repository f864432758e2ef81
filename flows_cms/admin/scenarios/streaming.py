"""Work with an LLM inside a web request: streamed to a script, or waited for."""

import json
from collections.abc import AsyncIterator, Generator, Iterable, Iterator, Sequence
from typing import Any

from asgiref.sync import sync_to_async
from django.core.handlers.asgi import ASGIRequest
from django.http import HttpRequest, StreamingHttpResponse
from django.utils.translation import gettext as _

from ...core.problems import FlowError
from ...scenarios.asking import web_thread
from ...scenarios.running import run
from ...scenarios.trials import Trial

LINES = "application/x-ndjson"

Update = dict[str, Any]


def wants_stream(request: HttpRequest) -> bool:
    return request.headers.get("Accept") == LINES


def stream(request: HttpRequest, updates: Iterable[Update]) -> StreamingHttpResponse:
    """A line of JSON for each update. The last has ``finished``, or else an ``error``."""
    lines = _lines(updates)
    return StreamingHttpResponse(
        # Under ASGI, Django would gather all of a plain iterator before sending any.
        _awaitable(lines) if isinstance(request, ASGIRequest) else lines,
        content_type=LINES,
        headers={"X-Accel-Buffering": "no", "X-Content-Type-Options": "nosniff"},
    )


def _lines(updates: Iterable[Update]) -> Generator[str, None, None]:
    try:
        with web_thread():
            yield from (json.dumps(update) + "\n" for update in updates)
    except FlowError as error:
        yield json.dumps({"error": str(error)}) + "\n"
    else:
        yield json.dumps({"finished": True}) + "\n"


async def _awaitable(lines: Generator[str, None, None]) -> AsyncIterator[str]:
    try:
        while line := await sync_to_async(lambda: next(lines, ""))():
            yield line
    finally:
        await sync_to_async(lines.close)()


def run_updates(trials: Sequence[Trial], afresh: int = 0) -> Iterator[Update]:
    for done, total, _finished in run(trials, afresh=afresh):
        text = _("%(done)d of %(total)d scenarios have run.") % {"done": done, "total": total}
        yield {"done": done, "total": total, "text": text}
