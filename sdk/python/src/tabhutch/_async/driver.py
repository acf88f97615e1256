"""One Playwright for all the sessions of a thread or an event loop. It cannot be started twice in a thread."""

from __future__ import annotations

import contextlib
import weakref
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING

from .._runtime import AsyncLock, async_owner

if TYPE_CHECKING:
    from playwright.async_api import Playwright


class _Driver:
    def __init__(self) -> None:
        self.changing = AsyncLock()
        self.playwright: Playwright | None = None
        self.users = 0


_drivers: weakref.WeakKeyDictionary[object, _Driver] = weakref.WeakKeyDictionary()


@contextlib.asynccontextmanager
async def shared_playwright() -> AsyncIterator[Playwright]:
    try:
        from playwright.async_api import async_playwright
    except ImportError as error:
        raise ImportError("connect() needs Playwright: pip install playwright") from error
    driver = _drivers.setdefault(async_owner(), _Driver())
    async with driver.changing:
        playwright = driver.playwright = driver.playwright or await async_playwright().start()
        driver.users += 1
    try:
        yield playwright
    finally:
        driver.users -= 1
        if not driver.users:
            driver.playwright = None
            await playwright.stop()
