// Give Stagehand 3 a session. With a model, act() also takes words, such as 'add it to the cart'.
import { Stagehand } from '@browserbasehq/stagehand';
import { Tabhutch } from 'tabhutch';

const shop = process.env.SHOP ?? 'http://127.0.0.1:8000';

// Whatever the agent decides, its pages reach no other host.
await using session = await new Tabhutch().browsers.create({ network: { allow_hosts: [new URL(shop).host] } });

// LOCAL is any browser that is not Browserbase's.
const stagehand = new Stagehand({ env: 'LOCAL', localBrowserLaunchOptions: { cdpUrl: session.cdp_url }, verbose: 0 });
await stagehand.init();
try {
  const page = await stagehand.context.newPage(`${shop}/products/Easel`);
  await page.waitForSelector('button');
  // An action as observe() gives it, which needs no model.
  await stagehand.act({ description: 'Add to cart', method: 'click', selector: 'button' }, { page });
  await page.waitForSelector('output');
  console.log(await page.locator('output').innerText());
} finally {
  await stagehand.close();
}
