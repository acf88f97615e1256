// The TypeScript SDK beside node:http. Create takes a warm browser, wake thaws a paused session, and the action lists tabs.
import { request } from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { Tabhutch } from '../../sdk/typescript/src/index.ts';
import { timed } from '../api.ts';
import { median } from '../report/format.ts';
import type { Timing } from '../sdks.ts';

const warmUp = 2;
const settleMs = 300;
const hutch = new Tabhutch();

function post(path: string, body: object = {}): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const options = { method: 'POST', headers: { authorization: `Bearer ${process.env.TABHUTCH_TOKEN}` } };
    request(`${process.env.TABHUTCH_URL}/v1/browsers${path}`, options, (answer) => (answer.statusCode! < 300 ? resolve(json(answer)) : reject(new Error(answer.statusMessage))))
      .on('error', reject).end(JSON.stringify(body));
  });
}

async function compare(call: string, prepare: () => Promise<unknown>, ways: Record<'sdk' | 'plain', () => Promise<unknown>>): Promise<void> {
  const samples = { sdk: [] as number[], plain: [] as number[] };
  for (let round = 0; round < warmUp + Number(process.argv[2]); round++) {
    for (const way of round % 2 ? (['sdk', 'plain'] as const) : (['plain', 'sdk'] as const)) {
      await prepare();
      samples[way].push(await timed(ways[way]));
    }
  }
  console.log(JSON.stringify({ sdk: 'typescript', call, sdk_ms: median(samples.sdk.slice(warmUp)), plain_ms: median(samples.plain.slice(warmUp)) } satisfies Timing));
}

// This one prepares, so that each way has a connection that is used as often as the other.
const other = new Tabhutch();

async function clear(): Promise<void> {
  for (const session of await other.browsers.list()) await session.delete();
  while ((await other.getPressure()).warm === 0) await sleep(10);
  await sleep(settleMs);
}

await compare('create', clear, { sdk: () => hutch.browsers.create(), plain: () => post('') });
await clear();

const dozer = await hutch.browsers.create({ sleep_after_seconds: 0.02 });
const paused = async () => {
  while ((await other.browsers.get(dozer.id)).state !== 'paused') await sleep(10);
};
await compare('wake', paused, { sdk: () => dozer.wake(), plain: () => post(`/${dozer.id}/wake`) });

const session = await hutch.browsers.create();
await compare('action', () => sleep(5), { sdk: () => session.listTabs(), plain: () => post(`/${session.id}/actions`, { steps: [{ op: 'list_tabs' }] }) });
await clear();
