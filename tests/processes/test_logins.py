"""The site limits guesses at a password, and locks out nobody else."""

import pytest

from project import logins

from .staff import Visitor

OFFICE, STRANGER = "192.0.2.1", "198.51.100.7"


@pytest.mark.parametrize("program", ["gunicorn", "uvicorn"])
def test_guesses_are_limited_across_servers_behind_a_proxy(site, program):
    site.manage("createsuperuser", "--noinput", "--username=colleague", "--email=")
    one, other = site.serve(program), site.serve(program)

    def log_in(server, forwarded_for, **credentials):
        return Visitor(server, {"X-Forwarded-For": forwarded_for}).log_in(**credentials)

    # The proxy appends the true address to whatever the stranger claims.
    guesses = [
        log_in(server, f"203.0.113.{number}, {STRANGER}", password="guess").status
        for number, server in enumerate([one, other, one, other, one])
    ]
    assert guesses == [200, 200, 200, 200, 429]
    page = log_in(other, f"{OFFICE}, {STRANGER}")
    assert page.status == 429
    assert "Wait 15 minutes" in page.text

    assert log_in(one, OFFICE).status == 302
    assert log_in(one, STRANGER, username="colleague").status == 302
    assert one.fetch("missing", headers={"X-Forwarded-For": STRANGER}).status == 404
    assert log_in(one, STRANGER).status == 429
    site.manage("axes_reset_username", "admin")
    assert log_in(one, STRANGER).status == 302


@pytest.mark.parametrize(
    ("peer", "forwarded_for", "address"),
    [
        (STRANGER, OFFICE, STRANGER),
        ("127.0.0.1", "", "127.0.0.1"),
        ("127.0.0.1", "not an address", "127.0.0.1"),
        ("::ffff:127.0.0.1", f"{OFFICE}, {STRANGER}, ::1", STRANGER),
        ("", STRANGER, STRANGER),
        ("127.0.0.1", "2001:db8:1:2:3:4:5:6", "2001:db8:1:2::"),
    ],
)
def test_only_a_proxy_is_believed(rf, peer, forwarded_for, address):
    request = rf.get("/", REMOTE_ADDR=peer, headers={"X-Forwarded-For": forwarded_for})
    assert logins.client_address(request) == address
