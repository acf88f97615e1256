"""What a session knows of itself."""

import contextlib
from collections.abc import Mapping
from typing import Any, Self

from .. import models
from .._decode import decode
from .link import AsyncLink


class AsyncSessionState(models.Browser):
    def __init__(self, link: AsyncLink, data: Mapping[str, Any], *, created: bool) -> None:
        self._link = link
        self._connections = contextlib.AsyncExitStack()
        self.created = created
        """The call that gave this object made the session, rather than finding it."""
        self._update(data)

    def _update(self, data: Mapping[str, Any]) -> Self:
        vars(self).update(vars(decode(models.Browser, data)))
        return self

    def __eq__(self, other: object) -> bool:
        return isinstance(other, models.Browser) and other.id == self.id

    def __hash__(self) -> int:
        return hash(self.id)
