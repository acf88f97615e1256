// Keep a login in a profile. Only the first run needs SHOP_PASSWORD.
import { Tabhutch } from 'tabhutch';

const shop = process.env.SHOP ?? 'http://127.0.0.1:8000';

// The profile is made on first use, and saved when the session ends. With profile_read_only, many sessions can use it at once.
await using session = await new Tabhutch().browsers.create({ profile: 'shop' });
const browser = await session.connect();
const page = await browser.newPage();
await page.goto(`${shop}/account`);

if (await page.getByLabel('Password').isVisible()) {
  if (!process.env.SHOP_PASSWORD) throw new Error('not signed in yet: set SHOP_PASSWORD');
  console.log('Signing in');
  await page.getByLabel('Password').fill(process.env.SHOP_PASSWORD);
  await page.getByRole('button', { name: 'Sign in' }).click();
}
console.log(await page.getByRole('heading', { name: 'Welcome' }).innerText());
