"""The Python SDK beside http.client, and its asynchronous form beside asyncio's streams. The calls are those of timing.ts."""

import asyncio
import http.client
import inspect
import json
import os
import re
import statistics
import sys
import time
from urllib.parse import urlsplit

from tabhutch import AsyncTabhutch, Tabhutch

WARM_UP = 2
SETTLE_SECONDS = 0.3
SERVER = urlsplit(os.environ["TABHUTCH_URL"])
BEARER = f"Bearer {os.environ['TABHUTCH_TOKEN']}"

# This one prepares, so that each way has a connection that is used as often as the other.
other = Tabhutch()


async def finish(value):
    return await value if inspect.isawaitable(value) else value


async def compare(sdk, call, prepare, **ways):
    samples = {way: [] for way in ways}
    for turn in range(WARM_UP + int(sys.argv[1])):
        for way in sorted(ways, reverse=turn % 2):
            prepare()
            began = time.perf_counter()
            await finish(ways[way]())
            samples[way].append((time.perf_counter() - began) * 1000)
    print(json.dumps({"sdk": sdk, "call": call} | {way: statistics.median(times[WARM_UP:]) for way, times in samples.items()}))


def clear():
    for session in other.browsers.list():
        session.delete()
    while not other.get_pressure().warm:
        time.sleep(0.01)
    time.sleep(SETTLE_SECONDS)


async def measure(sdk, hutch, post):
    await compare(sdk, "create", clear, sdk_ms=hutch.browsers.create, plain_ms=lambda: post("", {}))
    clear()

    def paused():
        while other.browsers.get(dozer.id).state != "paused":
            time.sleep(0.01)

    dozer = await finish(hutch.browsers.create(sleep_after_seconds=0.02))
    await compare(sdk, "wake", paused, sdk_ms=dozer.wake, plain_ms=lambda: post(f"/{dozer.id}/wake", {}))

    session = await finish(hutch.browsers.create())
    steps = {"steps": [{"op": "list_tabs"}]}
    await compare(sdk, "action", lambda: time.sleep(0.005), sdk_ms=session.list_tabs, plain_ms=lambda: post(f"/{session.id}/actions", steps))
    clear()


async def main():
    connection = http.client.HTTPConnection(SERVER.netloc)

    def post(path, body):
        connection.request("POST", f"/v1/browsers{path}", json.dumps(body).encode(), {"Authorization": BEARER})
        answer = connection.getresponse()
        assert answer.status < 300, answer.read()
        return json.load(answer)

    await measure("python", Tabhutch(), post)
    reader, writer = await asyncio.open_connection(SERVER.hostname, SERVER.port)

    async def async_post(path, body):
        text = json.dumps(body)
        writer.write(f"POST /v1/browsers{path} HTTP/1.1\r\nHost: {SERVER.netloc}\r\nAuthorization: {BEARER}\r\nContent-Length: {len(text)}\r\n\r\n{text}".encode())
        head = await reader.readuntil(b"\r\n\r\n")
        assert head.startswith(b"HTTP/1.1 2"), head
        return json.loads(await reader.readexactly(int(re.search(rb"Content-Length: (\d+)", head)[1])))

    async with AsyncTabhutch() as hutch:
        await measure("python-async", hutch, async_post)


asyncio.run(main())
