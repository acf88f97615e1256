// Against the real server that TABHUTCH_URL and TABHUTCH_TOKEN name.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { test } from 'node:test';
import puppeteer from 'puppeteer-core';
import { BadRequestError, ConflictError, ForbiddenError, NotFoundError, Tabhutch, UnauthorizedError } from 'tabhutch';

const shop = `data:text/html;charset=utf-8,${encodeURIComponent(`<title>Shop</title><input aria-label=Näme><button onclick="document.title='Bought'">Buy now</button>`)}`;
const hutch = new Tabhutch();
const titles = (pages: { title(): Promise<string> }[]) => Promise.all(pages.map((page) => page.title()));

await test('a block deletes only what it created', async () => {
  const label = ['from=ts'];
  {
    await using session = await hutch.browsers.create({ name: 'ts-42', labels: { from: 'ts' } });
    {
      await using again = await hutch.browsers.create({ name: 'ts-42' });
      await using found = await hutch.browsers.get('ts-42');
      assert.deepEqual([session.created, again.created, found.created], [true, false, false]);
    }
    assert.deepEqual((await hutch.browsers.list({ label })).map(({ id }) => id), [session.id]);
    await assert.rejects(hutch.browsers.create({ name: 'ts-42', locale: 'de-DE' }), ConflictError);
    using events = await hutch.watchEvents();
    assert.equal((await session.sleep()).state, 'asleep');
    for await (const event of events) if (event.id === session.id && event.state === 'asleep') break;
    assert.equal((await session.wake()).restored?.from, 'sleep');
    assert.notEqual(session.cdp_url, (await session.rotateUrl()).cdp_url);
    assert.ok(!JSON.stringify(session).includes(process.env.TABHUTCH_TOKEN!));
  }
  assert.deepEqual((await hutch.browsers.list({ label, include_ended: true })).map(({ state }) => state), ['ended']);
});

await test('actions, Playwright, Puppeteer and branches', async () => {
  await using session = await hutch.browsers.create();
  await session.navigate(shop);
  await session.fill('Näme', 'Zoë', { expect: { type: 'value_equals', target: 'Näme', value: 'Zoë' } });
  await assert.rejects(session.click('Buy now'), { name: 'ActionError', kind: 'approval_required' });
  await assert.rejects(session.evaluate('1'), { kind: 'permission_denied' });
  await assert.rejects(session.act([{ op: 'evaluate', expression: '1' }]), { kind: 'permission_denied' });
  await assert.rejects(session.hover({ by: 'css', selector: 'nav' }, { timeout_ms: 1 }), { kind: 'not_found', recoverable: true });
  // @ts-expect-error -- the compiler knows each action's arguments, as the server does
  await assert.rejects(session.reload({ url: shop }), BadRequestError);
  {
    await using trusted = await new Tabhutch({ testDefaults: true }).browsers.get(session.id);
    await trusted.click('Buy now');
    assert.equal((await trusted.evaluate('document.title')).data?.value, 'Bought');
    assert.ok((await titles(await (await trusted.connect(puppeteer)).pages())).includes('Bought'));
  }
  assert.ok((await titles((await session.connect()).contexts()[0]!.pages())).includes('Bought'));
  const branches = await session.branch(2);
  assert.deepEqual(branches.map((branch) => branch.branch_of), [session.id, session.id]);
  await Promise.all(branches.map((branch) => branch.close()));
  assert.deepEqual((await hutch.browsers.list()).map(({ id }) => id), [session.id]);
});

await test('files and commands', async () => {
  await using session = await hutch.browsers.create();
  const [name, content] = ['a b/50%?#é.bin', randomBytes(600_000)];
  await session.putFile(name, content);
  assert.ok(content.equals(await session.getFile(name)));
  assert.ok((await session.listFiles()).some(({ path }) => path === name));
  await session.deleteFile(name);
  await assert.rejects(session.getFile(name), NotFoundError);
  await assert.rejects(session.getFile('../../x'), BadRequestError);
  assert.equal((await session.exec(['sh', '-c', 'exit 3'])).exit_code, 3);

  using command = await session.execStream(['sh', '-c', 'cat >kept; cat kept']);
  await Promise.all([command.write(content), command.end()]);
  const output: Buffer[] = [];
  for await (const [, piece] of command) output.push(piece);
  assert.ok(content.equals(Buffer.concat(output)));
  assert.equal(command.result?.exit_code, 0);

  const echo = "import socket; s = socket.create_server(('127.0.0.1', 8123)); print(flush=True); c = s.accept()[0]; c.sendall(c.makefile('rb').read())";
  using server = await session.execStream(['python3', '-c', echo]);
  await server[Symbol.asyncIterator]().next();
  using port = await session.dialPort(8123);
  await Promise.all([port.write('ping'), port.end()]);
  assert.equal((await buffer(port)).toString(), 'ping');
  await session.delete();
});

await test('the other calls', async () => {
  assert.equal((await hutch.scrape({ html: '<h1>Hi</h1>', elements: [{ selector: 'h1' }], timeout: 50_000 })).data[0]?.results[0]?.text, 'Hi');
  await hutch.profiles.import('ts', '{"cookies": [], "origins": []}');
  assert.deepEqual((await hutch.profiles.list()).map(({ name }) => name), ['ts']);
  await assert.rejects(new Tabhutch({ token: (await hutch.keys.create('ts')).key }).keys.list(), ForbiddenError);
  await assert.rejects(new Tabhutch({ token: 'wrong' }).browsers.list(), UnauthorizedError);
});

await test('a full project is asked again', async () => {
  const { key } = await hutch.keys.create('ts-full', { limits: { sessions_awake: 1 } });
  const limited = new Tabhutch({ token: key, retries: 1 });
  await using only = await limited.browsers.create();
  assert.equal(only.project, 'ts-full');
  const began = performance.now();
  await assert.rejects(limited.browsers.create(), { name: 'BusyError', code: 'limit_reached', retryAfterMs: 1000 });
  assert.ok(performance.now() - began >= 1000);
});

await test('the daemon is started, and started again', async (t) => {
  const { TABHUTCH_URL, TABHUTCH_TOKEN, TABHUTCH_BIN = '' } = process.env;
  t.after(() => void Object.assign(process.env, { TABHUTCH_URL, TABHUTCH_TOKEN, TABHUTCH_BIN }));
  Object.assign(process.env, { TABHUTCH_URL: '', TABHUTCH_TOKEN: '' });
  using local = new Tabhutch();
  await local.keys.create('on-the-daemon');
  execFileSync(TABHUTCH_BIN, ['daemon', 'stop']);
  assert.deepEqual((await local.keys.list()).map(({ project }) => project), ['on-the-daemon']);
  process.env.TABHUTCH_BIN = './absent';
  await assert.rejects(new Tabhutch().keys.list(), { name: 'UnreachableError', message: /TABHUTCH_BIN/ });
});
