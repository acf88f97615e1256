import assert from 'node:assert/strict';
import { chromium } from 'playwright-core';

export async function tour({ address, site }) {
  const browser = await chromium.connectOverCDP(address);
  assert.equal(browser.contexts().length, 1);
  const [standard] = browser.contexts();
  assert.deepEqual(standard.pages().map((page) => page.url()), ['about:blank']);

  for (const [i, page] of [await browser.newPage(), await standard.newPage(), await browser.newPage()].entries()) {
    await page.addInitScript(() => (window.early = true));
    await page.goto(site);
    assert.equal(await page.title(), 'Fixture');
    assert.deepEqual(await page.evaluate(() => [window.early, document.cookie, history.length]), [true, '', 2]);
    await page.evaluate((value) => (document.cookie = `a=${value}`), i);
    await page.getByRole('button').click();
    assert.equal(await page.textContent('button'), 'done');
    assert.equal((await page.screenshot()).toString('latin1', 1, 4), 'PNG');
  }
  assert.equal(standard.pages().length, 2);
  await standard.pages()[0].goto(site);
  assert.equal(await standard.pages()[0].evaluate(() => document.cookie), 'a=1');
  await browser.close();
}

export async function contextOptions({ address, site }) {
  const browser = await chromium.connectOverCDP(address);
  const context = await browser.newContext({
    locale: 'de-DE',
    timezoneId: 'Asia/Tokyo',
    userAgent: 'Agent/1',
    viewport: { width: 500, height: 400 },
    permissions: ['geolocation'],
    geolocation: { latitude: 1, longitude: 2 },
    storageState: { cookies: [{ name: 'a', value: 'b', domain: '127.0.0.1', path: '/' }], origins: [] },
  });
  await context.route('**/stub', (route) => route.fulfill({ body: 'stubbed' }));
  await context.exposeFunction('double', (n) => 2 * n);
  const page = await context.newPage();
  const read = () => [navigator.language, Intl.DateTimeFormat().resolvedOptions().timeZone, navigator.userAgent, innerWidth];
  assert.deepEqual(await page.evaluate(read), ['de-DE', 'Asia/Tokyo', 'Agent/1', 500]);
  assert.equal(await page.evaluate(() => window.double(2)), 4);
  await page.goto(site);
  assert.deepEqual(await page.evaluate(read), ['de-DE', 'Asia/Tokyo', 'Agent/1', 500]);
  assert.equal(await page.evaluate(() => document.cookie), 'a=b');
  assert.equal(await page.evaluate(async () => (await fetch('/stub')).text()), 'stubbed');
  assert.equal(await page.evaluate(() => new Promise((done) => navigator.geolocation.getCurrentPosition((at) => done(at.coords.longitude)))), 2);
  await context.close();
  assert.equal(browser.contexts().length, 1);
  await browser.close();
}

export async function nativeProtocolIsExplained({ address }) {
  await assert.rejects(chromium.connect(address), /connectOverCDP/);
}

export async function titleOfDataPage({ address }) {
  const browser = await chromium.connectOverCDP(address);
  const page = await browser.newPage();
  await page.goto('data:text/html,<title>Data</title>');
  assert.equal(await page.title(), 'Data');
  await browser.close();
}
