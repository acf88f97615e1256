"""Give browser-use a session. This calls its tools directly; with a model, pass the same browser to Agent(browser=browser)."""

import asyncio
import os
from urllib.parse import urlsplit

from browser_use import Browser, Tools
from tabhutch import Tabhutch

SHOP = os.environ.get("SHOP", "http://127.0.0.1:8000")


async def shop(cdp_url: str) -> None:
    browser, tools = Browser(cdp_url=cdp_url), Tools()
    await browser.start()
    try:
        await tools.navigate(url=f"{SHOP}/products/Candle", browser_session=browser)
        # This is what a model is shown, and it answers with an element's index.
        state = await browser.get_browser_state_summary()
        index = next(index for index, element in state.dom_state.selector_map.items() if element.tag_name == "button")
        await tools.click(index=index, browser_session=browser)
    finally:
        await browser.stop()


# Whatever the agent decides, its pages reach no other host.
with Tabhutch().browsers.create(network={"allow_hosts": [urlsplit(SHOP).netloc]}) as session:
    asyncio.run(shop(session.cdp_url))
    # The session outlives the agent's connection.
    print(session.connect().contexts[0].pages[-1].inner_text("output"))
