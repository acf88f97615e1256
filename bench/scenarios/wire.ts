// What relaying costs: CDP through tabhutch against Chromium's own WebSocket.
import { Cdp } from '../cdp.ts';
import { launch } from '../chromium.ts';
import { inTurn, type Run } from '../run.ts';
import { plainSpec } from '../subjects/plain.ts';

export const direct = 'direct';
export const exchanges = ['round trip', '20 MB result', '20 MB command'] as const;
export type Exchange = (typeof exchanges)[number];

export interface Wire {
  exchange: Exchange;
  subject: string;
  samplesMs: number[];
  failed: number;
}

const largeBytes = 20_000_000;
const roundTripBatches = 20;
const roundTripsPerBatch = 100;

type Tab = Record<Exchange, () => Promise<number>> & { close: () => void };

async function openTab(url: string): Promise<Tab> {
  const cdp = await Cdp.connect(url);
  const target = await cdp.call<{ targetId: string }>('Target.createTarget', { url: 'about:blank' });
  const attached = await cdp.call<{ sessionId: string }>('Target.attachToTarget', { ...target.result, flatten: true });
  const call = (method: string, params: object) =>
    cdp.call<{ result: { value?: unknown; objectId?: string } }>(method, params, attached.result.sessionId);
  const expect = async (value: unknown, method: string, params: object) => {
    const { result, ms } = await call(method, params);
    if (result.result.value !== value) throw new Error(`${method} gave the wrong value`);
    return ms;
  };
  const { objectId } = (await call('Runtime.evaluate', { expression: 'globalThis' })).result.result;
  const large = 'x'.repeat(largeBytes);
  return {
    'round trip': () => expect(1, 'Runtime.evaluate', { expression: '1' }),
    '20 MB result': () => expect(large, 'Runtime.evaluate', { expression: `'x'.repeat(${largeBytes})` }),
    '20 MB command': () =>
      expect(largeBytes, 'Runtime.callFunctionOn', { objectId, functionDeclaration: 's => s.length', arguments: [{ value: large }] }),
    close: () => cdp.close(),
  };
}

export async function measureWire(run: Run): Promise<Wire[]> {
  run.begin('wire');
  const browser = await run.attempt(direct, async () => launch(await plainSpec(run, 'shell')));
  const ours = run.subjects.filter(({ kind, engine }) => kind === 'tabhutch' && engine === 'shell');
  const tabs: { subject: string; tab: Tab }[] = [];
  for (const { name, url } of [...ours, ...(browser ? [{ name: direct, url: browser.url }] : [])]) {
    await run.attempt(name, async () => tabs.push({ subject: name, tab: await openTab(url) }));
  }

  const results: Wire[] = [];
  for (const exchange of exchanges) {
    run.begin(`wire, ${exchange}`);
    const [rounds, batch] = exchange === 'round trip' ? [roundTripBatches, roundTripsPerBatch] : [Math.min(run.options.samples, 5), 1];
    const entries = tabs.map(({ subject, tab }) => {
      const result: Wire = { exchange, subject, samplesMs: [], failed: 0 };
      return { tab, result };
    });
    await run.settle();
    // Round 0 warms up and is not counted.
    for (let round = 0; round <= rounds; round++) {
      for (const { tab, result } of inTurn(entries, round)) {
        // After a failure the connection is in doubt, so that subject sits out the rest.
        for (let i = 0; i < batch && result.failed === 0; i++) {
          const ms = await run.attempt(result.subject, tab[exchange]);
          if (ms === undefined) result.failed++;
          else if (round > 0) result.samplesMs.push(ms);
        }
      }
    }
    results.push(...entries.map(({ result }) => result));
  }
  for (const { tab } of tabs) tab.close();
  await browser?.destroy();
  return results;
}
