import gzip
import re
import secrets
import sqlite3
from contextlib import closing

import pytest

from .deployment import environment, python


def test_the_deployment_checks_are_clean_with_only_a_secret(tmp_path):
    env = environment(DATA_DIR=tmp_path, SECRET_KEY=secrets.token_urlsafe(50), DEBUG="false")
    result = python("manage.py", "check", "--deploy", "--fail-level=WARNING", env=env)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("name", ["DATABASE_URL", "ALLOWED_HOSTS"])
def test_a_deployment_never_falls_back_on_the_demos_secret(tmp_path, name):
    (tmp_path / "demo-secret").write_text("left over")
    value = {"DATABASE_URL": f"sqlite:///{tmp_path}/other", "ALLOWED_HOSTS": "localhost"}[name]
    result = python("manage.py", "migrate", env=environment(DATA_DIR=tmp_path, **{name: value}))
    assert result.returncode == 1
    assert result.stderr.startswith("SECRET_KEY is not set.")


def test_an_unclear_switch_is_refused(tmp_path):
    env = environment(DATA_DIR=tmp_path, SECRET_KEY="secret", DEBUG="nope")
    assert python("manage.py", "check", env=env).stderr == "DEBUG is 'nope'. Set it to 1 or 0.\n"


def test_behind_a_proxy_the_site_is_https_only_and_serves_its_static_files(deploy):
    site = deploy("sqlite")
    server = site.serve(HTTPS="")
    assert server.request("GET", "/admin/login/").headers["Location"].startswith("https://")

    secure = {"X-Forwarded-Proto": "https", "Accept-Encoding": "gzip"}
    page = server.request("GET", "/admin/login/", secure)
    assert "Secure" in page.headers["Set-Cookie"]
    style = server.request("GET", re.search(r'"(/static/[^"]+\.css)"', page.text)[1], secure)
    assert b"--primary" in gzip.decompress(style.body)
    assert "immutable" in style.headers["Cache-Control"]
    assert "DEBUG" not in server.request("GET", "/nothing/", secure).text


def test_bots_read_from_sqlite_while_a_writer_holds_it(deploy):
    site = deploy("sqlite")
    server = site.serve()
    with closing(sqlite3.connect(site.folder / "db.sqlite3")) as writer:
        writer.execute("BEGIN EXCLUSIVE")
        assert server.fetch("missing").status == 404
