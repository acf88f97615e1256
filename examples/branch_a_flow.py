"""Fill a cart once, and then try each delivery in a branch of its own."""

import os

from tabhutch import Tabhutch

SHOP = os.environ.get("SHOP", "http://127.0.0.1:8000")
DELIVERIES = ["Post", "Courier", "Collect"]

with Tabhutch().browsers.create() as session:
    for product in ["Anvil", "Drum"]:
        session.navigate(f"{SHOP}/products/{product}")
        session.click("Add to cart", expect={"type": "url_contains", "value": "/cart"})

    # Each branch has the session's tabs, cookies and storage. Its pages reload, unless the session has fidelity="memory".
    for delivery, branch in zip(DELIVERIES, session.branch(len(DELIVERIES)), strict=True):
        with branch:
            page = branch.connect().contexts[0].pages[-1]
            page.get_by_label("Delivery").select_option(label=delivery)
            print(f"{delivery}: {page.inner_text('output')}")
