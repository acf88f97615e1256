"""A session, with its calls and its actions."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Self, cast

from .. import models, params
from .._request import given, segment, to_json
from ..errors import ActionError, NotFoundError, TabhutchError
from .actions import AsyncActions
from .driver import shared_playwright
from .session_calls import AsyncSessionCalls
from .streams import AsyncCommand, AsyncPort

if TYPE_CHECKING:
    from playwright.async_api import Browser, Playwright


class AsyncSession(AsyncSessionCalls, AsyncActions):
    """A session. Its fields are as of the latest call that answered with it.

    Leaving its `with` block disconnects, and deletes the session only if the call that gave this object created it.
    """

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        if not self.created:
            await self.disconnect()
            return
        # The block itself may have deleted it, or its time may have run out.
        with contextlib.suppress(NotFoundError):
            await self.delete()

    async def connect(self, playwright: Playwright | None = None) -> Browser:
        """Give a connected Playwright browser, whose first context has the session's tabs.

        :param playwright: Your own, if you have started one.
        """
        if not self.ws_url:
            raise TabhutchError(f"the session {self.id} has no address; its state is {self.state}")
        async with contextlib.AsyncExitStack() as opened:
            playwright = playwright or await opened.enter_async_context(shared_playwright())
            browser = await playwright.chromium.connect_over_cdp(self.ws_url, timeout=self._link.timeout * 1000)
            opened.push_async_callback(_leave, browser)
            await self._connections.enter_async_context(opened.pop_all())
        return browser

    async def disconnect(self) -> None:
        """Close what connect() has opened. The session and its tabs stay."""
        await self._connections.aclose()

    async def delete(self) -> None:
        """Disconnect, end the session, and return once it is wiped."""
        try:
            await self.disconnect()
        finally:
            await super().delete()

    async def exec_stream(
        self,
        cmd: Sequence[str],
        *,
        env: Mapping[str, str] | None = None,
        timeout_seconds: float | None = None,
        terminal: params.Terminal | None = None,
    ) -> AsyncCommand:
        """Run a command, with its streams carried as they flow."""
        first = to_json({"cmd": cmd, "env": env, "timeout_seconds": timeout_seconds, "terminal": terminal})
        command = await AsyncCommand._dial(self._link, f"/v1/browsers/{segment(self.id)}/exec")
        await command._start(first)
        return command

    async def dial_port(self, port: int) -> AsyncPort:
        """Connect to a port of the session's loopback."""
        return await AsyncPort._dial(self._link, f"/v1/browsers/{segment(self.id)}/ports/{port:d}")

    async def _do(self, op: str, arguments: Mapping[str, object]) -> models.Result:
        done = await self.act([cast(params.Step, {"op": op, **given(arguments)})])
        result = done.results[0]
        if result.error:
            raise ActionError(op, result.error, result)
        return result


async def _leave(browser: Browser) -> None:
    from playwright.async_api import Error

    # Its owner may have stopped Playwright already.
    with contextlib.suppress(Error):
        await browser.close()
