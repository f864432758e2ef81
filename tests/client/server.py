"""A stand-in for the CMS on loopback, which can be made to fail as a real one does."""

import asyncio
import json
import threading
from contextlib import contextmanager

from aiohttp import web

KEY = "key-that-must-stay-secret"


def document(prompt, **node):
    messages = [{"role": "developer", "content": prompt}]
    flow = {"initial_node": "start", "nodes": {"start": {"task_messages": messages, **node}}}
    return json.dumps(flow, ensure_ascii=False)


class Server:
    """``fault``, when set, is a coroutine function that answers in place of the CMS."""

    def __init__(self):
        self.versions = {1: document("Grüß Gott"), 2: document("Hello")}
        self.labels = {"production": 1, "staging": 2}
        self.problems = []
        self.requests = []
        self.manifests = []
        self.batches = []
        self.fault = None
        self.held = False
        self.loop = asyncio.new_event_loop()
        self.thread = threading.Thread(target=self.loop.run_forever)
        self.thread.start()
        self.url = self._run(self._start())

    def _run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self.loop).result()

    async def _start(self):
        server = web.Server(self._answer, handler_cancellation=True, access_log=None)
        self.runner = web.ServerRunner(server, shutdown_timeout=0.1)
        await self.runner.setup()
        await web.TCPSite(self.runner, "127.0.0.1", 0).start()
        return f"http://127.0.0.1:{self.runner.addresses[0][1]}/api/"

    def stop(self):
        if not self.loop.is_closed():
            self._run(self.runner.cleanup())
            self.loop.call_soon_threadsafe(self.loop.stop)
            self.thread.join()
            self.loop.close()

    async def _answer(self, request):
        self.requests.append((request, request.transport.get_extra_info("peername")))
        if self.fault:
            return await self.fault(request)
        return await self._as_the_cms(request)

    @contextmanager
    def holding_one_answer(self):
        """The next request is answered as things stand when it arrives, but only at the end."""
        release = asyncio.Event()

        async def slow(request):
            self.fault = None
            response = await self._as_the_cms(request)
            self.held = True
            await release.wait()
            return response

        self.fault = slow
        yield
        self.loop.call_soon_threadsafe(release.set)

    async def _as_the_cms(self, request):
        if request.headers.get("Authorization") != f"Bearer {KEY}":
            return refusal(401, error="unauthorized", reason="unknown_key")
        if (request.method, request.path) in [
            ("PUT", "/api/manifest/"),
            ("POST", "/api/manifest/check/"),
        ]:
            self.manifests.append(await request.read())
            labels = [request.query.get("label", "production")]
            return web.json_response(
                {"bot": "shop", "labels": labels, "checked": 1, "problems": self.problems}
            )
        if (request.method, request.path) == ("POST", "/api/calls/"):
            self.batches.append(await request.json())
            return web.json_response({"refused": []})
        number = int(request.query.get("version") or self.labels.get(request.query["label"], 0))
        if request.path != "/api/flows/order/" or number not in self.versions:
            return refusal(404, error="not_found", reason="not_published")
        headers = {"ETag": f'"{hash(self.versions[number])}"', "X-Flow-Version": str(number)}
        if request.headers.get("If-None-Match") == headers["ETag"]:
            return web.Response(status=304, headers=headers)
        response = web.json_response(text=self.versions[number], headers=headers)
        response.enable_compression()
        return response


def refusal(status, **details):
    body = {"error": "refused", "message": "The CMS says no."} | details
    return web.json_response(body, status=status)


def live_problem(**changes):
    return {
        "flow": "order",
        "label": "production",
        "version": 3,
        "code": "missing_tool",
        "severity": "error",
        "node": "confirm",
        "function": "pay",
        "message": "It offers 'pay'.",
    } | changes
