"""The calls that stay open: events, a command's streams, and a port."""

import base64
import json
import os
import struct
from collections.abc import AsyncIterator
from typing import Literal, Self

import httpcore

from .. import models
from .._decode import decode
from .._request import Request, refusal, to_json
from .._runtime import AsyncLock
from ..errors import UnreachableError
from .link import AsyncLink, typed_errors

_TEXT, _BINARY, _CLOSE, _PING, _PONG = 1, 2, 8, 9, 10
_STDIN, _STDOUT, _STDERR, _RESIZE, _EXIT, _ERROR = (bytes([n]) for n in range(6))
_PIECE = 256 << 10


class _AsyncStream:
    def __init__(self, response: httpcore.Response) -> None:
        self._response = response

    async def close(self) -> None:
        await self._response.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


class AsyncEvents(_AsyncStream):
    """Changes of state. They end if the server stops, or the reader falls too far behind."""

    def __init__(self, response: httpcore.Response) -> None:
        super().__init__(response)
        self._events = self._read()

    def __aiter__(self) -> AsyncIterator[models.Event]:
        return self._events

    async def _read(self) -> AsyncIterator[models.Event]:
        rest = b""
        with typed_errors():
            async for piece in self._response.aiter_stream():
                *lines, rest = (rest + piece).split(b"\n")
                for line in lines:
                    if line.startswith(b"data: "):
                        yield decode(models.Event, json.loads(line[6:]))


class _AsyncSocket(_AsyncStream):
    """As much of a WebSocket as the server uses. It never splits a message."""

    def __init__(self, response: httpcore.Response) -> None:
        super().__init__(response)
        self._wire: httpcore.AsyncNetworkStream = response.extensions["network_stream"]
        self._unread = bytearray()
        self._sending = AsyncLock()

    @classmethod
    async def _dial(cls, link: AsyncLink, path: str) -> Self:
        key = base64.b64encode(os.urandom(16)).decode()
        headers = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13", "Sec-WebSocket-Key": key}
        response = await link.open(Request("GET", path, headers=headers), whole=False)
        if response.status != 101:
            await response.aclose()
            raise UnreachableError("no WebSocket was opened; a proxy may not pass them")
        return cls(response)

    async def _send(self, message: bytes, opcode: int = _BINARY) -> None:
        size, mask = len(message), os.urandom(4)
        length = bytes([0x80 | size]) if size < 126 else struct.pack("!BH", 0xFE, size) if size < 1 << 16 else struct.pack("!BQ", 0xFF, size)
        masked = (int.from_bytes(message) ^ int.from_bytes((mask * (size // 4 + 1))[:size])).to_bytes(size)
        async with self._sending:
            with typed_errors():
                await self._wire.write(bytes([0x80 | opcode]) + length + mask + masked)

    async def _send_pieces(self, data: bytes, prefix: bytes = b"") -> None:
        for start in range(0, len(data), _PIECE):
            await self._send(prefix + data[start : start + _PIECE])

    async def _fill(self, size: int) -> None:
        while len(self._unread) < size:
            with typed_errors():
                piece = await self._wire.read(_PIECE)
            if not piece:
                raise UnreachableError("the connection to the server broke")
            self._unread += piece

    async def _receive(self) -> bytes:
        # Nothing is consumed until a frame is whole, so a read that is cancelled loses nothing.
        while True:
            await self._fill(2)
            opcode, size = self._unread[0] & 0x0F, self._unread[1]
            start = {126: 4, 127: 10}.get(size, 2)
            await self._fill(start)
            end = start + (size if start == 2 else int.from_bytes(self._unread[2:start]))
            await self._fill(end)
            message = bytes(self._unread[start:end])
            del self._unread[:end]
            if opcode == _BINARY:
                return message
            if opcode == _CLOSE:
                raise UnreachableError(f"the server closed the connection: {message[2:].decode(errors='replace')}")
            if opcode == _PING:
                await self._send(message, _PONG)


class AsyncPort(_AsyncSocket):
    """A TCP connection to a session's loopback."""

    _finished = False

    async def write(self, data: bytes) -> None:
        await self._send_pieces(data)

    async def end(self) -> None:
        """Tell the port that nothing more is coming."""
        await self._send(b"")

    async def read(self) -> bytes:
        """Give the next piece, which is empty once the port has finished."""
        piece = b"" if self._finished else await self._receive()
        self._finished = not piece
        return piece


class AsyncCommand(_AsyncSocket):
    """A running command. Iterate over its output; closing it kills the command."""

    result: models.ExecResult | None = None
    """Set once its output has ended."""

    async def write(self, data: bytes) -> None:
        await self._send_pieces(data, _STDIN)

    async def end(self) -> None:
        """End its input."""
        await self._send(_STDIN)

    async def resize(self, columns: int, rows: int) -> None:
        await self._send(_RESIZE + to_json({"columns": columns, "rows": rows}))

    async def _start(self, command: bytes) -> None:
        await self._send(command, _TEXT)

    async def __aiter__(self) -> AsyncIterator[tuple[Literal["stdout", "stderr"], bytes]]:
        while not self.result:
            message = await self._receive()
            stream, content = message[:1], message[1:]
            if stream == _STDOUT:
                yield "stdout", content
            elif stream == _STDERR:
                yield "stderr", content
            elif stream == _EXIT:
                self.result = decode(models.ExecResult, json.loads(content))
            elif stream == _ERROR:
                raise refusal(self._response.status, content)
