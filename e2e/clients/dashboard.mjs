import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { chromium } from 'playwright-core';

// A person's browser, on the dashboard. `api` asks the server itself.
async function sitDown({ browser: executablePath, root, token }, viewport) {
  const browser = await chromium.launch({ executablePath });
  const page = await browser.newPage({ viewport, permissions: ['clipboard-read', 'clipboard-write'] });
  page.setDefaultTimeout(30000);
  const problems = [];
  const asked = [];
  page.on('pageerror', (error) => problems.push(error));
  page.on('console', (message) => /Content.Security|Trusted/i.test(message.text()) && problems.push(message.text()));
  page.on('request', (request) => {
    asked.push(request.url());
    if (request.headers().referer || /^http/.test(request.url()) && !request.url().startsWith(`${root}/`)) problems.push(`leaked by ${request.url()}`);
  });
  const api = async (method, path, body) => {
    const answer = await fetch(`${root}/v1/${path}`, { method, headers: { Authorization: `Bearer ${token}` }, body: body && JSON.stringify(body) });
    assert.ok(answer.ok, `${method} ${path}: ${answer.status}`);
    return answer.status === 204 ? undefined : answer.json();
  };
  const press = (name, within = page) => within.getByRole('button', { name, exact: true }).click();
  const visit = (name, within = page) => within.getByRole('link', { name, exact: true }).click();
  const submit = async (name) => {
    await press(name, page.getByRole('dialog'));
    await page.getByRole('dialog').waitFor({ state: 'detached' });
  };
  const sees = (text, within = page) => within.getByText(text).first().waitFor();
  const card = (name) => page.locator('.card', { has: page.getByRole('link', { name, exact: true }) });
  const leave = async () => {
    assert.deepEqual(problems, []);
    assert.deepEqual(await page.context().cookies(), []);
    await browser.close();
  };
  return { page, asked, api, press, visit, submit, sees, card, leave };
}

async function shows(page, colour) {
  const canvas = page.frameLocator('iframe').locator('canvas');
  const pixel = () => canvas.evaluate((picture) => [...picture.getContext('2d').getImageData(picture.width / 2, picture.height / 2, 1, 1).data]);
  while (!(await pixel()).slice(0, 3).every((value, i) => Math.abs(value - colour[i]) < 20)) await page.waitForTimeout(50);
  return canvas;
}

export async function manage(given) {
  const { root, token, site, markup } = given;
  const { page, asked, api, press, visit, submit, sees, card, leave } = await sitDown(given, { width: 1280, height: 900 });
  await page.goto(`${root}/ui?token=${token}`);
  await sees('No sessions yet');
  assert.deepEqual(await page.evaluate(() => navigation.entries().map(({ url }) => url)), [`${root}/ui`]);

  // What a client makes appears by itself, and what its page says stays text.
  const made = await api('POST', 'browsers', { name: 'shop', labels: { note: markup }, network: { block_hosts: ['blocked.test'] }, record: true, sleep_after_seconds: 600 });
  await api('POST', 'browsers/shop/actions', { steps: [{ op: 'navigate', url: site }] });
  await card('shop').locator('img[src^="data:image/jpeg"]').waitFor();
  await sees(markup, card('shop'));
  await sees('MiB', card('shop'));
  await visit('shop');
  await shows(page, [255, 0, 0]);
  await sees(markup, page.locator('.log'));
  await visit('Refused requests');
  await sees('blocked.test', page.locator('.log'));

  await visit('Files');
  await press('Upload files');
  await page.getByRole('dialog').getByLabel('Files').setInputFiles({ name: 'a #1?.html', mimeType: 'text/html', buffer: Buffer.from(markup) });
  await submit('Upload');
  const [download] = await Promise.all([page.waitForEvent('download'), press('Download a #1?.html')]);
  assert.equal(await readFile(await download.path(), 'utf8'), markup);

  await press('More actions');
  await press('Rotate addresses');
  await submit('Rotate');
  await press('Copy CDP address');
  while (!(await page.evaluate(() => navigator.clipboard.readText()))) await page.waitForTimeout(50);
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), (await api('GET', 'browsers/shop')).cdp_url);
  assert.notEqual((await api('GET', 'browsers/shop')).cdp_url, made.cdp_url);

  await Promise.all([page.waitForResponse(/checkpoints$/), press('Checkpoint')]);
  await press('Branch');
  await submit('Branch');

  // Sleeping lets go of the live view. No view wakes the session after that, nor does a reload.
  await press('Take over');
  await shows(page, [255, 0, 0]);
  await press('Sleep');
  await sees('asleep', page.locator('h1'));
  await page.reload();
  await sees('a #1?.html');
  await visit('Console');
  await sees('not awake');
  await visit('Recordings');
  await press('Play recordings/session.webm');
  await page.waitForFunction(() => document.querySelector('video')?.videoWidth > 0);
  await page.keyboard.press('Escape');
  await visit('Checkpoints');
  await page.locator('.tree li').nth(2).waitFor();
  assert.match(await page.locator('.tree li').evaluateAll((rows) => rows.map((row) => row.ariaLevel + row.querySelector('.title').textContent).join()), /^1shop,2chk_\w+,2ses_\w+$/);
  await visit('Sessions');
  await card('shop').locator('img').waitFor();
  assert.equal((await api('GET', 'browsers/shop')).state, 'asleep');

  // With the keyboard alone.
  await page.keyboard.press('/');
  await page.keyboard.type('shop');
  await page.locator('.card').nth(1).waitFor({ state: 'detached' });
  await page.getByRole('button', { name: 'Actions for shop' }).focus();
  for (const key of ['Enter', 'ArrowUp', 'Enter']) await page.keyboard.press(key);
  await sees('Delete shop?');
  for (const key of ['Tab', 'Enter']) await page.keyboard.press(key);
  await sees('No session matches');
  assert.equal((await api('GET', `browsers/${made.id}`)).state, 'ended');

  await visit('Profiles');
  await press('Sign in once and save');
  await page.getByLabel('Profile', { exact: true }).fill('login');
  await page.getByLabel('Page to open').fill(new URL(site).host);
  await submit('Open a browser');
  await (await shows(page, [255, 0, 0])).click();
  await shows(page, [0, 0, 255]);
  await press('Save and finish');
  await sees('free', page.getByRole('row', { name: 'login' }));
  assert.deepEqual((await api('GET', 'profiles/login?format=storageState')).cookies.map(({ name, value }) => [name, value]), [['user', 'in']]);

  await visit('Load');
  await sees('8slots', page.locator('.legend'));
  await visit('Doctor');
  await sees('data folder');
  assert.deepEqual(asked.filter((url) => url.includes(token)), [`${root}/ui?token=${token}`]);
  await leave();
}

