from ..core.problems import FlowError


class ClientError(FlowError):
    """The client could not do what was asked. The message never holds the key."""


class UnavailableError(ClientError):
    """The CMS gave no usable answer, and there is nothing to use in its place."""


class NoAnswerError(UnavailableError):
    """The CMS took longer than the timeout."""


class RefusedError(ClientError):
    """The CMS answered no. ``code`` and ``reason`` are its ``error`` and ``reason`` fields."""

    def __init__(
        self, message: str, status: int = 0, code: str | None = None, reason: str | None = None
    ) -> None:
        super().__init__(message)
        self.status = status
        self.code = code
        self.reason = reason
