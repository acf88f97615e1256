import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Engine } from '../chromium.ts';
import type { Variant } from '../options.ts';
import type { Run } from '../run.ts';
import { freePort } from '../workspace.ts';
import type { Server } from './subject.ts';

export async function startTabhutch(run: Run, engine: Engine, variant: Variant): Promise<Server> {
  const port = await freePort();
  const env: NodeJS.ProcessEnv = {
    ...process.env,
    HOST: '127.0.0.1',
    TABHUTCH_CHROME_EXECUTABLE_PATH: run.options.browsers[engine],
    TABHUTCH_POOL_MIN_READY: String(run.options.minReady),
    // Room for the largest profile. It is only a cap.
    TABHUTCH_SESSION_TMPFS_SIZE_MB: '2048',
    ...(run.options.noSandbox && { TABHUTCH_CHROME_NO_SANDBOX: 'true' }),
    ...variant.env,
  };
  const data = join(run.workspace.folder(), 'data');
  const pid = await run.workspace.serve({
    command: variant.bin,
    args: ['serve', '--port', String(port), '--data-dir', data],
    env,
    readyUrl: `http://127.0.0.1:${port}/ready`,
  });
  const query = env.TABHUTCH_TOKEN ? `?token=${encodeURIComponent(env.TABHUTCH_TOKEN)}` : '';
  const url = `ws://127.0.0.1:${port}/${query}`;
  const token = env.TABHUTCH_TOKEN ?? readFileSync(join(data, 'token'), 'utf8').trim();
  return { name: variant.name, kind: 'tabhutch', url, pid, token, minReady: Number(env.TABHUTCH_POOL_MIN_READY) };
}

/** One on the shell, for a scenario that has no variants. */
export const startOwnServer = (run: Run) => startTabhutch(run, 'shell', { name: 'tabhutch', bin: run.options.bin, env: {} });