export async function withAKey(given) {
  const { root, token, front } = given;
  const { page, asked, api, press, visit, submit, sees, card, leave } = await sitDown(given, { width: 375, height: 700 });
  const signIn = async (credential) => {
    await page.getByLabel('Token or key').fill(credential);
    await page.keyboard.press('Enter');
  };
  await page.goto(`${root}/ui/`);
  await signIn('wrong ключ');
  await sees('does not know that token');
  await signIn(token);
  await card('of-another-project').waitFor();
  await visit('Keys');
  await press('New key');
  await page.getByLabel('Project').fill('team');
  await press('Create');
  const key = await page.locator('.secret code').textContent();
  await submit('Close');
  await press('Sign out');
  await signIn(key);
  await sees('need the server’s token');
  await visit('Sessions');
  await sees('No sessions yet');

  await press('New session');
  await page.getByLabel('Name').fill('ses_mine');
  await press('Create');
  await sees('must not start with ses_', page.getByRole('alert'));
  await page.getByLabel('Name').fill('mine');
  await submit('Create');
  await page.frameLocator('iframe').locator('canvas').waitFor();
  for (const place of ['Checkpoints', 'Profiles', 'Load', 'Connect', 'Sessions']) {
    await visit(place, page.getByRole('navigation', { name: 'Main' }));
    await page.getByRole('heading', { name: place, exact: true }).waitFor();
    await page.locator('.loading').first().waitFor({ state: 'detached' });
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 375, `${place} is wider than a phone`);
  }
  const client = await chromium.connectOverCDP(`${root.replace('http', 'ws')}/?token=${key}`);
  await sees('connection', page.locator('.card'));
  await client.close();

  await fetch(`${front}/stop`);
  await sees('Reconnecting');
  await fetch(`${front}/start`);
  await page.getByText('Reconnecting').waitFor({ state: 'detached' });
  await sees('asleep', card('mine'));
  const mine = await api('POST', 'browsers/mine/wake?project=team');
  await card('mine').getByText(/awake|paused/).waitFor();

  // A thousand real sessions would take minutes to make.
  const many = Array.from({ length: 1000 }, (_, n) => ({ ...mine, id: `ses_${n}`, name: `n${n}`, state: 'asleep', created_at: new Date(n * 1000) }));
  await page.route(/v1\/browsers\?/, (route) => route.fulfill({ json: route.request().url().endsWith('cursor=') ? { browsers: many.slice(0, 600), next: '600' } : { browsers: many.slice(600) } }));
  await page.route(/v1\/browsers\/ses_\d+$/, (route) => route.fulfill({ json: many[route.request().url().split('_').at(-1)] }));
  const thumbnail = page.waitForResponse(/ses_999\/thumbnail/);
  await page.reload();
  await thumbnail;
  await sees('1–48 of 1,000');
  const pictured = new Set(asked.filter((url) => /ses_\d+\/thumbnail/.test(url)));
  assert.ok(pictured.size < 10, `${pictured.size} thumbnails were fetched`);
  await press('Next');
  await card('n951').waitFor();

  await api('DELETE', `keys/${(await api('GET', 'keys')).keys[0].id}`);
  await sees('no longer takes');
  await leave();
}
