"""Requests and replies, and the rules for repeating one. Nothing here does I/O."""

import json
import random
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import quote, urlencode

from . import errors, models, params

# The server refuses with these before it begins anything.
_NOT_ADMITTED = {"pressure", "thread_limit", "queue_full", "queue_timeout", "launch_failed"}
# These are also what a session that ends beneath a request gives.
_CUT_SHORT = {"draining", "limit_reached"}
_LONGEST_PAUSE = 60


def segment(text: str) -> str:
    """Escape text so that it is one element of a path, whatever it holds."""
    if not text:
        raise ValueError("an id, a name or a part of a path is empty")
    return quote(text, safe="") if text.strip(".") else text.replace(".", "%2E")


def segments(path: str) -> str:
    return "/".join(map(segment, path.split("/")))


def given(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def to_json(fields: Mapping[str, Any]) -> bytes:
    def plain(value: object) -> object:
        if isinstance(value, Mapping):
            return dict(value)
        raise TypeError(f"a {type(value).__name__} cannot be sent as JSON")

    return json.dumps(given(fields), default=plain, allow_nan=False).encode()


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    query: Mapping[str, Any] = field(default_factory=dict)
    fields: Mapping[str, Any] | None = None
    content: bytes | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    unready: bool = False
    """A 503 is an answer like any other."""
    silence: float = 0
    """The seconds for which a stream may rightly say nothing."""

    def target(self, project: str | None) -> str:
        query = {name: str(value).lower() if isinstance(value, bool) else value for name, value in given({**self.query, "project": project}).items()}
        return f"{self.path}?{urlencode(query, doseq=True)}" if query else self.path

    def body(self) -> bytes | None:
        if self.content is not None and not isinstance(self.content, bytes):
            raise TypeError(f"content must be bytes, not {type(self.content).__name__}")
        return self.content if self.fields is None else to_json(self.fields)

    def allowance(self) -> float:
        """Give the seconds for which the request itself lets the server work."""
        fields = self.fields or {}
        if "steps" in fields:
            return float(fields.get("timeout_ms") or sum(step.get("timeout_ms") or 10_000 for step in fields["steps"])) / 1000
        if "cmd" in fields:
            return float(fields.get("timeout_seconds") or 600)
        return self.silence + float(self.query.get("timeout") or 0) / 1000

    def pause_after(self, failure: errors.TabhutchError, *, sent: bool, attempt: int) -> float | None:
        """Give the seconds to wait before repeating it, or None if that could repeat its effect, or would not help."""
        backoff = min(0.1 * 2.0**attempt, 5) * random.uniform(1, 1.25)
        if isinstance(failure, errors.UnreachableError):
            return backoff if not sent or self.method == "GET" else None
        if not isinstance(failure, errors.BusyError):
            return None
        works_pages = self.path.endswith(("/actions", "/exec")) or not self.path.startswith("/v1/")
        safe = self.method == "GET" or failure.code in _NOT_ADMITTED or (failure.code in _CUT_SHORT and not works_pages)
        pause = (failure.retry_after or 0) + backoff
        return pause if safe and pause <= _LONGEST_PAUSE else None


@dataclass(frozen=True)
class Reply:
    status: int
    content: bytes

    def json(self) -> Any:
        try:
            return json.loads(self.content)
        except ValueError:
            raise errors.ApiError(self.status, "", "the answer is not JSON; is the address that of a tabhutch server?") from None


def refusal(status: int, content: bytes, retry_after: str = "") -> errors.ApiError:
    try:
        body = json.loads(content)
        code, detail = str(body["error"]), str(body["detail"])
    except (ValueError, KeyError, TypeError):
        code, detail = "", "the answer is not tabhutch's; check the address, and any proxy before it"
    kind = {
        400: errors.BadRequestError,
        401: errors.UnauthorizedError,
        403: errors.ForbiddenError,
        404: errors.NotFoundError,
        409: errors.ConflictError,
        429: errors.BusyError,
        503: errors.BusyError,
    }.get(status, errors.ApiError)
    return kind(status, code, detail, _seconds(retry_after))


def _seconds(retry_after: str) -> float | None:
    try:
        return int(retry_after) if retry_after.isdecimal() else max(0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    except ValueError:
        return None


@dataclass(frozen=True)
class Policy:
    """What steps may do."""

    allow_evaluate: bool
    no_approval: bool

    def apply(self, steps: Sequence[params.Step]) -> list[params.Step]:
        if not self.allow_evaluate and any(step.get("op") == "evaluate" for step in steps):
            message = "evaluate needs a client with allow_evaluate=True or test_defaults=True"
            raise errors.ActionError("evaluate", models.Failure(kind="permission_denied", message=message, recoverable=False))
        return [{**step, "approved": True} if self.no_approval and step.get("op") in params._APPROVABLE else step for step in steps]
