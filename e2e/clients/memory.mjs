import assert from 'node:assert/strict';
import { chromium } from 'playwright-core';
import puppeteer from 'puppeteer-core';

export async function doze({ cdp, ws, site, look }) {
  const [playwright, browser] = [await chromium.connectOverCDP(cdp), await puppeteer.connect({ browserWSEndpoint: ws })];
  const pages = [await playwright.newPage(), await browser.newPage()];
  await pages[0].route('**/routed', (route) => route.fulfill({ body: 'by the client' }));
  const handles = [];
  for (const page of pages) {
    await page.goto(`${site}/form`);
    handles.push(await page.evaluateHandle(() => ({ count: 0 })));
  }
  for (const count of [1, 2]) {
    while ((await (await fetch(look)).json()).state !== 'asleep') await new Promise((done) => setTimeout(done, 20));
    for (const handle of handles) assert.equal(await handle.evaluate((kept) => ++kept.count), count);
    assert.equal(await pages[0].evaluate(async () => (await fetch('/routed')).text()), 'by the client');
  }
  await pages[1].reload();
  await Promise.all([playwright.close(), browser.disconnect()]);
}

export async function popups({ cdp, site }) {
  const browser = await chromium.connectOverCDP(cdp);
  const context = await browser.newContext();
  await context.addInitScript('window.prepared = true');
  const page = await context.newPage();
  await page.goto(site);
  for (let i = 0; i < 3; i++) assert.equal(await page.evaluate('open("").prepared'), true);
  await browser.close();
}
