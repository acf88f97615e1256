// Installs peers on first use, and again when their pinned versions change.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, globSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Run } from './run.ts';

export const peersHome = join(import.meta.dirname, 'peers');

type Progress = Pick<Run, 'log'>;

async function install(progress: Progress, pins: string, into: string, work: () => Promise<void>): Promise<void> {
  const wanted = readFileSync(pins, 'utf8');
  const stamp = join(into, '.installed-lock');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === wanted) return;
  progress.log(`installing into ${into}, once`);
  await work();
  writeFileSync(stamp, wanted);
}

async function installer(cwd: string, command: string, ...args: string[]): Promise<void> {
  const child = spawn(command, args, { cwd, stdio: ['ignore', 2, 2] });
  await once(child, 'exit');
  if (child.exitCode !== 0) throw new Error(`${command} ${args.join(' ')} failed in ${cwd}`);
}

/** Installs the npm packages that a folder locks, and then lets adapt change them. */
export function installPackages(progress: Progress, home: string, adapt?: () => void): Promise<void> {
  return install(progress, join(home, 'package-lock.json'), join(home, 'node_modules'), async () => {
    await installer(home, 'npm', 'ci', '--ignore-scripts', '--omit=optional', '--no-audit', '--no-fund');
    adapt?.();
  });
}

/** Returns its native program. The command that pip installs would add Python's start to every sample. */
export async function installSwiftBrowse(progress: Progress): Promise<string> {
  const venv = join(import.meta.dirname, '../.tools/swiftbrowse');
  await install(progress, join(peersHome, 'requirements.txt'), venv, async () => {
    await installer(peersHome, 'python3', '-m', 'venv', venv);
    await installer(peersHome, join(venv, 'bin/pip'), 'install', '--quiet', '--disable-pip-version-check', '-r', 'requirements.txt');
  });
  const [program] = globSync('lib/*/site-packages/swiftbrowse/bin/swiftbrowse', { cwd: venv });
  if (!program) throw new Error(`there is no native swiftbrowse in ${venv}`);
  return join(venv, program);
}
