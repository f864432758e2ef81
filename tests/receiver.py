"""A webhook receiver on loopback, which verifies what it is sent."""

from base64 import b64encode
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from queue import Queue
from threading import Event, Thread

import pytest
from standardwebhooks import Webhook

SECRET = "whsec_" + b64encode(b"only for tests, 32 bytes of this").decode()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, body = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        status = server.status if self.path == "/token" else 404
        server.ids.append(self.headers["webhook-id"])
        server.answering.wait(60)
        if status < 300:
            server.events.append(Webhook(SECRET).verify(body, dict(self.headers)))
            server.arrived.put(server.events[-1])
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def do_GET(self):
        self.server.ids.append("followed a redirect")

    def log_message(self, *args):
        pass


@contextmanager
def receiving():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/token"
        server.status, server.ids, server.events = 200, [], []
        server.arrived, server.answering = Queue(), Event()
        server.answering.set()
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.answering.set()
            server.shutdown()


@pytest.fixture
def receiver(shop, settings, monkeypatch):
    """The site's one receiver. Nothing is sent until the test asks for it."""
    monkeypatch.setattr("flows_cms.webhooks.sending.Sender.start", lambda sender: None)
    with receiving() as server:
        hooks = [{"URL": server.url, "SECRET": SECRET}]
        settings.FLOWS_CMS |= {"WEBHOOKS": hooks, "SITE_URL": "https://cms.example.com/"}
        yield server
