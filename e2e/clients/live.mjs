import assert from 'node:assert/strict';
import { chromium } from 'playwright-core';

// A person's browser, on a session's viewer. `remote` asks the session itself, by actions, and is only for checking.
async function sitDown({ browser: executablePath, address, actions }, options = {}) {
  const browser = await chromium.launch({ executablePath });
  const context = await browser.newContext({ viewport: { width: 1000, height: 760 }, permissions: ['clipboard-read', 'clipboard-write'], ...options });
  const page = await context.newPage();
  page.setDefaultTimeout(60000);
  const problems = [];
  page.on('pageerror', (error) => problems.push(error));
  page.on('console', (message) => /Content.Security|TrustedHTML/i.test(message.text()) && problems.push(message.text()));
  const act = async (step) => (await (await fetch(actions, { method: 'POST', body: JSON.stringify({ steps: [step] }) })).json()).results[0];
  const remote = async (expression) => (await act({ op: 'evaluate', expression })).data?.value;
  const becomes = async (expression, wanted) => {
    for (let tries = 0; tries < 1000 && (await remote(expression)) !== wanted; tries++) await new Promise((resolve) => setTimeout(resolve, 50));
    assert.equal(await remote(expression), wanted);
  };
  // Where a point of the session's picture is on the person's screen.
  const spot = async (x, y) => {
    const [box, width] = [await page.locator('canvas').boundingBox(), await page.locator('canvas').evaluate((canvas) => canvas.width)];
    return [box.x + (x * box.width) / width, box.y + (y * box.width) / width];
  };
  const shows = (x, y, colour) => page.waitForFunction(([x, y, colour]) => {
    const pixel = document.querySelector('canvas').getContext('2d').getImageData(x, y, 1, 1).data;
    return colour.every((value, i) => Math.abs(pixel[i] - value) < 20);
  }, [x, y, colour]);
  const click = async (x, y) => page.mouse.click(...(await spot(x, y)));
  await page.goto(address);
  const leave = async () => {
    assert.deepEqual(problems, []);
    await browser.close();
  };
  return { page, context, remote, becomes, spot, shows, click, leave };
}

const [red, green, blue] = [[255, 0, 0], [0, 128, 0], [0, 0, 255]];

export async function takeOver(given) {
  const { page, remote, becomes, spot, shows, click, leave } = await sitDown(given);
  const size = await remote('innerWidth + "x" + innerHeight');
  await page.getByLabel('Address').fill('file:///etc/passwd');
  await page.keyboard.press('Enter');
  await page.getByRole('alert').getByText('file').waitFor();
  await page.getByLabel('Address').fill(given.page.replace('http://', ''));
  await page.keyboard.press('Enter');
  await shows(500, 20, red);
  await page.getByRole('button', { name: '<img src=x onerror=alert(1)>', exact: true }).waitFor();

  await page.mouse.move(...(await spot(600, 300)), { steps: 20 });
  await page.evaluate(() => {
    for (let i = 0; i < 500; i++) document.querySelector('canvas').dispatchEvent(new MouseEvent('mousemove', { bubbles: true, clientX: 300 + (i % 100), clientY: 300 }));
  });
  await click(50, 20);
  await page.keyboard.type('old');
  await page.keyboard.press('Control+a');
  await page.keyboard.type('Hi! ');
  await page.keyboard.insertText('日本語');
  await page.evaluate(() => navigator.clipboard.writeText(' مرحبا 😀'));
  await page.keyboard.press('Control+v');
  await becomes('field.value', 'Hi! 日本語 مرحبا 😀');
  assert.ok((await remote('moves')) < 400, 'moves are merged');
  await page.keyboard.press('Control+a');
  await page.waitForFunction(() => document.querySelector('textarea').value.startsWith('Hi!'));
  await page.keyboard.press('Control+x');
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), 'Hi! 日本語 مرحبا 😀');
  await becomes('field.value', '');

  await click(50, 60);
  await page.getByRole('option', { name: '<b>Two</b>' }).click();
  await becomes('said.join()', 'two');
  await click(50, 100);
  await page.getByLabel('Answer').fill('me');
  await page.keyboard.press('Enter');
  await page.getByRole('alertdialog').waitFor({ state: 'hidden' });
  await becomes('said.join()', 'two,me');
  await click(50, 140);
  await page.getByRole('dialog', { name: 'file' }).locator('input').setInputFiles({ name: 'é.txt', mimeType: 'text/plain', buffer: Buffer.from('12345') });
  await becomes('said.join()', 'two,me,é.txt 5');

  await click(50, 180);
  await page.getByRole('button', { name: 'Sign in', exact: true }).waitFor();
  await shows(100, 100, blue);
  await click(100, 100);
  await shows(500, 20, green);

  // A select in a frame of another site.
  await click(50, 220);
  await page.getByRole('option', { name: 'Far' }).click();
  await becomes('said.at(-1)', 'Far');

  await page.mouse.move(...(await spot(500, 400)));
  await page.mouse.wheel(0, 300);
  await becomes('scrollY', 300);
  assert.equal(await remote('innerWidth + "x" + innerHeight'), size);

  await page.getByLabel('New tab').click();
  await page.getByRole('button', { name: 'Close New tab' }).click();
  await page.getByRole('button', { name: 'Close New tab' }).waitFor({ state: 'detached' });
  await page.getByLabel('Reload').click();
  await becomes('said.length', 0);
  await page.getByLabel('Address').fill(`${given.page}?next`);
  await page.keyboard.press('Enter');
  await becomes('location.search + document.readyState', '?nextcomplete');
  await page.getByLabel('Back').click();
  await becomes('location.search', '');
  await leave();
}

