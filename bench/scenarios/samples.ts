// Measures that are lists of samples, taken in turn.
import { inTurn, type Run } from '../run.ts';

export interface Named {
  measure: string;
  samplesMs: number[];
}

export type Sampler = [measure: string, sample: () => Promise<number>];

/** Samples each in turn, after one round that is not counted. */
export async function sideBySide(run: Run, samplers: Sampler[], rounds = 2 * run.options.samples): Promise<Named[]> {
  const results = samplers.map(([measure, sample]) => ({ measure, sample, samplesMs: [] as number[] }));
  for (let round = 0; round <= rounds; round++) {
    for (const { sample, samplesMs } of inTurn(results, round)) {
      await run.settle();
      samplesMs.push(await sample());
    }
  }
  return results.map(({ measure, samplesMs }) => ({ measure, samplesMs: samplesMs.slice(1) }));
}
