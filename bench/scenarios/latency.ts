// Time to the first page, for clients that arrive alone and in bursts.
import { open, visit, type ClientName } from '../clients.ts';
import type { PageName } from '../pages.ts';
import { crowd, inTurn, together, type Run } from '../run.ts';

export interface Latency {
  /** How many clients arrived at once. */
  arrivals: number;
  client: ClientName;
  page: PageName;
  subject: string;
  samplesMs: number[];
  failed: number;
}

const warmUpSessions = 6;

/** Runs uncounted sessions, so that no subject pays for compiling the clients' code. */
export async function warmUp(run: Run): Promise<void> {
  run.begin('warm-up');
  const subject = run.subjects.find(({ engine }) => engine === 'shell') ?? run.subjects[0];
  if (!subject) return;
  for (const client of run.options.clients) {
    for (let i = 0; i < warmUpSessions; i++) await run.attempt(subject.name, () => visit(run.target(subject, client)));
  }
}

export async function measureSpaced(run: Run): Promise<Latency[]> {
  const { clients, pages, samples } = run.options;
  const results: Latency[] = [];
  for (const page of pages) {
    // Beside the small page the heavy one is a cross-check, and gets less of the run's time.
    const brief = page === 'heavy' && pages.length > 1;
    for (const client of brief ? clients.slice(0, 1) : clients) {
      results.push(...(await measure(run, { arrivals: 1, client, page }, brief ? Math.ceil(samples / 2) : samples)));
    }
  }
  return results;
}

export async function measureBursts(run: Run): Promise<Latency[]> {
  const results: Latency[] = [];
  for (const client of run.options.clients) {
    results.push(...(await measure(run, { arrivals: crowd, client, page: 'small' }, Math.ceil(run.options.samples / crowd))));
  }
  return results;
}

async function measure(run: Run, shape: Pick<Latency, 'arrivals' | 'client' | 'page'>, rounds: number): Promise<Latency[]> {
  const { arrivals, client, page } = shape;
  const entries = run.subjects.map((subject) => {
    const result: Latency = { ...shape, subject: subject.name, samplesMs: [], failed: 0 };
    return { subject, result };
  });
  for (let round = 0; round < rounds; round++) {
    run.begin(`${arrivals > 1 ? 'burst' : 'first-page'}, ${client}, ${page} page`, `round ${round + 1} of ${rounds}`);
    for (const { subject, result } of inTurn(entries, round)) {
      await run.settle();
      // Nobody leaves until all have their page, or one client's teardown would count against the next.
      const sessions = await together(arrivals, () => run.attempt(subject.name, () => open(run.target(subject, client, page))));
      for (const session of sessions) {
        if (!session) {
          result.failed++;
          continue;
        }
        result.samplesMs.push(session.firstPageMs);
        await run.attempt(subject.name, session.leave);
      }
    }
  }
  return entries.map(({ result }) => result);
}
