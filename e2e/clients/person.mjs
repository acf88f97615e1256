import { chromium } from 'playwright-core';

// Opens a live_url, and types into the field that has the focus.
export async function signIn({ browser: executablePath, address, password }) {
  const browser = await chromium.launch({ executablePath });
  const page = await browser.newPage();
  page.setDefaultTimeout(60000);
  await page.goto(address);
  await page.locator('canvas').waitFor();
  await page.getByLabel('Keyboard input').focus();
  await page.keyboard.type(password);
  await page.keyboard.press('Enter');
  await page.getByRole('heading', { name: 'no longer here' }).waitFor();
  await browser.close();
}
