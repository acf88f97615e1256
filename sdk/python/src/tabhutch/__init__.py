"""The client of tabhutch, a self-hosted browser server.

`models` has the types of results, and `params` those of the dictionaries that calls take.
"""

from . import models, params
from ._async.client import AsyncTabhutch
from ._async.session import AsyncSession
from ._sync.client import Tabhutch
from ._sync.session import Session
from .errors import (
    ActionError,
    ApiError,
    BadRequestError,
    BusyError,
    ConflictError,
    ForbiddenError,
    NotFoundError,
    RequestTimeoutError,
    TabhutchError,
    UnauthorizedError,
    UnreachableError,
)

__all__ = [
    "ActionError",
    "ApiError",
    "AsyncSession",
    "AsyncTabhutch",
    "BadRequestError",
    "BusyError",
    "ConflictError",
    "ForbiddenError",
    "NotFoundError",
    "RequestTimeoutError",
    "Session",
    "Tabhutch",
    "TabhutchError",
    "UnauthorizedError",
    "UnreachableError",
    "models",
    "params",
]
