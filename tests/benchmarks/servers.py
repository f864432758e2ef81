"""The benchmark's site on a loopback port, and a client that adds little time of its own."""

import json
import re
import socket
import subprocess
import sys
from contextlib import contextmanager

from flows_cms.models import ApiKey

COMMAND = "gunicorn project.wsgi --threads 4 --no-control-socket --keep-alive 60"


@contextmanager
def serve():
    """Gives the port. Requests wait in its queue until the server has started."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        command = f"{COMMAND} --log-level warning --bind fd://{listener.fileno()}"
        with subprocess.Popen(
            [sys.executable, "-m", *command.split()], pass_fds=[listener.fileno()]
        ) as server:
            try:
                yield listener.getsockname()[1]
            finally:
                server.terminate()


def new_key():
    return ApiKey(name="bench", bot="bench").issue()


class Wire(socket.socket):
    """One connection that is kept alive."""

    def __init__(self, port):
        super().__init__()
        self.settimeout(60)
        self.connect(("127.0.0.1", port))

    def get(self, path, *headers):
        """The body of a 200."""
        self.sendall(
            "\r\n".join([f"GET {path} HTTP/1.1", "Host: 127.0.0.1", *headers, "\r\n"]).encode()
        )
        head, _, start = self.recv(4096).partition(b"\r\n\r\n")
        assert head.startswith(b"HTTP/1.1 200"), head
        body = bytearray(int(re.search(rb"(?i)content-length: (\d+)", head)[1]))
        body[: len(start)] = start
        rest = memoryview(body)[len(start) :]
        while rest:
            received = self.recv_into(rest)
            assert received, "The server hung up."
            rest = rest[received:]
        return body

    def worker(self):
        return json.loads(self.get("/worker/"))
