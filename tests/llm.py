"""An OpenAI-compatible server on loopback, which answers with whatever ``reply(request)`` gives.

That is words, a ``use(...)``, a list of deltas, or a ``Raw`` response.
"""

import json
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Lock, Thread
from typing import NamedTuple
from uuid import uuid4

KEY = "sk-never-shown-1234"


class Raw(NamedTuple):
    status: int
    body: str


def use(name, arguments="{}"):
    function = {"name": name, "arguments": arguments}
    return [{"tool_calls": [{"index": 0, "id": uuid4().hex, "function": function}]}]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        llm = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with llm.lock:
            llm.requests.append(request)
            llm.headers = self.headers
            llm.busy += 1
            llm.busiest = max(llm.busiest, llm.busy)
        time.sleep(llm.delay)
        reply = llm.reply(request)
        with llm.lock:
            llm.busy -= 1
        with suppress(OSError):
            self._send(reply)

    def _send(self, reply):
        is_raw = isinstance(reply, Raw)
        self.send_response(reply.status if is_raw else 200)
        self.send_header("Content-Type", "application/json" if is_raw else "text/event-stream")
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        if is_raw:
            self.wfile.write(reply.body.encode())
            return
        if isinstance(reply, str):
            reply = [{"content": reply[:3]}, {"content": reply[3:]}]
        for delta in reply:
            self._event({"choices": [{"index": 0, "delta": delta}]})
        usage = {"prompt_tokens": 40, "completion_tokens": 2, "total_tokens": 42}
        self._event({"choices": [], "usage": usage})
        self.wfile.write(b"data: [DONE]\n\n")

    def _event(self, data):
        self.wfile.write(f"data: {json.dumps(data)}\n\n".encode())

    def log_message(self, *args):
        pass


class ScriptedLLM(ThreadingHTTPServer):
    request_queue_size = 100

    def __init__(self, reply, delay):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.reply, self.delay = reply, delay
        self.requests, self.lock, self.busy, self.busiest = [], Lock(), 0, 0
        url = f"http://127.0.0.1:{self.server_port}/v1"
        self.settings = {"MODEL": "scripted", "BASE_URL": url, "API_KEY": KEY}


@contextmanager
def scripted_llm(reply, delay=0):
    with ScriptedLLM(reply, delay) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def parrot(request):
    """Calls what the caller names, as "check_stock {...}", and else repeats its last prompt."""
    messages = request["messages"]
    if "PASS" in messages[0]["content"]:
        case = json.loads(messages[1]["content"])
        return "PASS" if case["criterion"] in case["turn_to_check"]["bot"] else "FAIL. It does not."
    name, _space, arguments = (messages[-1].get("content") or "").partition(" ")
    offered = [tool["function"]["name"] for tool in request.get("tools", ())]
    if messages[-1]["role"] == "user" and name in offered:
        return use(name, arguments)
    return next(each["content"] for each in reversed(messages) if each["role"] == "developer")
