// What only tabhutch has, over HTTP and by its commands, at two sizes: cost is to grow no faster than the size.
import { randomBytes } from 'node:crypto';
import { createWriteStream, openAsBlob, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { chromium } from 'playwright-core';
import type { ActionOptions } from '../actions/options.ts';
import { inRounds, type Entry } from '../actions/rounds.ts';
import { execute } from '../actions/tools.ts';
import { call, request, send, timed } from '../api.ts';
import { launch } from '../chromium.ts';
import type { Run } from '../run.ts';
import { plainSpec } from '../subjects/plain.ts';
import type { Server } from '../subjects/subject.ts';
import { startOwnServer } from '../subjects/tabhutch.ts';

interface Feature {
  name: string;
  /** Runs once the session "s" has been made. */
  before?: () => Promise<unknown>;
  method: string;
  path: string;
  /** A file that is the request's body. */
  file?: string;
  command: string[];
}

const act = (server: Server, steps: object[]) => request(server, 'POST', '/v1/browsers/s/actions', { steps });

function withTabs(server: Server, site: string, count: number): Feature[] {
  const open = () => act(server, Array.from({ length: count }, (_, i) => ({ op: i ? 'new_tab' : 'navigate', url: `${site}/fields` })));
  const post = (name: string, route: string, command: string[], before = open): Feature =>
    ({ name: `${name}, ${count} tabs`, before, method: 'POST', path: `/v1/browsers/s/${route}`, command: [...command, 's'] });
  return [
    post('sleep', 'sleep', ['browsers', 'sleep']),
    post('wake', 'wake', ['browsers', 'wake'], () => open().then(() => call(server, 'POST', '/s/sleep'))),
    post('checkpoint', 'checkpoints', ['checkpoints', 'create']),
    post('branch', 'branch', ['browsers', 'branch']),
  ];
}

function withFile(server: Server, dir: string, megabytes: number): Feature[] {
  const [file, path] = [join(dir, `${megabytes}.bin`), '/v1/browsers/s/files/f'];
  writeFileSync(file, randomBytes(megabytes * 1e6));
  const before = async () => send(server, 'PUT', path, await openAsBlob(file));
  return [
    { name: `put a file, ${megabytes} MB`, method: 'PUT', path, file, command: ['browsers', 'cp', file, 's:f'] },
    { name: `get a file, ${megabytes} MB`, before, method: 'GET', path, command: ['browsers', 'cp', 's:f', join(dir, 'got')] },
    { name: `sleep, ${megabytes} MB of files`, before, method: 'POST', path: '/v1/browsers/s/sleep', command: ['browsers', 'sleep', 's'] },
  ];
}

function withCookies(server: Server, dir: string, length: number): Feature[] {
  const [file, path] = [join(dir, `${length}.json`), '/v1/profiles/p'];
  const cookies = Array.from({ length }, (_, i) => ({ name: 'c', value: 'v'.repeat(100), domain: `host${i}.test`, path: '/', expires: -1 }));
  writeFileSync(file, JSON.stringify({ cookies, origins: [] }));
  const before = async () => send(server, 'PUT', path, await openAsBlob(file));
  return [
    { name: `import ${length} cookies`, method: 'PUT', path, file, command: ['profiles', 'import', 'p', file] },
    { name: `export ${length} cookies`, before, method: 'GET', path, command: ['profiles', 'export', 'p', join(dir, 'got')] },
  ];
}

async function deleteAll(server: Server): Promise<void> {
  const { browsers } = await request<{ browsers: { id: string }[] }>(server, 'GET', '/v1/browsers');
  for (const { id } of browsers) await call(server, 'DELETE', `/${id}`);
}

/** The dashboard's list, from opening it until the newest session is drawn. The sessions are asleep. */
async function dashboards(run: Run): Promise<{ entries: Entry[]; close: () => Promise<void> }> {
  const viewer = await launch(await plainSpec(run, 'shell'));
  const entries: Entry[] = [];
  for (const count of [20, 200]) {
    const server = await startOwnServer(run);
    for (let i = 0; i < count; i++) await call(server, 'POST', '', { name: `nap-${i}` }).then(({ id }) => call(server, 'POST', `/${id}/sleep`));
    entries.push({
      measure: `dashboard, ${count} sessions`,
      subject: 'tabhutch',
      async sample() {
        const browser = await chromium.connectOverCDP(viewer.url);
        const page = await browser.newPage();
        const show = () => page.goto(new URL(`/ui?token=${server.token}`, server.url.replace('ws', 'http')).href).then(() => page.getByText('nap-').first().waitFor());
        return { ms: await timed(show).finally(() => browser.close()) };
      },
    });
  }
  return { entries, close: viewer.destroy };
}

export async function measureSessions(run: Run, options: ActionOptions) {
  run.begin('sessions', 'starting the servers');
  const [server, dir] = [await startOwnServer(run), run.workspace.folder()];
  const cli = { program: run.options.bin, cwd: dir, env: { HOME: dir, TABHUTCH_URL: new URL(server.url).origin, TABHUTCH_TOKEN: server.token } };
  const features = [
    ...[5, 50].flatMap((count) => withTabs(server, run.site.url, count)),
    ...[20, 200].flatMap((megabytes) => withFile(server, dir, megabytes)),
    ...[300, 3000].flatMap((length) => withCookies(server, dir, length)),
  ];
  const entries = features.flatMap(({ name, before, method, path, file, command }) => Object.entries({
    tabhutch: async () => pipeline((await send(server, method, path, file && (await openAsBlob(file)))).body ?? [], createWriteStream(join(dir, 'got'))),
    'by command': () => execute(cli, command),
  }).map(([subject, work]): Entry => ({
    measure: name,
    subject,
    prepare: () => call(server, 'POST', '', { name: 's', sleep_after_seconds: 600 }).then(before),
    sample: async () => ({ ms: await timed(work).finally(() => deleteAll(server)) }),
  })));
  const dashboard = await dashboards(run);
  return inRounds(run, options, 'sessions', [...entries, ...dashboard.entries]).finally(dashboard.close);
}
