// What the egress proxy costs: tabhutch against the same browser, with the same flags, on the host's network.
import { chmodSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Cdp } from '../cdp.ts';
import type { LaunchSpec } from '../chromium.ts';
import { downloadBytes, subresources } from '../pages.ts';
import { tree } from '../proc.ts';
import type { Run } from '../run.ts';
import { plainSpec } from '../subjects/plain.ts';
import { compareWithDirect, onTheShell, type Overhead } from './direct.ts';

/** Takes the flags from a browser that tabhutch has launched, so that its tuning does not hide the proxy's cost. */
async function sameFlags(run: Run): Promise<LaunchSpec> {
  await run.settle();
  const argvs = tree(onTheShell(run)[0]?.pid ?? -1).map(({ pid }) => readFileSync(`/proc/${pid}/cmdline`, 'utf8').split(/\0| (?=--)/));
  const argv = argvs.find((args) => args.includes('--remote-debugging-pipe') && !args.some((arg) => arg.startsWith('--type=')));
  if (!argv) throw new Error('tabhutch has no warm browser to take the flags from');
  const flags = argv.filter((arg) => /^--(?!proxy-|user-data-dir|remote-debugging)/.test(arg)).map((flag) => flag.replace(/ about:blank$/, ''));
  return { ...(await plainSpec(run, 'shell')), flags: [...flags, 'about:blank'] };
}

async function open(run: Run, url: string) {
  const cdp = await Cdp.connect(url);
  // A root server honours only paths under its temporary folder, which is ours.
  const downloads = mkdtempSync(join(tmpdir(), 'downloads-'));
  chmodSync(downloads, 0o777);

  /** Each sample has a new context, so no connection or cache is carried over. */
  async function inNewTab(work: (session: string, browserContextId: string) => Promise<unknown>): Promise<number> {
    const context = (await cdp.call<{ browserContextId: string }>('Target.createBrowserContext')).result;
    const target = (await cdp.call<object>('Target.createTarget', { url: 'about:blank', ...context })).result;
    const { sessionId } = (await cdp.call<{ sessionId: string }>('Target.attachToTarget', { ...target, flatten: true })).result;
    for (const domain of ['Page', 'Network']) await cdp.call(`${domain}.enable`, {}, sessionId);
    await sleep(100);
    const start = performance.now();
    await work(sessionId, context.browserContextId);
    const ms = performance.now() - start;
    await cdp.call('Target.disposeBrowserContext', context);
    return ms;
  }

  const timers = {
    [`${subresources} subresources`]: () =>
      inNewTab(async (session) => {
        await Promise.all([cdp.event('Page.loadEventFired'), cdp.call('Page.navigate', { url: `${run.site.url}/many` }, session)]);
        const { result } = await cdp.call<{ result: { value: number } }>('Runtime.evaluate', { expression: 'loaded' }, session);
        if (result.result.value !== subresources) throw new Error(`${result.result.value} subresources loaded`);
      }),
    [`${downloadBytes / 1e6} MB download`]: async () => {
      let guid = '';
      const ms = await inNewTab(async (session, browserContextId) => {
        await cdp.call('Browser.setDownloadBehavior', { behavior: 'allowAndName', browserContextId, downloadPath: downloads, eventsEnabled: true });
        const [last] = await Promise.all([
          cdp.event<{ guid: string; state: string; receivedBytes: number }>('Browser.downloadProgress', ({ state }) => state !== 'inProgress'),
          cdp.call('Page.navigate', { url: `${run.site.url}/download` }, session),
        ]);
        if (last.state !== 'completed' || last.receivedBytes !== downloadBytes) throw new Error(`the download is ${last.state}`);
        ({ guid } = last);
      });
      // This fails unless the file has reached the client's path.
      rmSync(join(downloads, guid));
      return ms;
    },
  };
  return { timers, close: () => cdp.close() };
}

export function measureProxy(run: Run): Promise<Overhead[]> {
  const { samples } = run.options;
  return compareWithDirect(run, {
    name: 'proxy',
    spec: () => sameFlags(run),
    plan: {
      [`${subresources} subresources`]: { rounds: 4 * samples, batch: 1 },
      [`${downloadBytes / 1e6} MB download`]: { rounds: samples, batch: 1 },
    },
    open: (url) => open(run, url),
  });
}
