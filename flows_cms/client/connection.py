"""HTTP to the CMS. The only module that needs aiohttp, and the only one that sends the key."""

import asyncio
import json
import re
from collections.abc import Collection, Mapping, Sequence
from http import HTTPStatus
from typing import NamedTuple
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp

from .errors import ClientError, NoAnswerError, RefusedError, UnavailableError

_TRY_LATER = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)

Query = Mapping[str, str] | Sequence[tuple[str, str]]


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
        self._proxy = _proxy_for(self.url)
        self._session: aiohttp.ClientSession | None = None
        self._requests = 0
        self._closing = False

    async def close(self) -> None:
        """Closes now, or else when the requests under way end. A later request opens it again."""
        self._closing = self._requests > 0
        if self._session and not self._closing:
            session, self._session = self._session, None
            await session.close()

    async def request(
        self,
        method: str,
        path: str,
        *,
        query: Query,
        headers: Mapping[str, str],
        timeout: float,
        body: bytes | None = None,
        expected: Collection[int] = (HTTPStatus.OK, HTTPStatus.NOT_MODIFIED),
    ) -> Response:
        """Any other status than those ``expected`` is raised.

        A 4xx in the CMS's JSON is a ``RefusedError``, and the rest an outage.
        """
        if self._session is None:
            self._session = aiohttp.ClientSession(
                cookie_jar=aiohttp.DummyCookieJar(), timeout=aiohttp.ClientTimeout()
            )
        sending = self._session.request(
            method,
            self.url + path,
            params=query,
            # Not among the session's own headers, which aiohttp also sends to a proxy.
            headers={"Authorization": f"Bearer {self._key}", **headers},
            data=body,
            proxy=self._proxy,
            # A redirect could take the key, or the call, to another host.
            allow_redirects=False,
        )
        failure: ClientError
        self._requests += 1
        try:
            async with asyncio.timeout(timeout), sending as answer:
                response = Response(answer.status, answer.headers, await answer.read())
        except TimeoutError:
            failure = NoAnswerError(f"The CMS at {self.url} did not answer within {timeout:g} s.")
        except (aiohttp.ClientError, OSError, ValueError) as error:
            details = f"{type(error).__name__}: {self._quote(error)}"
            failure = self.unavailable(f"could not be reached ({details})")
        else:
            if response.status in expected:
                return response
            failure = self._refusal(path, response) or self._outage(response)
        finally:
            self._requests -= 1
            if self._closing:
                await self.close()
        # Raised out here so that it has no context: aiohttp's errors carry the request's headers.
        raise failure

    def unavailable(self, reason: str) -> UnavailableError:
        return UnavailableError(f"The CMS at {self.url} {reason}.")

    def _refusal(self, path: str, response: Response) -> RefusedError | None:
        if not 400 <= response.status < 500 or response.status in _TRY_LATER:
            return None
        try:
            details = json.loads(response.body)
            code, words = self._quote(details["error"]), self._quote(details["message"])
        except (ValueError, LookupError, TypeError, RecursionError):
            return None
        message = f"The CMS answered {response.status} for {self.url}{path}: {words}"
        reason = self._quote(details["reason"]) if "reason" in details else None
        return RefusedError(message, response.status, code, reason)

    def _outage(self, response: Response) -> UnavailableError:
        reason = f"answered {response.status}"
        if location := response.headers.get("Location"):
            reason += f", a redirect to {self._quote(location)} that is not followed"
        elif response.status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
            reason += ". Raise the limit that its proxy sets on the size of a request"
        elif response.status == HTTPStatus.NOT_FOUND:
            reason += ". Either it is down, or flows_cms.urls is not mounted at this URL"
        return self.unavailable(reason)

    def _quote(self, foreign: object) -> str:
        """Someone else's words, fit for one line of a log, without the key or a proxy's login."""
        text = re.sub(r"//\S*@", "//", str(foreign).replace(self._key, "[key]")[:2000])
        return " ".join(text.split())[:500]


def _proxy_for(url: str) -> str | None:
    # aiohttp's own trust_env also reads ~/.netrc, where an entry for the host fails every request.
    parts = urlsplit(url)
    proxy = getproxies().get(parts.scheme)
    if not proxy or proxy_bypass(parts.netloc):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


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
