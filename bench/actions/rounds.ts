// Takes samples from subjects in turn.
import { inTurn, type Run } from '../run.ts';
import type { ActionOptions, Scenario } from './options.ts';

export type Sample = Partial<Record<'ms' | 'bytes' | 'perSecond', number>>;

export interface Series {
  scenario: Scenario;
  measure: string;
  subject: string;
  /** Only those whose outcome was right. */
  samples: Sample[];
}

export interface Entry {
  measure: string;
  subject: string;
  /** Work that comes before the wait for a quiet machine. */
  prepare?: () => Promise<unknown>;
  sample: (round: number) => Promise<Sample>;
}

export async function inRounds(run: Run, options: ActionOptions, scenario: Scenario, entries: Entry[]): Promise<Series[]> {
  const all = entries.filter(({ measure }) => measure.includes(options.match)).map((entry) => ({ ...entry, samples: [] as Sample[] }));
  for (let round = 0; round < options.roundsOf(scenario); round++) {
    for (const [measure, rivals] of Map.groupBy(all, (entry) => entry.measure)) {
      run.begin(`${scenario}, ${measure}`, `round ${round + 1}`);
      for (const { subject, prepare, sample, samples } of inTurn(rivals, round)) {
        await run.attempt(subject, async () => {
          await prepare?.();
          await run.settle();
          samples.push(await sample(round));
        });
      }
    }
  }
  return all.map(({ measure, subject, samples }) => ({ scenario, measure, subject, samples }));
}

export function expectText(output: string, wanted: string): void {
  if (!output.includes(wanted)) throw new Error(`"${wanted}" is not in: ${output.slice(0, 1000)}`);
}
