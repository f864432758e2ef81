import json
import subprocess
from typing import NamedTuple

import pytest

from flows_cms.access import ROLES, Actor
from flows_cms.client import cli
from flows_cms.core.writing import to_yaml
from flows_cms.models import ApiKey, Flow

from ..drafts import exported, store

ADA = Actor("ada", frozenset(ROLES["designer"]))


def steps(first="Say hello.", last="Say goodbye.", start="greet"):
    """A flow of two nodes, with no problems."""
    onward = {"name": "done", "transition_only": True, "description": "Done."}
    return {
        "initial_node": start,
        "nodes": {
            start: {
                "task_messages": [{"role": "developer", "content": first}],
                "functions": [onward | {"transition_to": "end"}],
            },
            "end": {
                "task_messages": [{"role": "developer", "content": last}],
                "post_actions": [{"type": "end_conversation"}],
            },
        },
    }


def edit(document, slug="steps", **options):
    """As Ada does in the admin."""
    return store(document, slug, actor=ADA, **options).flow


def draft(slug="steps"):
    return exported(Flow.objects.get(slug=slug))


def live(label="production", slug="steps"):
    version = Flow.objects.get(slug=slug).versions.filter(labels__name=label).first()
    return version and json.loads(version.body)


class Ran(NamedTuple):
    status: int
    text: str


class Clone:
    """A folder, and the ``flows-cms`` command run on it."""

    def __init__(self, path, capsys):
        self.path, self._capsys = path, capsys

    def __truediv__(self, name):
        return self.path / name

    def run(self, command, *options):
        self._capsys.readouterr()
        status = cli.main([command, str(self.path), *options])
        return Ran(status, "".join(self._capsys.readouterr()))

    def ok(self, command, *options):
        status, text = self.run(command, *options)
        assert status == 0, text
        return text

    def write(self, content, name="steps.yaml"):
        (self / name).parent.mkdir(parents=True, exist_ok=True)
        (self / name).write_text(content if isinstance(content, str) else to_yaml(content))

    def holds(self, document, name="steps.yaml"):
        return (self / name).read_text() == to_yaml(document)

    def files(self):
        paths = (path for path in self.path.rglob("*") if path.is_file())
        return {str(path.relative_to(self.path)): path.read_bytes() for path in paths}

    def git(self, *arguments):
        who = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        command = ["git", *who, *arguments]
        ran = subprocess.run(command, cwd=self.path.parent, capture_output=True, text=True)
        assert ran.returncode == 0, ran.stdout + ran.stderr
        return ran.stdout.strip()

    def commit(self):
        self.git("init", "-q", "-b", "main")
        self.git("add", "-A")
        self.git("commit", "-qm", "Change flows")
        return self.git("rev-parse", "HEAD")


@pytest.fixture
def empty(live_server, shop, tmp_path, capsys, monkeypatch):
    """A folder that does not exist yet, with a key that edits and publishes to production."""
    monkeypatch.setenv("FLOWS_CMS_URL", f"{live_server.url}/api/")
    key = ApiKey(name="ci", bot="shop", edits=True, publishes="production")
    monkeypatch.setenv("FLOWS_CMS_KEY", key.issue())
    monkeypatch.setenv("no_proxy", "localhost")
    return Clone(tmp_path / "repository" / "flows", capsys)


@pytest.fixture
def clone(empty):
    """The folder, with the flow "steps" pulled into it."""
    edit(steps())
    empty.ok("pull")
    return empty
