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

export async function contextProxies({ address, site, proxies, login }) {
  const echo = (page) => page.evaluate(() => fetch('/echo', { method: 'POST', body: 'x'.repeat(99999) }).then((answer) => answer.text()));
  const browser = await chromium.connectOverCDP(address);
  for (const [scheme, server] of Object.entries(proxies)) {
    const page = await browser.newPage({ proxy: { server, bypass: '127.0.0.1', ...login }, ignoreHTTPSErrors: true });
    for (const host of ['far.test', 'other.test']) {
      await page.goto(`${scheme}://${host}/`);
      assert.equal(await echo(page), `${host} 99999`);
    }
    // A site that is reached directly never has the proxy's password.
    await page.goto(site);
    assert.equal(await echo(page), `${new URL(site).host} 99999`);
    await assert.rejects(page.goto(`${scheme}://blocked.test/`), /matches blocked.test in blockHosts/);
  }
  await browser.close();

  const other = await connect(address);
  const page = await (await other.createBrowserContext({ proxyServer: proxies.http })).newPage();
  await page.authenticate(login);
  await page.goto('http://far.test/');
  assert.equal(await echo(page), 'far.test 99999');
  await other.close();
}
