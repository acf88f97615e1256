// Takes turns between tabhutch and a browser that is reached with nothing in between.
import { launch, type LaunchSpec } from '../chromium.ts';
import { inTurn, type Run } from '../run.ts';

export const direct = 'direct';

export interface Overhead {
  exchange: string;
  subject: string;
  samplesMs: number[];
  failed: number;
}

export interface Tab {
  timers: Record<string, () => Promise<number>>;
  close: () => void;
}

export interface Comparison {
  name: string;
  spec: () => Promise<LaunchSpec>;
  /** How many rounds each exchange gets, and how many samples a subject takes in its turn. */
  plan: Record<string, { rounds: number; batch: number }>;
  /** Connects, and returns a timer for each exchange. */
  open: (url: string) => Promise<Tab>;
}

export const onTheShell = (run: Run) => run.subjects.filter(({ kind, engine }) => kind === 'tabhutch' && engine === 'shell');

export async function compareWithDirect(run: Run, { name, spec, plan, open }: Comparison): Promise<Overhead[]> {
  run.begin(name);
  const browser = await run.attempt(direct, async () => launch(await spec()));
  const tabs: { subject: string; tab: Tab }[] = [];
  for (const { name: subject, url } of [...onTheShell(run), ...(browser ? [{ name: direct, url: browser.url }] : [])]) {
    await run.attempt(subject, async () => tabs.push({ subject, tab: await open(url) }));
  }

  const results: Overhead[] = [];
  for (const [exchange, { rounds, batch }] of Object.entries(plan)) {
    run.begin(`${name}, ${exchange}`);
    const entries = tabs.map(({ subject, tab }) => {
      const result: Overhead = { exchange, subject, samplesMs: [], failed: 0 };
      return { tab, result };
    });
    await run.settle();
    // Round 0 warms up and is not counted.
    for (let round = 0; round <= rounds; round++) {
      for (const { tab, result } of inTurn(entries, round)) {
        // After a failure the connection is in doubt, so that subject sits out the rest.
        for (let i = 0; i < batch && result.failed === 0; i++) {
          const ms = await run.attempt(result.subject, tab.timers[exchange]!);
          if (ms === undefined) result.failed++;
          else if (round > 0) result.samplesMs.push(ms);
        }
      }
    }
    results.push(...entries.map(({ result }) => result));
  }
  for (const { tab } of tabs) tab.close();
  await browser?.destroy();
  return results;
}
