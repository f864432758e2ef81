"""HTTP to the CMS. The only module that needs aiohttp, and the only one that sends the key."""

import asyncio
import json
from collections.abc import Mapping
from http import HTTPStatus
from typing import NamedTuple
from urllib.parse import urlsplit

import aiohttp

from .errors import WITHDRAWN, ClientError, RefusedError, UnavailableError

_TRY_LATER = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)


class Response(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes


class Connection:
    def __init__(self, url: str, key: str) -> None:
        if not _is_plain_url(url):
            raise ClientError(
                "The CMS's URL must look like https://cms.example.com/api/, "
                "with no user name, password or query."
            )
        self._key = key.strip() if isinstance(key, str) else ""
        if not (self._key and self._key.isascii() and self._key.isprintable()):
            raise ClientError("The key is empty or damaged. Make one with 'manage.py flows_key'.")
        self.url = url.rstrip("/") + "/"
        self._session: aiohttp.ClientSession | None = None

    async def close(self) -> None:
        session, self._session = self._session, None
        if session:
            await session.close()

    async def request(
        self,
        method: str,
        path: str,
        *,
        query: Mapping[str, str],
        headers: Mapping[str, str],
        timeout: float,
        body: bytes | None = None,
    ) -> Response:
        """A 200 or a 304. Anything else raises ``RefusedError`` or ``UnavailableError``."""
        if self._session is None:
            self._session = aiohttp.ClientSession(
                headers={"Authorization": f"Bearer {self._key}"},
                cookie_jar=aiohttp.DummyCookieJar(),
                timeout=aiohttp.ClientTimeout(),
            )
        # A redirect is never followed: it could take the key, or the call, to another host.
        sending = self._session.request(
            method, self.url + path, params=query, headers=headers, data=body, allow_redirects=False
        )
        try:
            async with asyncio.timeout(timeout), sending as answer:
                response = Response(answer.status, answer.headers, await answer.read())
        except TimeoutError:
            reason = f"did not answer within {timeout:g} s"
        except (aiohttp.ClientError, OSError) as error:
            reason = f"could not be reached ({type(error).__name__}: {self._quote(error)})"
        else:
            if response.status in (HTTPStatus.OK, HTTPStatus.NOT_MODIFIED):
                return response
            if 400 <= response.status < 500 and response.status not in _TRY_LATER:
                refusal = self._refusal(path, response)
                # With no code it is the page of a proxy or a misconfigured site, not the CMS's.
                if refusal.code or response.status in WITHDRAWN:
                    raise refusal
            reason = f"answered {response.status}"
            if location := response.headers.get("Location"):
                reason += f", a redirect to {self._quote(location)} that is not followed"
        # Raised out here so that it has no context: aiohttp's errors carry the request's headers.
        raise self.unavailable(reason)

    def unavailable(self, reason: str) -> UnavailableError:
        return UnavailableError(f"The CMS at {self.url} {reason}.")

    def _refusal(self, path: str, response: Response) -> RefusedError:
        try:
            details = json.loads(response.body)
            code, reason = self._quote(details["error"]), self._quote(details["message"])
        except (ValueError, LookupError, TypeError, RecursionError):
            code, reason = None, "It gave no reason. Is the URL where flows_cms.urls is mounted?"
        message = f"The CMS answered {response.status} for {self.url}{path}: {reason}"
        return RefusedError(message, response.status, code)

    def _quote(self, foreign: object) -> str:
        """Someone else's words, fit for one line of a log."""
        return " ".join(str(foreign).replace(self._key, "[key]").split())[:500]


def _is_plain_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return bool(
            parts.scheme in ("http", "https")
            and parts.hostname
            and parts.hostname.encode("idna")
            and parts.port != 0
            and not (parts.query or parts.fragment or "@" in parts.netloc)
        )
    except ValueError:
        return False
