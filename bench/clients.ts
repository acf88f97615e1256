// The stock clients, each used as its documentation shows.
import { chromium } from 'playwright-core';
import puppeteer from 'puppeteer-core';
import { titleOf, type PageName } from './pages.ts';
import { within } from './wait.ts';

export const clientNames = ['puppeteer', 'playwright', 'playwright-default'] as const;
export type ClientName = (typeof clientNames)[number];

export const clientCalls: Record<ClientName, string> = {
  puppeteer: 'Puppeteer `newPage()`',
  playwright: 'Playwright `browser.newPage()`',
  'playwright-default': 'Playwright `contexts()[0].newPage()`',
};

interface Connection {
  newPage: () => Promise<{ goto: (url: string) => Promise<unknown>; title: () => Promise<string> }>;
  leave: () => Promise<void>;
}

async function connect(client: ClientName, url: string): Promise<Connection> {
  if (client === 'puppeteer') {
    const browser = await puppeteer.connect({ browserWSEndpoint: url });
    return { newPage: () => browser.newPage(), leave: () => browser.disconnect() };
  }
  const browser = await chromium.connectOverCDP(url);
  const owner = client === 'playwright' ? browser : browser.contexts()[0];
  return {
    newPage: () => owner?.newPage() ?? Promise.reject(new Error('there is no default context')),
    leave: () => browser.close(),
  };
}

export interface Visit {
  client: ClientName;
  /** The subject's ws:// address. */
  url: string;
  site: string;
  page: PageName;
}

export interface Session {
  /** From connecting until the loaded page's title came back. */
  firstPageMs: number;
  leave: () => Promise<void>;
}

const stepLimitMs = 30_000;

/** Connects, opens a page, loads it and checks its title. The session stays open. */
export async function open({ client, url, site, page }: Visit): Promise<Session> {
  const start = performance.now();
  const connecting = connect(client, url);
  const leave = () => within(stepLimitMs, connecting.then((connection) => connection.leave()));
  const load = async () => {
    const tab = await (await connecting).newPage();
    await tab.goto(`${site}/${page}`);
    return tab.title();
  };
  try {
    const title = await within(stepLimitMs, load());
    const firstPageMs = performance.now() - start;
    if (title !== titleOf(page)) throw new Error(`the title was "${title}", not "${titleOf(page)}"`);
    return { firstPageMs, leave };
  } catch (error) {
    // The first error is the one to report.
    leave().catch(() => {});
    throw error;
  }
}

/** Runs one whole session and returns its time to the first page. */
export async function visit(target: Visit): Promise<number> {
  const session = await open(target);
  await session.leave();
  return session.firstPageMs;
}
