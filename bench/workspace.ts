// Owns every process and folder that a run makes.
import { spawn, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, closeSync, mkdtempSync, openSync, readFileSync, rmSync, statfsSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isAlive, tree, type Process } from './proc.ts';
import { until } from './wait.ts';

const startLimitMs = 30_000;
const stopLimitMs = 10_000;

export interface ServerSpec extends Pick<SpawnOptions, 'cwd' | 'env'> {
  command: string;
  args: string[];
  /** Answers 2xx once the server can be used. */
  readyUrl: string;
}

export class Workspace {
  readonly #dir = openFolder(join(tmpdir(), 'tabhutch-bench-'));
  /** A folder in memory, unless /dev/shm is too small for Chromium, as in a default container. */
  readonly memoryDir = hasRoom('/dev/shm') ? openFolder('/dev/shm/tabhutch-bench-') : this.folder();
  readonly #daemonStops: (() => Promise<unknown>)[] = [];
  #closing?: Promise<void>;

  /** Makes a folder that an unprivileged browser can reach. */
  folder(): string {
    return openFolder(join(this.#dir, 'd'));
  }

  /** Starts a server, waits until it is ready, and returns its process id. */
  async serve({ command, args, readyUrl, cwd = this.#dir, env }: ServerSpec): Promise<number> {
    if (this.#closing) throw new Error('the run is ending');
    const logPath = join(this.folder(), 'log');
    const log = openSync(logPath, 'w');
    // Detached, so that Ctrl-C reaches only the harness, which can then still see whole process trees.
    const child = spawn(command, args, { cwd, env, detached: true, stdio: ['ignore', log, log] });
    closeSync(log);
    await once(child, 'spawn');
    const exited = () => child.exitCode !== null || child.signalCode !== null;
    const ready = await until(startLimitMs, async () => exited() || (await answers(readyUrl)));
    if (ready && !exited()) return child.pid!;
    const why = exited() ? 'exited' : `was not ready in ${startLimitMs / 1000} s`;
    if (!exited()) await stop(tree(child.pid!), child.pid!);
    throw new Error(`${command} ${why}: ${readFileSync(logPath, 'utf8').trim().slice(-1000)}`);
  }

  /** Takes charge of a daemon, which is no descendant of this process. */
  adopt(stopDaemon: () => Promise<unknown>): void {
    this.#daemonStops.push(stopDaemon);
  }

  /** Stops every descendant of this process and removes the folders. Calling it twice is harmless. */
  close(): Promise<void> {
    return (this.#closing ??= this.#close());
  }

  async #close(): Promise<void> {
    const children = tree(process.pid).filter(({ parent }) => parent === process.pid);
    await Promise.all(children.map(({ pid }) => stop(tree(pid), pid)));
    await Promise.all(this.#daemonStops.map((stopDaemon) => stopDaemon().catch(console.error)));
    for (const dir of [this.memoryDir, this.#dir]) rmSync(dir, { recursive: true, force: true, maxRetries: 10 });
  }

  get closing(): boolean {
    return this.#closing !== undefined;
  }
}

/** Asks a server to stop, then kills whatever it leaves of its tree. */
async function stop(processes: Process[], root: number): Promise<void> {
  const signal = (targets: Process[], name: NodeJS.Signals) => {
    for (const { pid } of targets.filter(isAlive)) {
      try {
        process.kill(pid, name);
      } catch {
        // It exited after the check.
      }
    }
  };
  const server = processes.filter(({ pid }) => pid === root);
  signal(server, 'SIGTERM');
  await until(stopLimitMs, () => !server.some(isAlive));
  // Look again, for anything forked since the list was made.
  const left = processes.filter(isAlive).flatMap(({ pid }) => tree(pid));
  signal(left, 'SIGKILL');
  await until(stopLimitMs, () => !left.some(isAlive));
}

function openFolder(prefix: string): string {
  const dir = mkdtempSync(prefix);
  chmodSync(dir, 0o711);
  return dir;
}

function hasRoom(dir: string): boolean {
  const { bavail, bsize } = statfsSync(dir);
  return bavail * bsize >= 2 ** 30;
}

async function answers(url: string): Promise<boolean> {
  try {
    const response = await fetch(url, { signal: AbortSignal.timeout(2000) });
    await response.arrayBuffer();
    return response.ok;
  } catch {
    return false;
  }
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}
