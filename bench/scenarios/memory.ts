// Private memory per session.
import { setTimeout as sleep } from 'node:timers/promises';
import { launch, type Engine } from '../chromium.ts';
import { open } from '../clients.ts';
import { privateBytes, residentBytes, sharedBytes, tree } from '../proc.ts';
import { crowd, together, type Run } from '../run.ts';
import { plainSpec } from '../subjects/plain.ts';
import { pressure, type Subject } from '../subjects/subject.ts';

export interface Memory {
  subject: string;
  /** Per session. */
  privateBytes: number;
  /** Growth of tmpfs and shared memory, per session. */
  sharedBytes: number;
  totalBytes: number;
  warmIdle: number;
  warmHeld: number;
}

export const holdMs = 6000;

export async function measureMemory(run: Run): Promise<Memory[]> {
  const results: Memory[] = [];
  for (const engine of ['shell', 'full'] as const) {
    // Four are too few to spread a shared browser over. The density scenario has those.
    const subjects = run.subjects.filter((subject) => subject.engine === engine && subject.pid && subject.name !== 'tabhutch-context');
    if (subjects.length === 0) continue;
    run.begin('memory', `a bystander (${engine})`);
    const stopBystander = await run.attempt(`a bystander (${engine})`, () => startBystander(run, engine));
    for (const subject of subjects) {
      run.begin('memory', subject.name);
      const result = await run.attempt(subject.name, () => measure(run, subject));
      if (result) results.push(result);
    }
    await stopBystander?.();
  }
  return results;
}

/**
 * Keeps a page open in an unrelated browser. Pages of Chromium's executable count as private while
 * only one process maps them, which would swell a pool's idle figure and so shrink its sessions.
 */
async function startBystander(run: Run, engine: Engine): Promise<() => Promise<void>> {
  const browser = await launch(await plainSpec(run, engine));
  const session = await open(run.target(browser, 'puppeteer'));
  return () => session.leave().finally(browser.destroy);
}

async function read(subject: Subject) {
  const warm = (await pressure(subject))?.warm ?? 0;
  const [server = 0, ...browsers] = tree(subject.pid!).map(({ pid }) => privateBytes(pid));
  return { warm, server, browsers: browsers.reduce((sum, bytes) => sum + bytes, 0), shared: sharedBytes() };
}

async function measure(run: Run, subject: Subject): Promise<Memory> {
  await run.settle();
  const idle = await read(subject);
  const sessions = await together(crowd, () => run.attempt(subject.name, () => open(run.target(subject, 'puppeteer'))));
  try {
    if (sessions.includes(undefined)) throw new Error(`could not hold ${crowd} sessions at once`);
    await sleep(holdMs);
    const held = await read(subject);
    // A stock sized by demand may have grown or shrunk. Those browsers are not the sessions' memory.
    const stock = idle.warm > 0 ? (idle.browsers / idle.warm) * held.warm : idle.browsers;
    const own = (held.browsers - stock + held.server - idle.server) / crowd;
    const shared = (held.shared - idle.shared) / crowd;
    return {
      subject: subject.name,
      privateBytes: own,
      sharedBytes: shared,
      totalBytes: own + shared,
      warmIdle: idle.warm,
      warmHeld: held.warm,
    };
  } finally {
    for (const session of sessions) if (session) await run.attempt(subject.name, session.leave);
  }
}

/** The resident size of each idle tabhutch server process, without its browsers. */
export async function measureIdleServers(run: Run): Promise<Record<string, number>> {
  await run.settle();
  // The server gives memory back two seconds after its last session.
  await sleep(3000);
  const ours = run.subjects.filter(({ kind }) => kind === 'tabhutch');
  return Object.fromEntries(ours.map(({ name, pid }) => [name, residentBytes(pid!) || NaN]));
}