export async function onAPhone(given) {
  const { page, context, becomes, spot, shows, leave } = await sitDown(given, { viewport: { width: 375, height: 700 }, hasTouch: true, isMobile: true });
  await shows(500, 20, red);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 375);
  await page.touchscreen.tap(...(await spot(50, 20)));
  await becomes('document.activeElement.id', 'field');
  await page.getByRole('button', { name: 'Keyboard' }).tap();
  await page.keyboard.insertText('né');
  await becomes('field.value', 'né');
  const fingers = await context.newCDPSession(page);
  for (const [type, height] of [['touchStart', 600], ['touchMove', 500], ['touchMove', 300], ['touchEnd']]) {
    const [x, y] = await spot(500, height ?? 0);
    await fingers.send('Input.dispatchTouchEvent', { type, touchPoints: height ? [{ x, y }] : [] });
  }
  await becomes('scrollY > 100', true);
  await leave();
}

export async function wholeScreen(given) {
  const { page, remote, becomes, shows, click, leave } = await sitDown(given);
  const top = await remote('outerHeight - innerHeight');
  assert.ok(top > 50, "the browser's own toolbar is on the screen");
  await shows(500, top + 20, red);
  await click(50, top + 20);
  await page.keyboard.type('old');
  await page.keyboard.press('Control+a');
  await page.keyboard.type('Hi!');
  await becomes('field.value', 'Hi!');
  await page.keyboard.insertText('日本語');
  await becomes('field.value', 'Hi!日本語');
  await page.mouse.wheel(0, 300);
  await becomes('scrollY > 0', true);
  // The browser's own address bar. The page is offered the shortcut first, and nothing tells when it has passed it on.
  const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  for (let ms = 250; ms <= 8000 && (await remote('location.hash')) !== '#typed'; ms *= 2) {
    await page.keyboard.press('Control+l');
    await pause(ms);
    await page.keyboard.type(`${given.page}#typed\n`);
    await pause(2 * ms);
  }
  await becomes('location.hash', '#typed');
  await leave();
}

export async function embedded({ host, ...given }) {
  const { page, leave } = await sitDown({ ...given, address: host });
  const viewer = page.frameLocator('iframe');
  await viewer.locator('canvas').waitFor();
  await viewer.getByText('Paused').waitFor();
  assert.equal(await viewer.getByLabel('Reload').isVisible(), false);
  await fetch(given.rotate, { method: 'POST' });
  await viewer.getByText('no longer here').waitFor();
  await leave();
}
