// Against a mock, for what a real server cannot be made to do on demand.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { test, type TestContext } from 'node:test';
import { ApiError, BusyError, RequestTimeoutError, Tabhutch, UnreachableError } from 'tabhutch';

type Answer = [status: number, body: unknown, retryAfter: string] | 'hang up' | 'stall' | 'stall midway';

const busy = (error: string, retryAfter = '0'): Answer => [503, { error, detail: 'busy' }, retryAfter];

/** Gives the answers in turn, and then the last for ever. */
async function serve(t: TestContext, ...answers: Answer[]) {
  const seen: string[] = [];
  const server = createServer((request, response) => {
    const answer = answers[Math.min(seen.length, answers.length - 1)]!;
    seen.push(request.url!);
    if (answer === 'hang up') response.destroy();
    else if (answer === 'stall midway') response.write('{');
    else if (answer !== 'stall') response.writeHead(answer[0], { 'retry-after': answer[2] }).end(JSON.stringify(answer[1]));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  t.after(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, seen };
}

await test('only what had no effect is repeated', async (t) => {
  const calls = { get: (h: Tabhutch) => h.keys.list(), create: (h: Tabhutch) => h.browsers.create(), job: (h: Tabhutch) => h.pdf() };
  const cases: [keyof typeof calls, Answer, object, number][] = [
    ['job', busy('queue_full'), BusyError, 2],
    ['create', busy('draining'), BusyError, 2],
    ['job', busy('draining'), BusyError, 1],
    ['create', [503, 'from a proxy', '0'], BusyError, 1],
    ['get', [503, 'from a proxy', 'nonsense'], BusyError, 2],
    ['get', busy('pressure', '3600'), BusyError, 1],
    ['get', busy('pressure', 'Fri, 01 Jan 2100 00:00:00 GMT'), BusyError, 1],
    ['get', [500, { error: 'internal', detail: '' }, '0'], ApiError, 1],
    ['get', 'hang up', UnreachableError, 2],
    ['create', 'hang up', UnreachableError, 1],
  ];
  await Promise.all(cases.map(async ([call, answer, error, requests]) => {
    const { url, seen } = await serve(t, answer);
    await assert.rejects(calls[call](new Tabhutch({ url, retries: 1 })), error);
    assert.equal(seen.length, requests, JSON.stringify([call, answer]));
  }));
});

await test('timeouts', async (t) => {
  for (const answer of ['stall', 'stall midway'] as const) {
    await assert.rejects(new Tabhutch({ url: (await serve(t, answer)).url, timeoutMs: 300 }).browsers.create(), RequestTimeoutError);
  }
});

await test('pages beneath a prefix', async (t) => {
  const { url, seen } = await serve(t, [200, { profiles: [{ name: 'a' }], next: 'n' }, ''], [200, { profiles: [{ name: 'b' }] }, '']);
  assert.deepEqual((await new Tabhutch({ url: `${url}/hutch/?project=red` }).profiles.list()).map(({ name }) => name), ['a', 'b']);
  assert.deepEqual(seen, ['/hutch/v1/profiles?project=red', '/hutch/v1/profiles?cursor=n&project=red']);
});
