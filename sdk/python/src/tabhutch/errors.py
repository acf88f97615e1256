"""What the client raises. Each is a TabhutchError."""

from . import models


class TabhutchError(Exception):
    pass


class UnreachableError(TabhutchError, ConnectionError):
    """No server was found, or the connection to it failed."""


class RequestTimeoutError(TabhutchError, TimeoutError):
    """The server did not answer in time. The request may still have its effect."""


class ApiError(TabhutchError):
    """A refusal. Its code is stable, and is empty if something other than tabhutch answered."""

    def __init__(self, status: int, code: str, detail: str, retry_after: float | None = None) -> None:
        super().__init__(status, code, detail, retry_after)
        self.status = status
        self.code = code
        self.detail = detail
        self.retry_after = retry_after
        """In seconds."""

    def __str__(self) -> str:
        return f"{self.code or self.status}: {self.detail}"


class BadRequestError(ApiError):
    """400."""


class UnauthorizedError(ApiError):
    """401."""


class ForbiddenError(ApiError):
    """403."""


class NotFoundError(ApiError):
    """404."""


class ConflictError(ApiError):
    """409."""


class BusyError(ApiError):
    """429 or 503, after any retries."""


class ActionError(TabhutchError):
    """An action failed. It has no result if the client itself refused it."""

    def __init__(self, op: str, failure: models.Failure, result: models.Result | None = None) -> None:
        super().__init__(op, failure, result)
        self.op = op
        self.kind = failure.kind
        self.message = failure.message
        self.recoverable = failure.recoverable
        self.details = failure.details
        self.result = result

    def __str__(self) -> str:
        return f"{self.op}: {self.kind}: {self.message}"
