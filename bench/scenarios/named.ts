// Named sessions: making one, waking one, and what a crowd of paused ones costs.
import { setTimeout as sleep } from 'node:timers/promises';
import { call, type Session } from '../api.ts';
import { Cdp } from '../cdp.ts';
import { tree } from '../proc.ts';
import type { Run } from '../run.ts';
import type { Subject } from '../subjects/subject.ts';
import { until } from '../wait.ts';
import type { Named } from './samples.ts';

const crowd = 100;
const watchMs = 5000;

/** Times work that gives an address, up to the browser's first answer there. */
async function toFirstAnswer(address: () => Promise<string>): Promise<number> {
  const start = performance.now();
  const cdp = await Cdp.connect(await address());
  await cdp.call('Browser.getVersion');
  const ms = performance.now() - start;
  cdp.close();
  return ms;
}

async function roundTrips(address: string): Promise<number[]> {
  const cdp = await Cdp.connect(address);
  const target = await cdp.call<object>('Target.createTarget', { url: 'about:blank' });
  const { sessionId } = (await cdp.call<{ sessionId: string }>('Target.attachToTarget', { ...target.result, flatten: true })).result;
  const samples: number[] = [];
  while (samples.length < 3000) samples.push((await cdp.call('Runtime.evaluate', { expression: '1' }, sessionId)).ms);
  await cdp.call('Target.closeTarget', target.result);
  cdp.close();
  return samples.slice(1000);
}

async function measure(run: Run, server: Subject): Promise<Named[]> {
  const made: Session[] = [];
  const create = async (seconds: number) => made[made.push(await call(server, 'POST', '', { sleep_after_seconds: seconds })) - 1]!;
  const paused = async ({ id }: Session) => {
    if (!(await until(10_000, async () => (await call(server, 'GET', `/${id}`)).state === 'paused'))) throw new Error('a session did not pause');
  };
  const repeat = async (sample: () => Promise<number>) => {
    const samples: number[] = [];
    while (samples.length <= 2 * run.options.samples) {
      await run.settle();
      samples.push(await sample());
    }
    return samples.slice(1);
  };
  const cpuWhileIdle = async () => {
    await run.settle();
    const cpu = () => tree(server.pid!).reduce((total, { cpuMs }) => total + cpuMs, 0);
    const before = cpu();
    await sleep(watchMs);
    return [cpu() - before];
  };

  try {
    const creating = await repeat(() => toFirstAnswer(async () => (await create(0.1)).ws_url));
    const sleeper = made[0]!;
    const waking = () =>
      repeat(async () => {
        await paused(sleeper);
        return toFirstAnswer(() => Promise.resolve(sleeper.ws_url));
      });
    const results = [
      { measure: 'Create, to the first CDP answer', samplesMs: creating },
      { measure: 'Wake, to the first CDP answer', samplesMs: await waking() },
    ];
    await Promise.all(made.splice(1).map(({ id }) => call(server, 'DELETE', `/${id}`)));
    for (const count of [1, crowd]) {
      while (made.length < count) await paused(await create(0));
      results.push({ measure: `CPU of the server and its browsers in ${watchMs} ms, ${count} paused`, samplesMs: await cpuWhileIdle() });
      results.push({ measure: `CDP round trip in an awake session, ${count - 1} paused`, samplesMs: await roundTrips(sleeper.ws_url) });
    }
    return [...results, { measure: `Wake, ${crowd - 1} others paused`, samplesMs: await waking() }];
  } finally {
    for (const { id } of made) await call(server, 'DELETE', `/${id}`);
  }
}

export async function measureNamed(run: Run): Promise<Named[]> {
  const server = run.subjects.find(({ name }) => name === 'tabhutch');
  run.begin('named');
  return (server && (await run.attempt(server.name, () => measure(run, server)))) ?? [];
}
