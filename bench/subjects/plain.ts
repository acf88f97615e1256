// Chromium as most people run it: alone, or behind a plain warm pool.
import { execFileSync } from 'node:child_process';
import { chownSync, mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import puppeteer from 'puppeteer-core';
import type { Engine, LaunchSpec } from '../chromium.ts';
import type { Run } from '../run.ts';
import type { PoolSettings } from '../servers/pool.ts';
import { freePort } from '../workspace.ts';
import type { Server } from './subject.ts';

/** Keeps a browser from trying the internet. */
export const offlineFlags = [
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-domain-reliability',
  '--no-pings',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
];

/** The user and environment of a baseline's browsers. */
export function browserAccount(run: Run): Pick<LaunchSpec, 'user' | 'env'> {
  const nobody = (flag: string) => Number(execFileSync('id', [flag, 'nobody'], { encoding: 'utf8' }));
  // Chromium refuses to use its sandbox as root.
  const user = process.getuid?.() === 0 ? { uid: nobody('-u'), gid: nobody('-g') } : undefined;
  // Puppeteer's --disable-dev-shm-usage moves shared memory to TMPDIR. On a disk that would slow the
  // baselines down and hide that memory from the count.
  const temporary = mkdtempSync(join(run.workspace.memoryDir, 't'));
  if (user) chownSync(temporary, user.uid, user.gid);
  return { user, env: { PATH: process.env.PATH ?? '', HOME: temporary, TMPDIR: temporary } };
}

const quote = (word: string) => `'${word.replaceAll("'", `'\\''`)}'`;

/** Writes a script that stands in for the browser, so that a peer which passes --no-sandbox has the run's setting too. */
export function writeWrapper(run: Run, engine: Engine, user: LaunchSpec['user'], path: string): void {
  const become = user ? `setpriv --reuid=${user.uid} --regid=${user.gid} --clear-groups ` : '';
  const command = [run.options.browsers[engine], ...offlineFlags, ...(run.sandbox ? [] : ['--no-sandbox'])];
  // Chromium refuses --no-zygote when it is sandboxed.
  const script = `#!/bin/sh
for arg do
  shift
  case $arg in
    --no-sandbox|--no-zygote) ${run.sandbox ? 'continue' : ':'} ;;
    --user-data-dir=*) ${user ? `chown ${user.uid}:${user.gid} "\${arg#*=}"` : ':'} ;;
  esac
  set -- "$@" "$arg"
done
exec ${become}${command.map(quote).join(' ')} "$@"
`;
  writeFileSync(path, script, { mode: 0o755 });
}

export async function plainSpec(run: Run, engine: Engine): Promise<LaunchSpec> {
  const usual = await puppeteer.defaultArgs({ headless: engine === 'shell' ? 'shell' : true });
  return {
    executable: run.options.browsers[engine],
    flags: [...offlineFlags, ...(run.sandbox ? [] : ['--no-sandbox']), ...usual],
    dir: run.workspace.folder(),
    ...browserAccount(run),
  };
}

export async function startPool(run: Run, engine: Engine): Promise<Server> {
  const { minReady, refillDelayMs } = run.options;
  const settings: PoolSettings = { port: await freePort(), minReady, refillDelayMs, spec: await plainSpec(run, engine) };
  const pid = await run.workspace.serve({
    command: process.execPath,
    args: [join(import.meta.dirname, '../servers/pool.ts'), JSON.stringify(settings)],
    readyUrl: `http://127.0.0.1:${settings.port}/ready`,
  });
  return { name: `pool-${engine}`, kind: 'pool', url: `ws://127.0.0.1:${settings.port}/`, pid, minReady };
}
