// Browserless, run from its npm package.
import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Engine } from '../chromium.ts';
import { installPackages } from '../install.ts';
import type { Run } from '../run.ts';
import { freePort } from '../workspace.ts';
import { browserAccount, writeWrapper } from './plain.ts';
import type { Server } from './subject.ts';

const home = join(import.meta.dirname, '../browserless');
export const browserlessPackage = join(home, 'node_modules/@browserless.io/browserless');

function adapt(): void {
  // It will not start with routes for browsers that are not installed.
  for (const browser of ['chrome', 'edge', 'firefox', 'webkit']) {
    rmSync(join(browserlessPackage, 'build/routes', browser), { recursive: true });
  }
  // It looks for these in its own node_modules, but npm hoists them.
  mkdirSync(join(browserlessPackage, 'node_modules'), { recursive: true });
  for (const name of ['playwright-core', 'puppeteer-core']) {
    symlinkSync(join('../../..', name), join(browserlessPackage, 'node_modules', name));
  }
}

export async function startBrowserless(run: Run, engine: Engine): Promise<Server> {
  await installPackages(run, home, adapt);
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
  writeWrapper(run, engine, account.user, expected);

  const pid = await run.workspace.serve({
    command: process.execPath,
    args: ['build/index.js'],
    cwd: browserlessPackage,
    env,
    readyUrl: `http://127.0.0.1:${port}/active?token=${token}`,
  });
  return { name: `browserless-${engine}`, kind: 'browserless', url: `ws://127.0.0.1:${port}/?token=${token}`, pid };
}
