import json
from typing import NamedTuple

import pytest
from django.core.management import execute_from_command_line
from django.db import connections


class Ran(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def manage(db, shop, capsys, monkeypatch, tmp_path):
    """Runs ``manage.py`` in an empty folder. Anything that would be a traceback is raised."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(connections, "close_all", lambda: None)

    def run(*arguments):
        capsys.readouterr()
        try:
            execute_from_command_line(["manage.py", *map(str, arguments)])
        except SystemExit as exit:
            return Ran(exit.code, *capsys.readouterr())
        return Ran(0, *capsys.readouterr())

    return run


@pytest.fixture
def write(tmp_path):
    def file(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
        return name

    return file
