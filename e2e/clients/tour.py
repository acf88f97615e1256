"""Drives a session with Playwright for Python: tour.py ADDRESS SITE"""

import sys

from playwright.sync_api import expect, sync_playwright

address, site = sys.argv[1:]
with sync_playwright() as playwright:
    browser = playwright.chromium.connect_over_cdp(address)
    assert [page.url for page in browser.contexts[0].pages] == ["about:blank"]
    for page in (browser.new_page(), browser.contexts[0].new_page()):
        page.goto(site)
        assert page.title() == "Fixture"
        page.get_by_role("button").click()
        expect(page.get_by_role("button")).to_have_text("done")
    browser.close()
print("ok")
