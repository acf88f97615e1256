// Starts the chosen subjects and finds out what each really runs.
import { Cdp } from '../cdp.ts';
import { open } from '../clients.ts';
import { inspect, renderersSandboxed } from '../proc.ts';
import type { Run } from '../run.ts';
import { until } from '../wait.ts';
import { startBrowserless } from './browserless.ts';
import { startPool } from './plain.ts';
import { pressure, type Server, type Subject } from './subject.ts';
import { startTabhutch } from './tabhutch.ts';

/** Fills run.subjects, tabhutch first. One that does not start is recorded as a failure and left out. */
export async function startSubjects(run: Run): Promise<void> {
  const { bin, subjects, variants, peers, only } = run.options;
  const add = async (name: string, start: () => Promise<Server>) => {
    run.begin('start', name);
    // tabhutch calibrates as it starts, so nothing else may be busy then.
    if (run.subjects.length > 0) await run.settle();
    await run.attempt(name, async () => run.subjects.push(await examine(run, await start())));
  };
  const addIfChosen = async (name: (typeof subjects)[number], start: () => Promise<Server>) => {
    // The wire scenario has a baseline of its own, and uses tabhutch on the shell alone.
    const needed = name === 'tabhutch' || only.some((scenario) => scenario !== 'wire');
    if (needed && subjects.includes(name)) await add(name, start);
  };

  await addIfChosen('tabhutch', () => startTabhutch(run, 'shell', { name: 'tabhutch', bin, env: {} }));
  for (const variant of variants) await add(variant.name, () => startTabhutch(run, 'shell', variant));
  await addIfChosen('tabhutch-context', () => startTabhutch(run, 'shell', { name: 'tabhutch-context', bin, env: { TABHUTCH_SESSION_ISOLATION: 'context' } }));
  await addIfChosen('tabhutch-full', () => startTabhutch(run, 'full', { name: 'tabhutch-full', bin, env: {} }));

  const [ours] = run.subjects;
  if (ours && (await pressure(ours))?.sandbox?.startsWith('off')) run.sandbox = false;

  for (const engine of ['shell', 'full'] as const) await addIfChosen(`pool-${engine}`, () => startPool(run, engine));
  for (const engine of ['shell', 'full'] as const) await addIfChosen(`browserless-${engine}`, () => startBrowserless(run, engine));
  for (const peer of peers) await add(peer.name, () => Promise.resolve({ ...peer, kind: 'peer' }));
}

async function examine(run: Run, server: Server): Promise<Subject> {
  if (server.pid && !inspect(server.pid)) throw new Error(`there is no process ${server.pid}`);
  const cdp = await Cdp.connect(server.url);
  const version = await cdp.call<{ product: string }>('Browser.getVersion').finally(() => cdp.close());
  const browser = version.result.product;
  // Full Chromium calls itself Chrome here, even when headless.
  const engine = browser.startsWith('HeadlessChrome') ? 'shell' : 'full';

  const session = await open(run.target(server, 'puppeteer'));
  const sandbox = await sandboxState(server).finally(session.leave);
  return { ...server, engine, browser, sandbox };
}

export async function sandboxState({ pid }: Pick<Server, 'pid'>): Promise<Subject['sandbox']> {
  if (!pid) return 'unverified';
  let renderers: boolean[] = [];
  // A renderer that is still starting has no filter yet.
  const on = await until(2000, () => {
    renderers = renderersSandboxed(pid);
    return renderers.length > 0 && renderers.every(Boolean);
  });
  if (on) return 'on';
  return renderers.length > 0 ? 'off' : 'unverified';
}
