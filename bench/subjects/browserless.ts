// Browserless, run from its npm package.
import { execFileSync, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Engine, LaunchSpec } from '../chromium.ts';
import type { Run } from '../run.ts';
import { freePort } from '../workspace.ts';
import { browserAccount, offlineFlags } from './plain.ts';
import type { Server } from './subject.ts';

const home = join(import.meta.dirname, '../browserless');
export const browserlessPackage = join(home, 'node_modules/@browserless.io/browserless');

async function install(run: Run): Promise<void> {
  const lock = readFileSync(join(home, 'package-lock.json'), 'utf8');
  const stamp = join(home, 'node_modules/.installed-lock');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === lock) return;

  run.log('installing Browserless from npm into bench/browserless/node_modules (about 400 MB, once)');
  const npm = spawn('npm', ['ci', '--ignore-scripts', '--omit=optional'], { cwd: home, stdio: ['ignore', 2, 2] });
  await once(npm, 'exit');
  if (npm.exitCode !== 0) throw new Error('npm ci failed in bench/browserless');
  // It will not start with routes for browsers that are not installed.
  for (const browser of ['chrome', 'edge', 'firefox', 'webkit']) {
    rmSync(join(browserlessPackage, 'build/routes', browser), { recursive: true });
  }
  // It looks for these in its own node_modules, but npm hoists them.
  mkdirSync(join(browserlessPackage, 'node_modules'), { recursive: true });
  for (const name of ['playwright-core', 'puppeteer-core']) {
    symlinkSync(join('../../..', name), join(browserlessPackage, 'node_modules', name));
  }
  writeFileSync(stamp, lock);
}

const quote = (word: string) => `'${word.replaceAll("'", `'\\''`)}'`;

/** A script that stands in for the browser. Browserless always passes --no-sandbox, which it may drop. */
function wrapper(executable: string, sandbox: boolean, user: LaunchSpec['user']): string {
  const become = user ? `setpriv --reuid=${user.uid} --regid=${user.gid} --clear-groups ` : '';
  return `#!/bin/sh
for arg do
  shift
  case $arg in
    --no-sandbox) ${sandbox ? 'continue' : ':'} ;;
    --user-data-dir=*) ${user ? `chown ${user.uid}:${user.gid} "\${arg#*=}"` : ':'} ;;
  esac
  set -- "$@" "$arg"
done
exec ${become}${[executable, ...offlineFlags].map(quote).join(' ')} "$@"
`;
}

export async function startBrowserless(run: Run, engine: Engine): Promise<Server> {
  await install(run);
  const dir = run.workspace.folder();
  const port = await freePort();
  const token = randomUUID();
  const account = browserAccount(run);
  const env = {
    ...account.env,
    PLAYWRIGHT_BROWSERS_PATH: dir,
    DATA_DIR: run.workspace.folder(),
    DOWNLOAD_DIR: run.workspace.folder(),
    HOST: '127.0.0.1',
    PORT: String(port),
    TOKEN: token,
    DEBUG: 'quiet',
    CONCURRENT: '32',
    TIMEOUT: '600000',
  };
  // It runs whatever is at the path where its own Playwright would have installed Chromium.
  const expected = execFileSync(process.execPath, ['-p', 'require("playwright-core").chromium.executablePath()'], {
    cwd: browserlessPackage, env, encoding: 'utf8',
  }).trim();
  mkdirSync(dirname(expected), { recursive: true });
  writeFileSync(expected, wrapper(run.options.browsers[engine], run.sandbox, account.user), { mode: 0o755 });

  const pid = await run.workspace.serve({
    command: process.execPath,
    args: ['build/index.js'],
    cwd: browserlessPackage,
    env,
    readyUrl: `http://127.0.0.1:${port}/active?token=${token}`,
  });
  return { name: `browserless-${engine}`, kind: 'browserless', url: `ws://127.0.0.1:${port}/?token=${token}`, pid };
}
