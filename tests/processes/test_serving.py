import gzip
import json
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from time import sleep

import psycopg
import pytest

from .marked import importing, marked

WORKERS = 3
MOST_FETCHES = 20_000


def fetch_from_every_worker(server, status):
    with ThreadPoolExecutor(8) as bots:
        for _round in range(MOST_FETCHES // 16):
            responses = bots.map(server.fetch, ["steps"] * 16)
            assert {response.status for response in responses} == {status}
            if len(server.workers_that_answered(status)) == WORKERS:
                return
    pytest.fail("One of the workers never answered.")


def test_bots_get_whole_current_versions_through_a_hundred_publishes(each_site):
    each_site.manage(*importing(each_site, 1), "--publish")
    server = each_site.serve(workers=WORKERS)
    fetch_from_every_worker(server, 200)
    published, finished = 1, Event()

    def bot(revalidates):
        seen, headers = set(), {}
        for _fetch in range(MOST_FETCHES):
            oldest_allowed = published
            response = server.fetch("steps", headers=headers)
            if response.status == 304:
                assert response.headers["ETag"] == headers["If-None-Match"]
            else:
                assert response.status == 200
                assert json.loads(response.body) == marked(response.version)
            assert response.version >= oldest_allowed
            seen.add(response.version)
            if revalidates:
                headers = {"If-None-Match": response.headers["ETag"]}
            if finished.wait(0.005):
                break
        return seen

    with ThreadPoolExecutor() as pool:
        bots = [pool.submit(bot, revalidates) for revalidates in (True, False, True, False)]
        try:
            for number in range(2, 102):
                each_site.manage(*importing(each_site, number), "--replace", "--publish")
                published = number
                assert server.fetch("steps").version == number
        finally:
            finished.set()
    assert all(len(bot.result()) > 1 for bot in bots)


def test_rollback_unpublishing_and_revocation_hold_in_every_worker(each_site):
    each_site.manage(*importing(each_site, 1), "--publish")
    each_site.manage(*importing(each_site, 2), "--replace", "--publish")
    server = each_site.serve(workers=WORKERS)
    fetch_from_every_worker(server, 200)

    each_site.manage("flows_publish", "steps", "--at=1")
    with ThreadPoolExecutor(8) as bots:
        for response in bots.map(server.fetch, ["steps"] * 60):
            assert json.loads(response.body) == marked(1)

    each_site.manage("flows_unpublish", "steps")
    fetch_from_every_worker(server, 404)

    each_site.manage("flows_publish", "steps")
    each_site.manage("flows_key", "revoke", "bot")
    fetch_from_every_worker(server, 401)


def test_flows_are_served_under_uvicorn(each_site):
    each_site.manage(*importing(each_site, 1), "--publish")
    server = each_site.serve("uvicorn")

    # More requests than PostgreSQL allows connections, in case each one kept its own.
    with ThreadPoolExecutor(16) as bots:
        for response in bots.map(server.fetch, ["steps"] * 150):
            assert json.loads(response.body) == marked(1)
    assert server.fetch("steps", headers={"If-None-Match": response.headers["ETag"]}).status == 304
    packed = server.fetch("steps", headers={"Accept-Encoding": "gzip"})
    assert gzip.decompress(packed.body) == response.body


@pytest.mark.parametrize("program", ["gunicorn", "uvicorn"])
def test_connections_are_reused_and_replaced_when_postgres_drops_them(deploy, program):
    site = deploy("postgres")
    site.manage(*importing(site, 1), "--publish")
    server = site.serve(program, PGAPPNAME="server")
    held = (
        "FROM pg_stat_activity WHERE application_name = 'server' AND datname = current_database()"
    )

    with psycopg.connect(site.database_url, autocommit=True) as database:
        server.fetch("steps")
        first = database.execute(f"SELECT pid {held}").fetchall()
        assert {server.fetch("steps").status for _ in range(20)} == {200}
        assert first
        assert set(first) <= set(database.execute(f"SELECT pid {held}").fetchall())
        # Requests that wait on a lock each take a connection, which fills the pool.
        with ThreadPoolExecutor(10) as bots, database.transaction():
            database.execute("LOCK flows_cms_apikey")
            bots.map(server.fetch, ["steps"] * 10)
            sleep(1)
        database.execute(f"SELECT pg_terminate_backend(pid, 5000) {held}")
    assert {server.fetch("steps").status for _ in range(5)} == {200}
