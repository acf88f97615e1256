// Launches Chromium the ordinary way, with a debugging port.
import { spawn } from 'node:child_process';
import { chownSync, mkdtempSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';

export type Engine = 'shell' | 'full';

export interface LaunchSpec {
  executable: string;
  flags: string[];
  /** Where profiles are made. */
  dir: string;
  env: Record<string, string>;
  /** The user to run as, if not ours. */
  user?: { uid: number; gid: number };
}

export interface Chromium {
  url: string;
  pid: number;
  /** Kills the browser and wipes its profile. */
  destroy: () => Promise<void>;
}

const launchLimitMs = 30_000;

export async function launch({ executable, flags, dir, env, user }: LaunchSpec): Promise<Chromium> {
  const profile = mkdtempSync(join(dir, 'profile-'));
  if (user) chownSync(profile, user.uid, user.gid);
  const child = spawn(executable, [...flags, `--user-data-dir=${profile}`, '--remote-debugging-port=0'], {
    ...user,
    cwd: profile,
    env: { ...env, HOME: profile },
    detached: true,
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const closed = new Promise((resolve) => child.once('close', resolve));
  const destroy = async () => {
    if (child.pid && child.exitCode === null && child.signalCode === null) process.kill(-child.pid, 'SIGKILL');
    await closed;
    await rm(profile, { recursive: true, force: true, maxRetries: 5 });
  };
  try {
    const url = await new Promise<string>((resolve, reject) => {
      let log = '';
      const fail = (why: string) => reject(new Error(`launch ${executable}: ${why}: ${log.slice(-500)}`));
      const read = (chunk: Buffer) => {
        log += chunk.toString();
        const address = /DevTools listening on (ws:\S+)\n/.exec(log)?.[1];
        if (!address) return;
        child.stderr.off('data', read).resume();
        resolve(address);
      };
      child.stderr.on('data', read);
      child.on('error', (error) => fail(error.message)).on('close', () => fail('it exited'));
      setTimeout(fail, launchLimitMs, 'timed out').unref();
    });
    return { url, pid: child.pid!, destroy };
  } catch (error) {
    await destroy();
    throw error;
  }
}
