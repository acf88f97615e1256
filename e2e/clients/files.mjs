import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { createReadStream, existsSync, mkdirSync, mkdtempSync, readdirSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { chromium } from 'playwright-core';
import { connect } from './puppeteer.mjs';

async function digestOf(path) {
  const sum = createHash('sha256');
  await pipeline(createReadStream(path), sum);
  return sum.digest('hex');
}

// Only stock calls, as they are written for a browser on the same machine.
export async function roundTrip({ address, site, size, digest }) {
  const dir = mkdtempSync(join(tmpdir(), 'client-'));
  const saved = join(dir, 'saved é.bin');

  const playwright = await chromium.connectOverCDP(address);
  for (const [page, bytes] of [[await playwright.contexts()[0].newPage(), 10], [await playwright.newPage(), size]]) {
    await page.goto(`${site}/form`);
    const [download] = await Promise.all([page.waitForEvent('download'), page.evaluate(`save("/file?size=${bytes}&name=report.bin")`)]);
    assert.equal(download.suggestedFilename(), 'report.bin');
    await download.saveAs(saved);
  }
  assert.equal(await digestOf(saved), digest);
  await playwright.close();

  const local = await chromium.connectOverCDP(address, { isLocal: true });
  const form = await local.newPage();
  await form.goto(`${site}/form`);
  await form.setInputFiles('input', saved);
  assert.deepEqual(await form.evaluate('sent()'), [`saved é.bin ${digest}`]);
  await local.close();

  const puppeteer = await connect(address);
  const downloads = join(dir, 'not', 'yet');
  const context = await puppeteer.createBrowserContext({ downloadBehavior: { policy: 'allow', downloadPath: downloads } });
  const page = await context.newPage();
  await page.goto(`${site}/form`);
  await (await page.$('input')).uploadFile(saved);
  assert.deepEqual(await page.evaluate('sent()'), [`saved é.bin ${digest}`]);
  await assert.rejects((await page.$('input')).uploadFile(join(dir, 'absent')), /no such file/);

  mkdirSync(join(dir, 'tree', 'inner'), { recursive: true });
  writeFileSync(join(dir, 'tree', 'inner', '100% #1?.txt'), 'leaf');
  await page.evaluate('input.webkitdirectory = true');
  await (await page.$('input')).uploadFile(join(dir, 'tree'));
  await page.waitForFunction('input.files[0]?.webkitRelativePath === "tree/inner/100% #1?.txt"');

  await page.evaluate('save("/file?size=10&name=small.bin")');
  for (let waited = 0; !existsSync(join(downloads, 'small.bin')) || readdirSync(downloads).length > 1; waited++) {
    assert.ok(waited < 3000, 'the download did not arrive');
    await sleep(20);
  }
  await puppeteer.close();
}
