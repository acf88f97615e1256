// Memory fidelity: waking and branching, against launching a browser and loading the same page again.
import { join } from 'node:path';
import { call, request, timed, type Session } from '../api.ts';
import { operations } from '../application.ts';
import { Cdp } from '../cdp.ts';
import { launch, type Engine } from '../chromium.ts';
import { tree } from '../proc.ts';
import type { Run } from '../run.ts';
import { plainSpec } from '../subjects/plain.ts';
import type { Server } from '../subjects/subject.ts';
import { startTabhutch } from '../subjects/tabhutch.ts';
import { sideBySide, type Named } from './samples.ts';

const branches = 8;
const sleepers = 1000;

/** What each page shows once it has reached its state. */
const states = { small: "document.querySelector('h1')", app: `document.querySelectorAll('.opblock').length === ${operations}` };
type PageName = keyof typeof states;

/** Attaches to the first tab, and gives it to work. */
async function inTab(address: string, work: (send: (method: string, params: object) => Promise<unknown>) => Promise<void>): Promise<void> {
  const cdp = await Cdp.connect(address);
  const { targetInfos } = (await cdp.call<{ targetInfos: { targetId: string; type: string }[] }>('Target.getTargets')).result;
  const tab = targetInfos.find(({ type }) => type === 'page') ?? (await cdp.call<{ targetId: string }>('Target.createTarget', { url: 'about:blank' })).result;
  const { sessionId } = (await cdp.call<{ sessionId: string }>('Target.attachToTarget', { targetId: tab.targetId, flatten: true })).result;
  await work(async (method, params) => (await cdp.call<{ result?: { value?: unknown } }>(method, params, sessionId)).result.result?.value);
  cdp.close();
}

/** Loads a page, and leaves a mark that only its memory holds. */
const load = (run: Run, address: string, page: PageName) =>
  inTab(address, async (send) => {
    await send('Page.navigate', { url: `${run.site.url}/${page}` });
    const expression = `new Promise(function look(done) { ${states[page]} ? done(window.mark = true) : setTimeout(look, 5, done) })`;
    if ((await send('Runtime.evaluate', { expression, awaitPromise: true })) !== true) throw new Error(`${page} did not load`);
  });

const carriesOn = ({ ws_url }: Session, page: PageName) =>
  inTab(ws_url, async (send) => {
    if ((await send('Runtime.evaluate', { expression: `${states[page]} && window.mark` })) !== true) throw new Error('a page lost its memory');
  });

const remove = (server: Server, sessions: Session[]) => Promise.all(sessions.map(({ id }) => call(server, 'DELETE', `/${id}`)));

async function reload(run: Run, engine: Engine, page: PageName): Promise<number> {
  const spec = await plainSpec(run, engine);
  const start = performance.now();
  const browser = await launch(spec);
  return load(run, browser.url, page).then(() => performance.now() - start).finally(browser.destroy);
}

async function holding(run: Run, server: Server, page: PageName): Promise<Session> {
  const session = await call(server, 'POST', '', { fidelity: 'memory', sleep_after_seconds: 600 });
  await load(run, session.ws_url, page);
  return session;
}

async function wake(run: Run, server: Server, session: Session, page: PageName): Promise<number> {
  await call(server, 'POST', `/${session.id}/sleep`);
  await run.settle();
  return timed(() => carriesOn(session, page));
}

async function compare(run: Run, server: Server, engine: Engine, page: PageName): Promise<Named[]> {
  const source = await holding(run, server, page);
  const branch = (count: number) => async () => {
    const start = performance.now();
    const { browsers } = await request<{ browsers: Session[] }>(server, 'POST', `/v1/browsers/${source.id}/branch`, { count });
    await Promise.all(browsers.map((each) => carriesOn(each, page)));
    const ms = performance.now() - start;
    await remove(server, browsers);
    return ms;
  };
  const sleep = async () => {
    const ms = await timed(() => call(server, 'POST', `/${source.id}/sleep`));
    await call(server, 'POST', `/${source.id}/wake`);
    return ms;
  };
  const results = await sideBySide(run, [
    ['launch and reload', () => reload(run, engine, page)],
    ['sleep to disk', sleep],
    ['wake from disk', () => wake(run, server, source, page)],
    ['1 branch', branch(1)],
    [`${branches} branches`, branch(branches)],
  ], run.options.samples);
  const { usage } = await call(server, 'POST', `/${source.id}/sleep`);
  await remove(server, [source]);
  results.push({ measure: 'on disk, in MB', samplesMs: [usage.bytes_kept / 1e6] });
  return results.map(({ measure, samplesMs }) => ({ measure: `${engine}, ${page} page: ${measure}`, samplesMs }));
}

/** Each sleeper is a branch with a dump of its own. */
async function amongSleepers(run: Run, server: Server): Promise<Named[]> {
  const source = await holding(run, server, 'small');
  const wakes = (others: number) => sideBySide(run, [[`Wake from disk, ${others} others asleep`, () => wake(run, server, source, 'small')]]);
  const results = await wakes(0);
  await call(server, 'POST', `/${source.id}/sleep`);
  let bytes = 0;
  for (let made = 0; made < sleepers; made += branches) {
    const { browsers } = await request<{ browsers: Session[] }>(server, 'POST', `/v1/browsers/${source.id}/branch`, { count: branches });
    for (const { usage } of await Promise.all(browsers.map(({ id }) => call(server, 'POST', `/${id}/sleep`)))) bytes += usage.bytes_kept;
  }
  await run.settle();
  results.push({ measure: `Processes, ${sleepers} asleep, with the warm stock`, samplesMs: [tree(server.pid!).length] }, { measure: 'Their disk, in MB', samplesMs: [bytes / 1e6] });
  return [...results, ...(await wakes(sleepers))];
}

async function withServer(run: Run, engine: Engine, work: (server: Server) => Promise<Named[]>): Promise<Named[]> {
  const name = `tabhutch-memory-${engine}`;
  const env = { TABHUTCH_POOL_MAX_SESSIONS: '16', TABHUTCH_PRESSURE_MAX_CPU_PERCENT: '100', TABHUTCH_CHECKPOINT_CRIU_PATH: join(import.meta.dirname, '../../.tools/criu/usr/sbin/criu') };
  return (await run.attempt(name, async () => work(await startTabhutch(run, engine, { name, bin: run.options.bin, env })))) ?? [];
}

export async function measureCheckpoints(run: Run): Promise<Named[]> {
  const results: Named[] = [];
  for (const engine of ['shell', 'full'] as const) {
    run.begin('checkpoints', engine);
    results.push(...(await withServer(run, engine, async (server) => [...(await compare(run, server, engine, 'small')), ...(await compare(run, server, engine, 'app'))])));
  }
  return results;
}

export function measureSleepers(run: Run): Promise<Named[]> {
  run.begin('sleepers');
  return withServer(run, 'shell', (server) => amongSleepers(run, server));
}
