// What a session costs while many are open at once.
import { setTimeout as sleep } from 'node:timers/promises';
import { open, type Session } from '../clients.ts';
import { inspect, machineCpuMs, privateBytes, sharedBytes, tree } from '../proc.ts';
import { crowd, together, type Run } from '../run.ts';
import type { Subject } from '../subjects/subject.ts';
import { holdMs } from './memory.ts';
import type { Named } from './samples.ts';

const memory = ({ pid }: Subject) => tree(pid!).reduce((sum, each) => sum + privateBytes(each.pid), sharedBytes());

function cpuMs(run: Run): number {
  const { user, system } = process.cpuUsage();
  return machineCpuMs() - (user + system) / 1000 - (inspect(run.site.pid)?.cpuMs ?? 0);
}

async function measure(run: Run, subject: Subject, count: number): Promise<Named[]> {
  // A shared browser that is no longer needed takes a few seconds to go.
  await sleep(holdMs);
  await run.settle();
  const [idle, before] = [memory(subject), cpuMs(run)];
  const sessions: Session[] = [];
  let held: number;
  try {
    await together(crowd, async () => {
      for (let i = 0; i < count / crowd; i++) sessions.push(await open(run.target(subject, 'puppeteer')));
    });
    await sleep(holdMs);
    held = memory(subject);
  } finally {
    await Promise.all(sessions.map(({ leave }) => leave()));
  }
  await run.settle();
  const of = `${subject.name}, ${count} at once`;
  return [
    { measure: `${of}: first page`, samplesMs: sessions.map(({ firstPageMs }) => firstPageMs) },
    { measure: `${of}: CPU for each`, samplesMs: [(cpuMs(run) - before) / count] },
    { measure: `${of}: MB for each`, samplesMs: [(held - idle) / count / 1e6] },
  ];
}

export async function measureDensity(run: Run): Promise<Named[]> {
  const results: Named[] = [];
  for (const [name, count] of [['pool-shell', 20], ['tabhutch-context', 20], ['tabhutch-context', 200]] as const) {
    const subject = run.subjects.find((each) => each.name === name);
    run.begin('density', `${name}, ${count}`);
    results.push(...((subject && (await run.attempt(name, () => measure(run, subject, count)))) ?? []));
  }
  return results;
}
