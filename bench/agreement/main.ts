// Reports how far tabhutch's roles and names agree with Chromium's on component libraries, and whether their widgets can be used by name.
import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import puppeteer, { TargetType } from 'puppeteer-core';
import { call, request } from '../api.ts';
import { section } from '../report/format.ts';
import type { Server } from '../subjects/subject.ts';
import { freePort, Workspace } from '../workspace.ts';
import { compare, isMissed, isNamed, nameDiffers, roleDiffers, type Act, type Finding, type Result } from './compare.ts';
import { libraries, type Library } from './libraries.ts';
import { serve } from './site.ts';

const usage = `node bench/agreement/main.ts [--bin PATH] [--browser PATH] [LIBRARY]...\nLibraries: ${libraries.map(({ name }) => name).join(', ')}`;

function readOptions() {
  try {
    const { values, positionals } = parseArgs({
      allowPositionals: true,
      options: { bin: { type: 'string', default: join(import.meta.dirname, '../../bin/tabhutch') }, browser: { type: 'string', default: '/usr/lib/chromium/chromium-headless-shell' } },
    });
    const unknown = positionals.find((given) => !libraries.some(({ name }) => name === given));
    if (unknown) throw new Error(`there is no library ${unknown}`);
    return { ...values, chosen: libraries.filter(({ name }) => positionals.length === 0 || positionals.includes(name)) };
  } catch (error) {
    console.error(`${(error as Error).message}\n${usage}`);
    process.exit(2);
  }
}

async function start(workspace: Workspace, bin: string, browser: string): Promise<Server> {
  const [port, data] = [String(await freePort()), join(workspace.folder(), 'data')];
  const env = { ...process.env, HOST: '127.0.0.1', TABHUTCH_CHROME_EXECUTABLE_PATH: browser };
  await workspace.serve({ command: resolve(bin), args: ['serve', '--port', port, '--data-dir', data], env, readyUrl: `http://127.0.0.1:${port}/ready` });
  return { name: 'tabhutch', kind: 'tabhutch', url: `ws://127.0.0.1:${port}/`, token: readFileSync(join(data, 'token'), 'utf8').trim() };
}

/** Gives the library's row of the table, and tells each disagreement. An element counts when Chromium first shows it with a role and a name. */
async function examine(server: Server, site: string, { name, steps }: Library): Promise<string[]> {
  const session = await call(server, 'POST', '', {});
  const act: Act = async <Data>(steps: object[]) => (await request<{ results: Result<Data>[] }>(server, 'POST', `/v1/browsers/${session.id}/actions`, { steps, keep_going: true })).results;
  const browser = await puppeteer.connect({ browserWSEndpoint: session.ws_url, defaultViewport: null });
  const [opened] = await act([{ op: 'navigate', url: `${site}/${name}`, wait_until: 'network_idle' }]);
  if (!opened?.ok) throw new Error(`${name}: ${opened?.error?.message}`);
  const page = await (await browser.waitForTarget((target) => target.type() === TargetType.PAGE && target.url().startsWith(site))).createCDPSession();
  const findings = await compare(page, act);
  let done = 0;
  for (const step of steps) {
    const [result] = await act([{ ...step, timeout_ms: 3000 }]);
    if (result?.ok) done++;
    else console.error(`${name}: ${JSON.stringify(step)} failed: ${result?.error?.message}`);
    findings.push(...(await compare(page, act)));
  }
  await browser.disconnect();
  await call(server, 'DELETE', `/${session.id}`);

  const all = [...Map.groupBy(findings, ({ element, theirs }) => JSON.stringify([element, theirs])).values()].map(([first]) => first!);
  const share = (what: string, counts: (finding: Finding) => boolean, fails: (finding: Finding) => boolean) => {
    const counted = all.filter(counts);
    const failed = counted.filter(fails);
    for (const { element, theirs, ours } of failed) console.error(`${name}: ${what}: ${element} is ${JSON.stringify(theirs)} to Chromium, and ${JSON.stringify(ours)} here`);
    return `${counted.length - failed.length} of ${counted.length}`;
  };
  return [name, share('role', () => true, roleDiffers), share('name', isNamed, nameDiffers), share('not in the snapshot', ({ control }) => control, isMissed), `${done} of ${steps.length}`];
}

const { bin, browser, chosen } = readOptions();
const workspace = new Workspace();
const exit = (code: number) => workspace.close().finally(() => process.exit(code));
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => void exit(1));
try {
  const site = await serve(chosen.map(({ name }) => name), workspace.folder());
  const server = await start(workspace, bin, browser);
  const rows = [];
  for (const library of chosen) rows.push(await examine(server, site, library));
  console.log(section("Agreement with Chromium's accessibility tree", '', ['Library', 'Same role', 'Same name', 'Controls in the snapshot', 'Steps that worked'], rows));
  await exit(0);
} catch (error) {
  console.error(error);
  await exit(1);
}
