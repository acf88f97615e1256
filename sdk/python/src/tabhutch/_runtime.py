"""All that differs between the two halves. The generator makes _sync of _async by dropping the word from each name."""

import asyncio
import threading
import time

import httpcore

from . import _address

AsyncLock = asyncio.Lock
Lock = threading.Lock

async_sleep = asyncio.sleep
sleep = time.sleep

# What a Playwright driver is bound to.
async_owner = asyncio.get_running_loop
owner = threading.current_thread

find_local = _address.find_local


async def async_find_local() -> _address.Address:
    return await asyncio.to_thread(find_local)


AsyncPool = httpcore.AsyncConnectionPool


class Pool(httpcore.ConnectionPool):
    # `with Tabhutch().browsers.create() as session` never closes its client.
    def __del__(self) -> None:
        self.close()
