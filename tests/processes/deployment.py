"""The site in ``project/``, deployed as docs/deployment.md says, in processes of its own.

Import this module's fixtures into a conftest.py or a test module. ``site`` is a new deployment
on the suite's database engine, and ``each_site`` runs a test on both engines. Each has the
superuser ``admin``, the key ``site.key`` and no flows:

    site.manage("flows_import", EXAMPLES / "bike_repair.yaml", "--publish")
    server = site.serve(workers=2)
    assert server.fetch("bike_repair").status == 200
"""

import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, closing, suppress
from functools import cached_property
from http.client import HTTPConnection
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import psycopg
import pytest

from . import postgres
from .programs import missing

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "project" / "examples" / "flows"
PASSWORD = secrets.token_urlsafe()
PATIENCE = 60

_SETTINGS = "ALLOWED_HOSTS ASGI DATABASE_URL DEBUG DJANGO_SETTINGS_MODULE HTTPS SECRET_KEY"


def environment(**variables):
    """This process's environment, with ``variables`` as its only settings for the site."""
    inherited = {k: v for k, v in os.environ.items() if k not in _SETTINGS.split()}
    return inherited | {"no_proxy": "127.0.0.1"} | {k: str(v) for k, v in variables.items()}


def python(*args, env):
    """Run Python to its end in the repository's folder."""
    command = [sys.executable, *map(str, args)]
    return subprocess.run(
        command, cwd=ROOT, env=env, capture_output=True, text=True, timeout=PATIENCE
    )


class Refusal(Exception):
    """A management command's ``CommandError``."""


class Console:
    """One process in which to run management commands."""

    def __init__(self, env, root):
        command = [sys.executable, "-m", "tests.processes.console"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self._process = subprocess.Popen(command, cwd=root, env=env, **pipes)

    def __call__(self, *args):
        result = self._ask(args, None)
        if "refusal" in result:
            raise Refusal(result["refusal"])
        return result["output"]

    def kill_during(self, *args, after_write):
        """The exit status of a command that gets SIGKILL after this many writes."""
        return self._ask(args, after_write)["status"]

    def _ask(self, args, after_write):
        print(json.dumps([list(map(str, args)), after_write]), file=self._process.stdin, flush=True)
        line = self._process.stdout.readline()
        assert line, f"{args} crashed. Its traceback is in the captured stderr."
        return json.loads(line)

    def close(self):
        self._process.kill()
        self._process.communicate()


class Response(NamedTuple):
    status: int
    headers: dict
    body: bytes

    @property
    def text(self):
        return self.body.decode()

    @property
    def version(self):
        return int(self.headers["X-Flow-Version"])


class Endpoint:
    def __init__(self, port):
        self.port, self.url = port, f"http://127.0.0.1:{port}"

    def request(self, method, path, headers=None, body=None):
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)) as connection:
            connection.request(method, path, body, headers or {})
            response = connection.getresponse()
            return Response(response.status, response.headers, response.read())


