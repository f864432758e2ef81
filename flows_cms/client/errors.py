from http import HTTPStatus

from ..core.problems import FlowError

WITHDRAWN = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND)
"""The answers after which a bot must not go on with its copy of a flow."""


class ClientError(FlowError):
    """The client could not do what was asked. The message never holds the key."""


class UnavailableError(ClientError):
    """The CMS gave no usable answer, and there is nothing to use in its place."""


class RefusedError(ClientError):
    """The CMS answered, and the answer was no. ``code`` is its name for the reason, if any."""

    def __init__(self, message: str, status: int = 0, code: str | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.code = code
