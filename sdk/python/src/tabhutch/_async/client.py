"""The client."""

import os
from typing import Self

from .._address import parse
from .._request import Policy, Request
from .calls import AsyncCalls
from .link import AsyncLink
from .streams import AsyncEvents


class AsyncTabhutch(AsyncCalls):
    def __init__(
        self,
        url: str | None = None,
        *,
        token: str | None = None,
        timeout: float = 120,
        retries: int = 3,
        test_defaults: bool = False,
        allow_evaluate: bool = False,
    ) -> None:
        """Make a client of one server. Nothing is sent or started until the first call.

        :param url: The default is $TABHUTCH_URL, else this user's running server, else the daemon.
        :param token: The default is $TABHUTCH_TOKEN.
        :param timeout: Seconds to wait for the server, beyond the time that a call's own steps or command may take.
        :param retries: How often a request that has had no effect is repeated.
        :param test_defaults: Allows evaluate, and approves every action.
        """
        if not timeout > 0 or retries < 0:
            raise ValueError("timeout must be above 0, and retries at least 0")
        if url is None:
            url = os.environ.get("TABHUTCH_URL") or None
        address = None if url is None else parse(url, os.environ.get("TABHUTCH_TOKEN", "") if token is None else token)
        super().__init__(AsyncLink(address, Policy(allow_evaluate or test_defaults, test_defaults), timeout, retries))

    async def watch_events(self) -> AsyncEvents:
        """Return once the server is sending changes of state, so that no later one is missed."""
        # The server writes something at least every 20 seconds.
        return AsyncEvents(await self._link.open(Request("GET", "/v1/events", silence=20), whole=False))

    async def close(self) -> None:
        """Close the client's connections. Its sessions stay."""
        await self._link.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