class Server(Endpoint):
    """gunicorn or uvicorn on a free loopback port."""

    def __init__(self, site, program, workers, env):
        super().__init__(postgres.free_port())
        self.key = site.key
        self.log = site.folder / f"{program}-{self.port}.log"
        self._env, self._root = env, site.root
        self._command = {
            "gunicorn": f"gunicorn project.wsgi --bind 127.0.0.1:{self.port} --threads 4 "
            "--no-control-socket --access-logfile - --access-logformat %(p)s%(s)s",
            "uvicorn": f"uvicorn project.asgi:application --port {self.port}",
        }[program] + f" --workers {workers}"
        self.start()

    def start(self):
        with self.log.open("a") as log:
            command = [sys.executable, "-m", *self._command.split()]
            self._process = subprocess.Popen(
                command,
                cwd=self._root,
                env=self._env,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        deadline = time.monotonic() + PATIENCE
        while self._process.poll() is None and time.monotonic() < deadline:
            with suppress(ConnectionError):
                self.request("GET", "/api/flows/")
                return
            time.sleep(0.05)
        self.close()
        pytest.fail(f"The server did not start:\n{self.log.read_text()}")

    def hang(self):
        """Go on accepting connections, and answer none."""
        os.killpg(self._process.pid, signal.SIGSTOP)

    def close(self):
        if self._process.poll() is None:
            os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
            # The workers hold the port too, and die in their own time.
            with suppress(ConnectionError):
                for _attempt in range(PATIENCE * 100):
                    socket.create_connection(("127.0.0.1", self.port)).close()
                    time.sleep(0.01)

    def fetch(self, slug, query="", headers=None):
        headers = {"Authorization": f"Bearer {self.key}"} | (headers or {})
        return self.request("GET", f"/api/flows/{slug}/{query}", headers)

    def workers_that_answered(self, status):
        """The ids of gunicorn's workers that have sent this status, from the access log."""
        return {line for line in self.log.read_text().split() if line.endswith(f">{status}")}


class Site:
    """One database and data folder, with the processes that use them. ``root`` holds the code."""

    def __init__(self, folder, database_url, key=None, root=ROOT):
        self.root = root
        self.folder, self.database_url, self.key = folder, database_url, key
        self.env = environment(
            DATA_DIR=folder,
            DATABASE_URL=database_url,
            DJANGO_SETTINGS_MODULE="project.settings",
            DJANGO_SUPERUSER_PASSWORD=PASSWORD,
            HTTPS=0,
            SECRET_KEY=secrets.token_urlsafe(50),
        )
        self._processes = ExitStack()
        self.manage = self.console()

    def console(self):
        return self._processes.enter_context(closing(Console(self.env, self.root)))

    def serve(self, program="gunicorn", *, workers=1, **variables):
        server = Server(self, program, workers, self.env | variables)
        return self._processes.enter_context(closing(server))

    def rows(self, model):
        dump = json.loads(self.manage("dumpdata", f"flows_cms.{model}"))
        return [row["fields"] | {"pk": row["pk"]} for row in dump]

    def row(self, model, **fields):
        [row] = [row for row in self.rows(model) if fields.items() <= row.items()]
        return row

    def close(self):
        self._processes.close()


class Deployments:
    """Makes sites quickly, as copies of one that is set up once for each engine."""

    def __init__(self, folders, cleanup):
        self._folders, self._cleanup, self._originals = folders, cleanup, {}
        self._cluster = os.environ.get("DATABASE_URL")

    def new(self, engine):
        if engine not in self._originals:
            self._originals[engine] = self._set_up(engine)
        return self.copy(self._originals[engine], engine)

    def empty(self, engine, root=ROOT):
        """A site whose database has no tables yet."""
        folder = self._folders.mktemp("original")
        return Site(folder, self._database(engine, folder, "template0"), root=root)

    def copy(self, original, engine):
        """Today's code on a copy of the database of a site that has been closed."""
        folder = self._folders.mktemp("site")
        (folder / "static").symlink_to(self._static)
        if engine == "sqlite":
            for file in original.folder.glob("db.sqlite3*"):
                shutil.copy(file, folder)
        template = urlsplit(original.database_url).path[1:]
        return Site(folder, self._database(engine, folder, template), original.key)

    def _set_up(self, engine):
        with closing(self.empty(engine)) as site:
            site.manage("migrate")
            site.manage("createsuperuser", "--noinput", "--username=admin", "--email=")
            key = site.manage("flows_key", "create", "bot", "--bot=demo", "--reports=production")
            site.key = key.strip()
        return site

    @cached_property
    def _static(self):
        with closing(self.empty("sqlite")) as site:
            site.manage("collectstatic", "--noinput")
        return site.folder / "static"

    def _database(self, engine, folder, template):
        if engine == "sqlite":
            return f"sqlite:///{folder}/db.sqlite3"
        if not self._cluster:
            if not postgres.find_programs():
                missing("PostgreSQL")
            self._cluster = self._cleanup.enter_context(postgres.cluster())
        name = f"test_flows_{secrets.token_hex(6)}"
        self._administer(f"CREATE DATABASE {name} TEMPLATE {template}")
        self._cleanup.callback(self._administer, f"DROP DATABASE {name} WITH (FORCE)")
        return urlsplit(self._cluster)._replace(path=f"/{name}").geturl()

    def _administer(self, statement):
        with psycopg.connect(self._cluster, autocommit=True) as connection:
            connection.execute(statement)


@pytest.fixture(scope="session")
def deployments(tmp_path_factory):
    with ExitStack() as cleanup:
        yield Deployments(tmp_path_factory, cleanup)


@pytest.fixture
def deploy(deployments):
    """Call it with "sqlite" or "postgres" for a site that lasts until the test ends."""
    with ExitStack() as sites:
        yield lambda engine: sites.enter_context(closing(deployments.new(engine)))


@pytest.fixture
def site(deploy):
    return deploy("postgres" if os.environ.get("DATABASE_URL") else "sqlite")


@pytest.fixture(params=["sqlite", "postgres"])
def each_site(deploy, request):
    return deploy(request.param)
