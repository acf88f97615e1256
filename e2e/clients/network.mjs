import assert from 'node:assert/strict';
import { chromium } from 'playwright-core';
import { connect } from './puppeteer.mjs';

export async function errors({ address, site, dead }) {
  for (const browser of [await chromium.connectOverCDP(address), await connect(address)]) {
    for (const [url, expected] of [
      [dead, /net::ERR_CONNECTION_REFUSED at/],
      ['http://unknown.test/', /net::ERR_NAME_NOT_RESOLVED at/],
      ['http://blocked.test/', /matches blocked.test in blockHosts/],
    ]) {
      await assert.rejects((await browser.newPage()).goto(url), expected);
    }

    // Failures that come together must each get their own reason.
    const page = await browser.newPage();
    await page.goto(site);
    const urls = [`${dead}/`, 'http://unknown.test/', 'http://blocked.test/'];
    const failures = new Map();
    const all = new Promise((done) =>
      page.on('requestfailed', (request) => failures.set(request.url(), request.failure().errorText).size === urls.length && done()),
    );
    await page.evaluate((list) => Promise.allSettled(list.map((url) => fetch(url))), urls);
    await all;
    assert.deepEqual(
      urls.map((url) => failures.get(url).split(' ')[0]),
      ['net::ERR_CONNECTION_REFUSED', 'net::ERR_NAME_NOT_RESOLVED', 'net::ERR_BLOCKED_BY_ADMINISTRATOR'],
    );
    await browser.close();
  }
}
