// Playwright's features over CDP, in both placements, beside a bare Chromium that is already running.
import { chromium, type BrowserContext, type Page } from 'playwright-core';
import type { ActionOptions } from '../actions/options.ts';
import { expectText, inRounds, type Entry } from '../actions/rounds.ts';
import { timed } from '../api.ts';
import { launch } from '../chromium.ts';
import type { Run } from '../run.ts';
import { plainSpec } from '../subjects/plain.ts';
import { startOwnServer } from '../subjects/tabhutch.ts';
import { manualPages } from './site.ts';

interface Feature {
  name: string;
  /** The page that it starts on. */
  at: string;
  work: (page: Page, context: BrowserContext) => Promise<unknown>;
}

const expectCount = (got: number, wanted: number) => expectText(`<${got}>`, `<${wanted}>`);

function features(site: string): Feature[] {
  const sized = (small: number, name: (n: number) => string, work: (n: number, page: Page, context: BrowserContext) => Promise<unknown>) =>
    [small, 10 * small].map((n): Feature => ({ name: name(n), at: '/fields', work: (page, context) => work(n, page, context) }));
  return [
    ...manualPages.flatMap(({ size, path, title }): Feature[] => [
      { name: `goto, ${size}`, at: '/small', work: (page) => page.goto(site + path).then(() => page.title()).then((got) => expectText(got, title)) },
      { name: `content, ${size}`, at: path, work: async (page) => expectText(await page.content(), title) },
      { name: `screenshot, ${size}`, at: path, work: (page) => page.screenshot() },
    ]),
    ...sized(5, (n) => `open ${n} tabs`, async (n, _, context) => {
      for (let i = 0; i < n; i++) await (await context.newPage()).goto(`${site}/small`);
    }),
    ...sized(100, (n) => `${n} evaluates`, async (n, page) => {
      for (let i = 0; i < n; i++) expectCount(await page.evaluate(String(i)), i);
    }),
    ...sized(50, (n) => `route ${n} requests`, async (n, page) => {
      await page.route('**/routed/*', (route) => route.fulfill({ body: 'x' }));
      expectCount(await page.evaluate(`Promise.all(Array.from({ length: ${n} }, (_, i) => fetch('/routed/' + i).then((r) => r.text()))).then((all) => all.join('').length)`), n);
    }),
    ...sized(500, (n) => `${n} console messages`, (n, page) =>
      Promise.all([page.waitForEvent('console', (message) => message.text() === String(n)), page.evaluate(`for (let i = 1; i <= ${n}; i++) console.log(i)`)])),
    ...sized(300, (n) => `set and read ${n} cookies`, async (n, _, context) => {
      await context.addCookies(Array.from({ length: n }, (_, i) => ({ name: 'c', value: String(i), url: `http://host${i}.test/` })));
      expectCount((await context.cookies()).length, n);
    }),
    ...sized(2, (n) => `upload ${n} MB`, (n, page) => page.setInputFiles('input', { name: 'f', mimeType: 'text/plain', buffer: Buffer.alloc(n * 1e6) })),
  ];
}

export async function measureClients(run: Run, options: ActionOptions) {
  run.begin('cdp', 'starting the servers');
  const server = await startOwnServer(run);
  const shared = new URL(server.url);
  shared.searchParams.set('isolation', 'context');
  const bare = await launch(await plainSpec(run, 'shell'));
  const addresses = { tabhutch: server.url, 'its contexts': shared.href, 'bare Chromium': bare.url };
  const entries = features(run.site.url).flatMap(({ name, at, work }) => Object.entries(addresses).map(([subject, url]): Entry => {
    let page: Page;
    return {
      measure: name,
      subject,
      async prepare() {
        page = await (await (await chromium.connectOverCDP(url)).newContext()).newPage();
        await page.goto(run.site.url + at);
      },
      sample: async () => ({ ms: await timed(() => work(page, page.context())).finally(() => page.context().browser()?.close()) }),
    };
  }));
  return inRounds(run, options, 'cdp', entries).finally(bare.destroy);
}
