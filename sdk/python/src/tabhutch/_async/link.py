"""The connection to one server."""

import contextlib
import dataclasses
import itertools
import warnings
from collections.abc import Iterator
from typing import Any

import httpcore

from .._address import Address
from .._request import Policy, Reply, Request, refusal
from .._runtime import AsyncLock, AsyncPool, async_find_local, async_sleep
from ..errors import RequestTimeoutError, TabhutchError, UnreachableError


@contextlib.contextmanager
def typed_errors() -> Iterator[None]:
    try:
        yield
    except (httpcore.ConnectError, httpcore.ConnectTimeout) as error:
        raise UnreachableError(f"cannot connect to the server: {str(error) or 'timed out'}") from error
    except httpcore.TimeoutException as error:
        raise RequestTimeoutError("the server did not answer in time") from error
    except (httpcore.NetworkError, httpcore.ProtocolError) as error:
        raise UnreachableError(f"the connection to the server broke: {error}") from error


class AsyncLink:
    def __init__(self, address: Address | None, policy: Policy, timeout: float, retries: int) -> None:
        self.policy = policy
        self.timeout = timeout
        self._retries = retries
        self._given = address
        self._route: tuple[Address, AsyncPool] | None = None
        self._finding = AsyncLock()

    async def close(self) -> None:
        route, self._route = self._route, None
        if route:
            await route[1].aclose()

    async def call(self, request: Request) -> Reply:
        response = await self.open(request, whole=True)
        for name, value in response.headers:
            if name.lower() == b"tabhutch-note":
                warnings.warn(value.decode(errors="replace"), stacklevel=3)
        return Reply(response.status, response.content)

    async def pages(self, request: Request, key: str) -> list[Any]:
        items: list[Any] = []
        while True:
            reply = await self.call(request)
            page = reply.json()
            items += page[key] or []
            if not page.get("next"):
                return items
            request = dataclasses.replace(request, query={**request.query, "cursor": page["next"]})

    async def open(self, request: Request, *, whole: bool) -> httpcore.Response:
        """Send a request, again where that is safe. Unless the whole answer is read, the caller closes it."""
        for attempt in itertools.count():
            address, pool = await self._find()
            try:
                with typed_errors():
                    return await self._send(address, pool, request, whole=whole)
            except TabhutchError as failure:
                sent = not isinstance(failure.__cause__, httpcore.ConnectError | httpcore.ConnectTimeout)
                if not sent and not self._given:
                    # The daemon exits when it is idle, and is then started again.
                    self._route = None
                pause = request.pause_after(failure, sent=sent, attempt=attempt)
                if pause is None or attempt >= self._retries:
                    raise
            await async_sleep(pause)
        raise AssertionError

    async def _find(self) -> tuple[Address, AsyncPool]:
        async with self._finding:
            route = self._route
            if not route:
                address = self._given or await async_find_local()
                # Connections are dropped long before a server or a proxy would, so that a request never meets one closing.
                route = self._route = address, AsyncPool(uds=address.socket, max_connections=None, max_keepalive_connections=None, keepalive_expiry=4)
            return route

    async def _send(self, address: Address, pool: AsyncPool, request: Request, *, whole: bool) -> httpcore.Response:
        body = request.body()
        headers = {"Host": address.authority, "Content-Length": str(len(body or b"")), **request.headers}
        if address.token:
            headers["Authorization"] = f"Bearer {address.token}"
        if request.fields is not None:
            headers["Content-Type"] = "application/json"
        url = httpcore.URL(scheme=address.scheme, host=address.host, port=address.port, target=address.prefix + request.target(address.project))
        timeouts = {"connect": self.timeout, "write": self.timeout, "read": self.timeout + request.allowance()}
        outgoing = httpcore.Request(request.method, url, headers=list(headers.items()), content=body, extensions={"timeout": timeouts})
        response = await pool.handle_async_request(outgoing)
        refused = response.status >= 300 and not (request.unready and response.status == 503)
        if whole or refused:
            try:
                await response.aread()
            finally:
                await response.aclose()
        if refused:
            retry_after = next((value for name, value in response.headers if name.lower() == b"retry-after"), b"")
            raise refusal(response.status, response.content, retry_after.decode("latin-1"))
        return response
