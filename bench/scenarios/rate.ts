// Sessions per second from clients that each start a new session as soon as their last one ends.
import { setTimeout as sleep } from 'node:timers/promises';
import { visit, type ClientName } from '../clients.ts';
import { inspect, machineCpuMs } from '../proc.ts';
import { crowd, inTurn, together, type Run } from '../run.ts';
import type { Subject } from '../subjects/subject.ts';

export interface Rate {
  client: ClientName;
  subject: string;
  sessions: number;
  failed: number;
  perSecond: number;
  /** CPU time per session, of the whole machine less the harness. */
  cpuMs: number;
  /** CPU time per session of the harness: the clients and the site. */
  harnessCpuMs: number;
}

// The window opens once the stock that was ready beforehand is spent.
export const rampMs = 1500;
// A machine's speed drifts by more than the differences between subjects, so they take turns.
export const windowsEach = 3;
// Keeps a subject that refuses at once from being flooded.
const pauseAfterFailureMs = 200;

export async function measureRates(run: Run): Promise<Rate[]> {
  const { clients } = run.options;
  // One way of using Playwright is enough here.
  const chosen = clients.filter((client) => client !== 'playwright-default' || !clients.includes('playwright'));
  const results: Rate[] = [];
  await run.settle();
  for (const client of chosen) {
    const windows: Rate[] = [];
    for (let round = 0; round < windowsEach; round++) {
      for (const subject of inTurn(run.subjects, round)) {
        run.begin(`rate, ${client}`, subject.name);
        windows.push(await measure(run, subject, client));
      }
    }
    for (const { name } of run.subjects) results.push(combine(windows.filter(({ subject }) => subject === name)));
  }
  return results;
}

function combine(windows: Rate[]): Rate {
  const sum = (of: (window: Rate) => number) => windows.reduce((total, window) => total + of(window), 0);
  const sessions = sum((w) => w.sessions);
  return {
    ...windows[0]!,
    sessions,
    failed: sum((w) => w.failed),
    perSecond: sum((w) => w.perSecond) / windows.length,
    cpuMs: sum((w) => w.cpuMs * w.sessions) / sessions,
    harnessCpuMs: sum((w) => w.harnessCpuMs * w.sessions) / sessions,
  };
}

function cpu(run: Run) {
  const { user, system } = process.cpuUsage();
  return { machine: machineCpuMs(), harness: (user + system) / 1000 + (inspect(run.site.pid)?.cpuMs ?? 0) };
}

async function measure(run: Run, subject: Subject, client: ClientName): Promise<Rate> {
  const before = cpu(run);
  const { done: sessions, failed, perSecond } = await closedLoop(run, subject.name, () => visit(run.target(subject, client)));
  // Teardown and refill are part of a session's cost, however late they come.
  await run.settle();
  const after = cpu(run);
  const harness = after.harness - before.harness;
  return {
    client,
    subject: subject.name,
    sessions,
    failed,
    perSecond,
    cpuMs: (after.machine - before.machine - harness) / sessions,
    harnessCpuMs: harness / sessions,
  };
}

/** Has a crowd of clients each repeat the work for one window. */
export async function closedLoop(run: Run, subject: string, work: () => Promise<NonNullable<unknown>>) {
  const opens = performance.now() + rampMs;
  const closes = opens + run.options.seconds * 1000;
  let done = 0;
  let failed = 0;
  let inWindow = 0;
  await together(crowd, async () => {
    for (let start = performance.now(); start < closes; start = performance.now()) {
      if ((await run.attempt(subject, work)) === undefined) {
        failed++;
        await sleep(pauseAfterFailureMs);
        continue;
      }
      // Work counts by the share of it inside the window. Slow subjects finish so few that whole counts would jump.
      const end = performance.now();
      inWindow += Math.max(0, Math.min(end, closes) - Math.max(start, opens)) / (end - start);
      done++;
    }
  });
  return { done, failed, perSecond: inWindow / run.options.seconds };
}
