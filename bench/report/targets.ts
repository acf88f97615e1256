// The project's speed targets, and whether this run met them.
import { clientCalls } from '../clients.ts';
import type { Results } from '../results.ts';
import { direct, type Overhead } from '../scenarios/direct.ts';
import { fixed, median, section } from './format.ts';

const ours = 'tabhutch';

interface Target {
  must: number;
  goal?: number;
  bound: 'at least' | 'at most';
  unit: string;
}

interface Check {
  measure: string;
  against: string;
  value: number;
  target: Target;
  /** Failed samples on either side, which leave the figure in doubt. */
  failed: number;
}

const faster = (must: number, goal: number): Target => ({ must, goal, bound: 'at least', unit: 'x' });
const smaller = (must: number, goal: number): Target => ({ must, goal, bound: 'at most', unit: 'x' });

type Rival = Results['subjects'][number];

// A peer given by address is held to the targets for a warm pool of the browser that it runs.
function firstPageTarget({ kind, engine }: Rival): Target | undefined {
  if (kind === 'browserless') return engine === 'full' ? faster(10, 15) : undefined;
  return engine === 'full' ? faster(3, 4) : faster(1.5, 2);
}
const rateTarget = ({ engine }: Rival) => (engine === 'full' ? faster(3, 4) : faster(1, 1.5));
const memoryTarget = ({ engine }: Rival) => (engine === 'full' ? smaller(1 / 2, 1 / 3) : undefined);
const wireTarget = smaller(1.3, 1);
const proxyTarget: Target = { must: 1.15, bound: 'at most', unit: 'x' };
const idleTarget: Target = { must: 30, bound: 'at most', unit: ' MB' };

function checks({ subjects, latency, rate, memory, wire, proxy, idleServers }: Results): Check[] {
  /** Pairs each of tabhutch's rows with every other subject's row of the same measure. */
  function compare<Row extends { subject: string; failed?: number }>(
    rows: Row[],
    measureOf: (row: Row) => string,
    targetOf: (subject: string) => Target | undefined,
    valueOf: (mine: Row, theirs: Row) => number,
  ): Check[] {
    return rows.filter(({ subject }) => subject === ours).flatMap((mine) =>
      rows.flatMap((theirs) => {
        const measure = measureOf(mine);
        const target = targetOf(theirs.subject);
        if (!target || measureOf(theirs) !== measure) return [];
        const failed = (mine.failed ?? 0) + (theirs.failed ?? 0);
        return { measure, against: theirs.subject, value: valueOf(mine, theirs), target, failed };
      }),
    );
  }
  const ofRival = (targetOf: (rival: Rival) => Target | undefined) => (subject: string) => {
    const rival = subjects.find(({ name, kind }) => name === subject && kind !== 'tabhutch');
    return rival && targetOf(rival);
  };
  const overhead = (label: string, rows: Overhead[], target: Target) =>
    compare(
      rows,
      ({ exchange }) => `${label} ${exchange}`,
      (subject) => (subject === direct ? target : undefined),
      (mine, theirs) => median(mine.samplesMs) / median(theirs.samplesMs),
    );

  return [
    ...compare(
      latency.filter(({ page }) => page === 'small'),
      ({ arrivals, client }) => `First page, ${arrivals > 1 ? 'burst' : 'spaced'}, ${clientCalls[client]}`,
      ofRival(firstPageTarget),
      (mine, theirs) => median(theirs.samplesMs) / median(mine.samplesMs),
    ),
    ...compare(rate, ({ client }) => `Sessions/s, ${clientCalls[client]}`, ofRival(rateTarget), (mine, theirs) => mine.perSecond / theirs.perSecond),
    ...compare(memory, () => 'Memory per session', ofRival(memoryTarget), (mine, theirs) => mine.totalBytes / theirs.totalBytes),
    ...overhead('CDP', wire, wireTarget),
    ...overhead('Proxy,', proxy, proxyTarget),
    ...Object.entries(idleServers).flatMap(([when, servers]) => {
      const bytes = servers[ours];
      if (bytes === undefined) return [];
      return { measure: `Idle server, ${when} the scenarios`, against: '', value: bytes / 1e6, target: idleTarget, failed: 0 };
    }),
  ];
}

function verdict({ value, target: { bound, unit }, failed }: Check, limit: number | undefined): string {
  if (limit === undefined) return '';
  const stated = `${bound} ${Number(limit.toFixed(2))}${unit}`;
  if (failed > 0 || !Number.isFinite(value)) return `${stated}: **samples failed**`;
  return `${stated}: ${(bound === 'at least' ? value >= limit : value <= limit) ? 'met' : '**missed**'}`;
}

export function targets(results: Results): string {
  return section(
    'Targets',
    'For first pages (the small page) and sessions per second, how many times faster tabhutch is. ' +
      "For memory, the wire and the proxy, its figure over the other's.",
    ['Measure', 'Against', 'Result', 'Must reach', 'Goal'],
    checks(results).map((check) => [
      check.measure, check.against, fixed(check.value, 2, check.target.unit),
      verdict(check, check.target.must), verdict(check, check.target.goal),
    ]),
  );
}
