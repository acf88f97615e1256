"""Read many pages with Playwright, four at a time, each in a blank session of its own."""

import asyncio
import os

from tabhutch import AsyncTabhutch

SHOP = os.environ.get("SHOP", "http://127.0.0.1:8000")


async def list_products(hutch: AsyncTabhutch) -> list[str]:
    async with await hutch.browsers.create(isolation="context") as session:
        page = await (await session.connect()).new_page()
        await page.goto(SHOP)
        return list(await page.get_by_role("link").evaluate_all("links => links.map(link => link.href)"))


async def read_product(hutch: AsyncTabhutch, url: str, turns: asyncio.Semaphore) -> str:
    # A context of a shared browser is much lighter than a browser, and has cookies and storage of its own.
    async with turns, await hutch.browsers.create(isolation="context") as session:
        page = await (await session.connect()).new_page()
        await page.goto(url)
        return f"{await page.inner_text('h1')}: {await page.inner_text('.price')}"


async def main() -> None:
    turns = asyncio.Semaphore(4)
    async with AsyncTabhutch() as hutch:
        urls = await list_products(hutch)
        for product in await asyncio.gather(*(read_product(hutch, url, turns) for url in urls)):
            print(product)


asyncio.run(main())
