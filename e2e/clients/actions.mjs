import assert from 'node:assert/strict';
import { chromium } from 'playwright-core';

export async function beside({ cdp, page: address, actions }) {
  const act = async (...steps) => {
    const done = await (await fetch(actions, { method: 'POST', body: JSON.stringify({ steps }) })).json();
    assert.ok(done.ok, JSON.stringify(done));
  };
  const context = (await chromium.connectOverCDP(cdp)).contexts()[0];
  await context.addInitScript('self.prepared = "yes"');
  const page = await context.newPage();
  await page.goto(address);
  await act({ op: 'fill', target: 'Note', value: 'by an action' });
  assert.equal(await page.getByLabel('Note').inputValue(), 'by an action');

  const [popup] = await Promise.all([page.waitForEvent('popup'), act({ op: 'click', target: 'Pop' })]);
  await popup.waitForLoadState();
  assert.equal(await popup.title(), 'yes de-DE');
  await popup.close();

  // Between actions, a dialog is the client's.
  page.once('dialog', (dialog) => dialog.accept());
  await page.getByText('Ask').click();
  await act({ op: 'wait_for', condition: { type: 'title_equals', value: 'true' } });
}
