// Let a person sign in, and then carry on. The program never has the password.
import { Tabhutch } from 'tabhutch';

const shop = process.env.SHOP ?? 'http://127.0.0.1:8000';

await using session = await new Tabhutch().browsers.create();
await session.navigate(`${shop}/account`);

// Whoever has this address controls the session. view_url can only watch.
console.log(`Please sign in at ${session.live_url}`);
await session.waitFor({ type: 'text_visible', text: 'Welcome' }, { timeout_ms: 120_000 });

// New addresses end the person's control.
await session.rotateUrl();
const { data } = await session.getMarkdown();
console.log(data?.markdown);
