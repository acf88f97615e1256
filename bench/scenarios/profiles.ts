// Profiles: what starting from one costs, and how saving and restoring grow with its size.
import { readFileSync } from 'node:fs';
import puppeteer, { type Page } from 'puppeteer-core';
import { call, request, timed } from '../api.ts';
import { clientCalls, clientNames, visit } from '../clients.ts';
import type { Run } from '../run.ts';
import type { Subject } from '../subjects/subject.ts';
import { sideBySide, type Named, type Sampler } from './samples.ts';

const reading = (server: Subject, profile: string) => ({ url: `${server.url.split('?')[0]}?token=${server.token}&profile=${profile}&readOnly=1` });

async function smallProfile(run: Run, server: Subject): Promise<Named[]> {
  const { origin, hostname } = new URL(run.site.url);
  const pairs = (count: number) => Array.from({ length: count }, (_, i) => ({ name: `n${i}`, value: 'v'.repeat(100) }));
  const cookies = pairs(30).map((pair) => ({ ...pair, domain: hostname, path: '/' }));
  const others = Array.from({ length: 99 }, (_, i) => `https://site${i}.test`);
  for (const [name, origins] of [['cookies', []], ['one', [origin]], ['hundred', [origin, ...others]]] as const) {
    await request(server, 'PUT', `/v1/profiles/${name}`, { cookies, origins: origins.map((origin) => ({ origin, localStorage: pairs(20) })) });
  }
  const results: Named[] = [];
  for (const client of clientNames) {
    const from = (what: string, at: { url: string }): Sampler => [`First page, ${clientCalls[client]}, ${what}`, () => visit(run.target(at, client))];
    results.push(...(await sideBySide(run, [
      from('blank', server), from('cookies', reading(server, 'cookies')),
      from('cookies and localStorage', reading(server, 'one')), from('the same with 99 other origins', reading(server, 'hundred')),
    ])));
  }
  return results;
}

/** Makes a named session that writes a profile, lets fill work in it, and returns how long its sleep takes. */
async function timeSave(server: Subject, profile: string, fill: (page: Page) => Promise<unknown>): Promise<number> {
  const { id, ws_url } = await call(server, 'POST', '', { profile });
  try {
    const browser = await puppeteer.connect({ browserWSEndpoint: ws_url });
    await fill(await browser.newPage());
    await browser.disconnect();
    return await timed(() => call(server, 'POST', `/${id}/sleep`));
  } finally {
    await call(server, 'DELETE', `/${id}`);
  }
}

/** Random bytes, which do not compress, in records of 64 KB. */
const storeMegabytes = (megabytes: number) => `(async () => {
  const opening = indexedDB.open('d');
  opening.onupgradeneeded = () => opening.result.createObjectStore('s');
  await new Promise(done => opening.onsuccess = done);
  for (let mb = 0; mb < ${megabytes}; mb++) {
    const change = opening.result.transaction('s', 'readwrite');
    for (let i = 0; i < 16; i++) change.objectStore('s').put(crypto.getRandomValues(new Uint8Array(62500)), mb * 16 + i);
    await new Promise((done, fail) => { change.oncomplete = done; change.onabort = () => fail(change.error) });
  }
})()`;

async function largeProfiles(run: Run, server: Subject): Promise<Named[]> {
  const results: Named[] = [];
  const sizes = [5, 50, 500];
  for (const size of sizes) {
    const fill = async (page: Page) => {
      await page.goto(`${run.site.url}/small`);
      await page.evaluate(storeMegabytes(size));
    };
    results.push({ measure: `Save ${size} MB of IndexedDB`, samplesMs: [await timeSave(server, `idb${size}`, fill)] });
  }
  // A time zone takes a launch.
  const cold = async () => {
    const start = performance.now();
    const { id, ws_url } = await call(server, 'POST', '', { timezone: 'UTC' });
    const ms = performance.now() - start + (await visit(run.target({ url: ws_url }, 'puppeteer')));
    await call(server, 'DELETE', `/${id}`);
    return ms;
  };
  const large = sizes.map((size): Sampler => [`First page, ${size} MB of IndexedDB`, () => visit(run.target(reading(server, `idb${size}`), 'puppeteer'))]);
  results.push(...(await sideBySide(run, [['First page, blank, with a cold launch', cold], ...large], run.options.samples)));

  for (const count of [10, 100]) {
    const fill = async (page: Page) => {
      await page.setRequestInterception(true);
      page.on('request', (asked) => void asked.respond({ contentType: 'text/html', body: '<script>localStorage.token = Math.random()</script>' }));
      for (let i = 0; i < count; i++) await page.goto(`https://site${i}.test/`);
    };
    results.push({ measure: `Save ${count} origins that were all visited since the last save`, samplesMs: [await timeSave(server, `origins${count}`, fill)] });
  }
  const peak = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${server.pid}/status`, 'utf8'))?.[1];
  return [...results, { measure: "The server's peak resident size so far, in MB", samplesMs: [Number(peak) / 1000] }];
}

async function sleepAndWake(run: Run, server: Subject): Promise<Named[]> {
  const { id, ws_url } = await call(server, 'POST', '', { sleep_after_seconds: 600 });
  const browser = await puppeteer.connect({ browserWSEndpoint: ws_url });
  await (await browser.pages())[0]?.goto(`${run.site.url}/small`);
  const samplers = ['sleep', 'wake'].map((route) => ({ route, measure: `${route === 'sleep' ? 'Sleep to' : 'Wake from'} disk, one small page`, samplesMs: [] as number[] }));
  for (let round = 0; round < 2 * run.options.samples; round++) {
    for (const { route, samplesMs } of samplers) {
      await run.settle();
      samplesMs.push(await timed(() => call(server, 'POST', `/${id}/${route}`)));
    }
  }
  await call(server, 'DELETE', `/${id}`);
  return samplers;
}

export async function measureProfiles(run: Run): Promise<Named[]> {
  const server = run.subjects.find(({ name }) => name === 'tabhutch');
  const results: Named[] = [];
  for (const part of server ? [smallProfile, sleepAndWake, largeProfiles] : []) {
    run.begin('profiles', part.name);
    results.push(...((await run.attempt(server!.name, () => part(run, server!))) ?? []));
  }
  return results;
}
