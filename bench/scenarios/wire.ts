// What relaying costs: CDP through tabhutch against Chromium's own WebSocket.
import { Cdp } from '../cdp.ts';
import type { Run } from '../run.ts';
import { plainSpec } from '../subjects/plain.ts';
import { compareWithDirect, type Overhead } from './direct.ts';

const largeBytes = 20_000_000;

async function open(url: string) {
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
  const timers = {
    'round trip': () => expect(1, 'Runtime.evaluate', { expression: '1' }),
    '20 MB result': () => expect(large, 'Runtime.evaluate', { expression: `'x'.repeat(${largeBytes})` }),
    '20 MB command': () =>
      expect(largeBytes, 'Runtime.callFunctionOn', { objectId, functionDeclaration: 's => s.length', arguments: [{ value: large }] }),
  };
  return { timers, close: () => cdp.close() };
}

export function measureWire(run: Run): Promise<Overhead[]> {
  const large = { rounds: Math.min(run.options.samples, 5), batch: 1 };
  return compareWithDirect(run, {
    name: 'wire',
    spec: () => plainSpec(run, 'shell'),
    plan: { 'round trip': { rounds: 20, batch: 100 }, '20 MB result': large, '20 MB command': large },
    open,
  });
}
