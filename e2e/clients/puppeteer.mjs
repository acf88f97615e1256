import assert from 'node:assert/strict';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import puppeteer from 'puppeteer-core';

export const connect = (address) =>
  puppeteer.connect(address.startsWith('ws') ? { browserWSEndpoint: address } : { browserURL: address });

export async function tour({ address, site }) {
  const browser = await connect(address);
  assert.deepEqual((await browser.pages()).map((page) => page.url()), ['about:blank']);
  assert.equal(browser.browserContexts().length, 1);

  const page = await browser.newPage();
  await page.goto(site);
  assert.equal(await page.title(), 'Fixture');
  await page.click('button');
  assert.equal(await page.$eval('button', (button) => button.textContent), 'done');
  assert.equal(await page.evaluate(() => document.visibilityState), 'visible');
  assert.equal(Buffer.from(await page.screenshot()).toString('latin1', 1, 4), 'PNG');
  assert.equal(Buffer.from(await page.pdf()).toString('latin1', 0, 4), '%PDF');
  await page.evaluate(() => (document.cookie = 'a=1'));

  const context = await browser.createBrowserContext();
  const other = await context.newPage();
  await other.setRequestInterception(true);
  other.on('request', (request) => request.respond({ contentType: 'text/html', body: '<title>Stubbed</title>' }));
  await other.goto(site);
  assert.equal(await other.title(), 'Stubbed');
  assert.equal(await other.evaluate(() => document.cookie), '');
  await context.close();

  const popup = new Promise((resolve) => page.once('popup', resolve));
  await page.evaluate(() => void window.open('/'));
  await (await popup).close();
  assert.equal((await browser.pages()).length, 2);
  await browser.close();
}

export async function manyPagesAtOnce({ address, site }) {
  const browser = await connect(address);
  const pages = await Promise.all([1, 2, 3].map(() => browser.newPage()));
  await Promise.all(pages.map((page, i) => page.goto(`${site}/?${i}`)));
  assert.deepEqual(pages.map((page) => page.url()), [0, 1, 2].map((i) => `${site}/?${i}`));
  assert.equal((await browser.pages()).length, 4);
  await browser.disconnect();
}

export async function quietThenWork({ address, quietMs }) {
  const browser = await connect(address);
  const page = await browser.newPage();
  await sleep(quietMs);
  assert.equal((await page.evaluate(() => 'x'.repeat(5e6))).length, 5e6);
  await browser.disconnect();
}

export async function dieWhileConnected({ address, site }) {
  const browser = await connect(address);
  await (await browser.newPage()).goto(site);
  process.stdout.write('connected\n');
  await once(process, 'never');
}
