// Bounded waits.
import { setTimeout as sleep } from 'node:timers/promises';
import { machineCpuMs } from './proc.ts';

/** Polls until the condition holds, and returns false if the limit passes first. */
export async function until(limitMs: number, condition: () => boolean | Promise<boolean>): Promise<boolean> {
  const deadline = performance.now() + limitMs;
  while (!(await condition())) {
    if (performance.now() >= deadline) return false;
    await sleep(50);
  }
  return true;
}

/** Rejects if the work takes too long. The work itself is not cancelled. */
export async function within<T>(limitMs: number, work: Promise<T>): Promise<T> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<never>((_, reject) => {
    timer = setTimeout(() => reject(new Error(`no answer in ${limitMs} ms`)), limitMs);
  });
  try {
    return await Promise.race([work, late]);
  } finally {
    clearTimeout(timer);
  }
}

export const quietMs = 400;
// Idle browsers and this polling use a little CPU, and /proc/stat is coarse.
const quietShareOfOneCore = 0.15;

/** Waits for a stretch in which the machine is nearly idle, and returns false if none comes. */
export function untilQuiet(limitMs: number): Promise<boolean> {
  const readings: { at: number; cpuMs: number }[] = [];
  return until(limitMs, () => {
    const now = { at: performance.now(), cpuMs: machineCpuMs() };
    const then = readings.findLast(({ at }) => now.at - at >= quietMs);
    readings.push(now);
    return then !== undefined && now.cpuMs - then.cpuMs <= (now.at - then.at) * quietShareOfOneCore;
  });
}
