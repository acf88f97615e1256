import assert from 'node:assert/strict';
import { chromium } from 'playwright-core';
import puppeteer from 'puppeteer-core';

const mark = (page, value) => page.evaluate((value) => (document.cookie = `login=${(localStorage.mark = value)}; path=/`), value);

async function seen(page, app) {
  await page.goto(`${app}/seen/`);
  return page.evaluate('seen');
}

export async function stock({ address, app }) {
  // A login in the first context is saved, even if that is closed. One in a later context is not.
  let browser = await chromium.connectOverCDP(address);
  const [first, later] = [await browser.newPage(), await browser.newPage()];
  await first.goto(app);
  await mark(first, 'first');
  await first.evaluate(() => new Promise((done) => (indexedDB.open('d').onsuccess = done)));
  assert.equal(await seen(later, app), ',,');
  await mark(later, 'later');
  await first.close();
  await browser.close();

  browser = await chromium.connectOverCDP(address);
  assert.equal(await seen(browser.contexts()[0].pages()[0], app), 'login=first,first,');
  const routed = await browser.newPage();
  await routed.route('**', (route) => route.fulfill({ contentType: 'text/html', body: '<script>window.seen = localStorage.mark</script>' }));
  assert.equal(await seen(routed, app), 'first');
  await mark(routed, 'second');
  assert.equal(await seen(await browser.newPage(), app), ',,');
  assert.equal(browser.contexts().flatMap((context) => context.pages()).length, 3);
  await browser.close();

  browser = await puppeteer.connect({ browserWSEndpoint: address });
  const page = await browser.newPage();
  assert.equal(await seen(page, app), 'login=second,second,');
  await mark(page, 'third');
  assert.equal((await browser.pages()).length, 2);
  await Promise.all((await browser.pages()).map((open) => open.close()));
  await new Promise((done) => setTimeout(done, 500));
  assert.equal((await browser.pages()).length, 0);
  await browser.close();
}

export async function storageState({ address, app, file }) {
  const browser = await chromium.connectOverCDP(address);
  const context = await browser.newContext({ storageState: file });
  const page = await context.newPage();
  assert.equal(await seen(page, app), 'login=third,third,');
  await mark(page, 'written');
  await context.storageState({ path: file });
  await browser.close();
}

export async function allTabsAnswer({ cdp, ws, count }) {
  const works = async () => {
    await new Promise((done) => setTimeout(done, 1));
    return (await fetch('/')).status;
  };
  const playwright = await chromium.connectOverCDP(cdp);
  const browser = await puppeteer.connect({ browserWSEndpoint: ws });
  for (const pages of [playwright.contexts()[0].pages(), await browser.pages()]) {
    assert.equal(pages.length, count);
    for (const page of pages) {
      await page.bringToFront();
      assert.equal(await page.evaluate(works), 200);
      assert.ok((await page.screenshot()).length > 0);
    }
  }
  await Promise.all([playwright.close(), browser.disconnect()]);
}
