import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import dns from 'node:dns';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { chromium } from 'playwright-core';
import puppeteer from 'puppeteer-core';

export async function leave({ cdp, site }) {
  const browser = await chromium.connectOverCDP(cdp);
  for (const [name, page] of [['Default', browser.contexts()[0].pages()[0]], ['Own', await browser.newPage()]]) {
    await page.goto(`${site}/?${name}`);
    await page.setContent(`<title>${name}</title><input aria-label="draft">`);
    await page.fill('input', `half of ${name}`);
    await page.evaluate((value) => (document.cookie = `login=${value}`), name);
    await page.route('**', (route) => route.abort());
  }
  await browser.close();
}

async function findAll(pages) {
  const read = async () => [document.querySelector('input').value, document.cookie, (await fetch('/')).status].join();
  const found = await Promise.all(pages.map((page) => page.evaluate(read)));
  assert.deepEqual(found.sort(), ['half of Default,login=Default,200', 'half of Own,login=Own,200']);
}

export async function findWithPlaywright({ cdp, ws }) {
  for (const address of [cdp, ws]) {
    const browser = await chromium.connectOverCDP(address);
    await findAll(browser.contexts().flatMap((context) => context.pages()));
    await browser.close();
  }
}

export async function findWithPuppeteer({ ws }) {
  const browser = await puppeteer.connect({ browserWSEndpoint: ws });
  await findAll(await browser.pages());
  await browser.close();
}

/** Starts an MCP server, calls one tool, and returns its answer as text. */
async function callTool(program, args, cwd, name, input) {
  const env = { ...process.env, HOME: cwd, CI: 'true', CHROME_DEVTOOLS_MCP_NO_USAGE_STATISTICS: '1', CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS: '1' };
  const path = new URL(`../../node_modules/.bin/${program}`, import.meta.url).pathname;
  const server = spawn(process.execPath, [path, ...args], { cwd, env, stdio: ['pipe', 'pipe', 'inherit'] });
  const send = (message) => server.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  send({ id: 1, method: 'initialize', params: { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'test', version: '0' } } });
  try {
    for await (const line of createInterface(server.stdout)) {
      const { id } = JSON.parse(line);
      if (id === 2) return line;
      if (id !== 1) continue;
      send({ method: 'notifications/initialized' });
      send({ id: 2, method: 'tools/call', params: { name, arguments: input } });
    }
  } finally {
    server.kill('SIGKILL');
    await once(server, 'exit');
  }
}

export async function findWithPlaywrightMcp({ cdp, dir }) {
  const answer = await callTool('playwright-mcp', ['--cdp-endpoint', cdp], dir, 'browser_snapshot', {});
  assert.match(answer, /half of (Default|Own)/);
}

export async function findWithDevtoolsMcp({ ws, dir }) {
  const answer = await callTool('chrome-devtools-mcp', ['--wsEndpoint', ws, '--no-usage-statistics', '--no-performance-crux'], dir, 'list_pages', {});
  assert.match(answer, /\?Default/);
}

// Older versions keep only the host and port of a browserURL.
const asOlderVersions = (address) => new URL(address).origin;

export async function browserUrlNeverGivesAnother({ cdp }) {
  await assert.rejects(puppeteer.connect({ browserURL: asOlderVersions(cdp) }), /Failed to fetch browser webSocket URL/);
  if (cdp.startsWith('http')) await findMarker(cdp);
}

export async function browserUrlFindsMarker({ cdp }) {
  // Stands in for wildcard DNS.
  dns.lookup = (_name, options, done) => (options.all ? done(null, [{ address: '127.0.0.1', family: 4 }]) : done(null, '127.0.0.1', 4));
  await findMarker(asOlderVersions(cdp));
}

async function findMarker(browserURL) {
  const browser = await puppeteer.connect({ browserURL });
  assert.deepEqual(await Promise.all((await browser.pages()).map((page) => page.title())), ['Marker']);
  await browser.disconnect();
}

export async function titlesAre({ cdp, ws, titles }) {
  const playwright = await chromium.connectOverCDP(cdp);
  const other = await puppeteer.connect({ browserWSEndpoint: ws });
  for (const pages of [playwright.contexts()[0].pages(), await other.pages()]) {
    assert.deepEqual((await Promise.all(pages.map((page) => page.title()))).sort(), titles);
  }
  await Promise.all([playwright.close(), other.disconnect()]);
}

export async function lightpanda({ cdp, ws, site }) {
  const playwright = await chromium.connectOverCDP(cdp);
  const page = await (await playwright.newContext()).newPage();
  await page.goto(site);
  assert.equal(await page.locator('h1').textContent(), 'Hello');
  await playwright.close();

  const browser = await puppeteer.connect({ browserWSEndpoint: ws });
  const other = await (await browser.createBrowserContext()).newPage();
  await other.goto(site);
  assert.equal(await other.title(), 'Fixture');
  await browser.close();
}

// Playwright dismisses each dialog that nobody listens for, so both race to.
export async function bothDismiss({ cdp }) {
  const browsers = [await chromium.connectOverCDP(cdp), await chromium.connectOverCDP(cdp)];
  const pages = browsers.map((browser) => browser.contexts()[0].pages()[0]);
  for (const page of [...pages, ...pages]) assert.equal(await page.evaluate('confirm("?")'), false);
  await Promise.all(browsers.map((browser) => browser.close()));
}
