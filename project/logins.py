"""Where a login attempt came from, for django-axes to count by."""

import os
from contextlib import suppress
from ipaddress import IPv6Address, ip_address, ip_network

from django.http import HttpRequest

# The variable, and the default, by which gunicorn and uvicorn know a proxy.
_LISTED = os.environ.get("FORWARDED_ALLOW_IPS", "127.0.0.1,::1").replace(",", " ").split()
TRUST_ANY_PEER = "*" in _LISTED
PROXIES = []
for _entry in _LISTED:
    # uvicorn also takes the paths of sockets there.
    with suppress(ValueError):
        PROXIES.append(ip_network(_entry, strict=False))


def client_address(request: HttpRequest) -> str | None:
    """The nearest address that is not one of our proxies.

    Each proxy appends its peer to ``X-Forwarded-For``, so the header is read from the right.
    Whatever lies further left was sent by the client, and could be made up.
    """
    # A Unix socket, which only a local proxy can reach, has no address.
    peer = request.META.get("REMOTE_ADDR") or ""
    hops = [] if TRUST_ANY_PEER or not peer else [peer]
    hops += reversed(request.headers.get("X-Forwarded-For", "").split(","))
    found = None
    for hop in hops:
        try:
            found = ip_address(hop.strip())
        except ValueError:
            break
        found = getattr(found, "ipv4_mapped", None) or found
        if not any(found in proxy for proxy in PROXIES):
            break
    if isinstance(found, IPv6Address):
        # One subscriber has a whole /64 to choose from.
        found = IPv6Address(int(found) >> 64 << 64)
    return str(found) if found else None
