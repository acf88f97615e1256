// The results as Markdown.
import { fixed, median, ratio, section } from '../report/format.ts';
import { crowd, type Run } from '../run.ts';
import type { ActionOptions, Scenario } from './options.ts';
import type { Sample, Series } from './rounds.ts';

interface Results extends Pick<Run, 'failures' | 'waits' | 'sandbox'> {
  series: Series[];
  options: ActionOptions;
}

const tables: [Scenario, keyof Sample, title: string, note: string][] = [
  ['start', 'ms', 'Process start to a loaded page', "Milliseconds until a command has ended, or MCP has answered a first navigate. Playwright MCP has no daemon."],
  ['mcp', 'ms', 'Tasks over MCP', 'Milliseconds. Every subject gets the same calls: one a field in form, and one for all fields in form-at-once, which SwiftBrowse lacks.'],
  ['mcp', 'bytes', 'Output of those tasks', 'Bytes of text in the answers. Snapshots that Playwright MCP writes to files do not count.'],
  ['suite', 'ms', 'Test suite', "Milliseconds from the runner's start to its end, with daemons warm."],
  ['jobs', 'perSecond', 'One-shot jobs', `Right answers a second, to ${crowd} clients.`],
  ['features', 'ms', 'Each action', 'Milliseconds, over MCP unless the column says otherwise.'],
  ['cdp', 'ms', 'Playwright over CDP', 'Milliseconds, in a new context of a browser that is already connected.'],
  ['sessions', 'ms', 'Named sessions', 'Milliseconds, over HTTP and by a command.'],
];

function table(all: Series[], [scenario, unit, title, note]: (typeof tables)[number]): string {
  const series = all.filter((one) => one.scenario === scenario);
  const subjects = [...new Set(series.map(({ subject }) => subject))];
  const rows = [...Map.groupBy(series, ({ measure }) => measure)].map(([measure, rivals]) => {
    const figure = (name: string) => median(rivals.find(({ subject }) => subject === name)?.samples.map((sample) => sample[unit] ?? NaN));
    const ours = figure('tabhutch');
    return [measure, ...subjects.map((name) => {
      const value = figure(name);
      const lead = unit === 'perSecond' ? ours / value : value / ours;
      return fixed(value, unit === 'perSecond' ? 1 : 0) + (name !== 'tabhutch' && Number.isFinite(lead) ? ` (${ratio(lead)})` : '');
    })];
  });
  return section(title, note, ['', ...subjects], rows);
}

export function report({ series, failures, waits, sandbox, options }: Results): string {
  const failed = [...Map.groupBy(failures, ({ step, subject }) => `${step}: ${subject}`)];
  return [
    `Medians. In brackets, how many times better tabhutch is. Every subject ran ${options.shared.browsers.shell} with its sandbox ${sandbox ? 'on' : 'off'}.`,
    `Rounds: ${options.only.map((name) => `${name} ${options.roundsOf(name)}`).join(', ')}. The machine was still busy after ${waits.unsettled} of ${waits.total} waits.`,
    ...tables.map((spec) => table(series, spec)),
    section('Failures', 'These are left out of the figures.', ['Where', 'Times', 'The first'],
      failed.map(([where, all]) => [where, all.length, all[0]!.message.replace(/\s+/g, ' ').slice(0, 200)])),
  ].filter(Boolean).join('\n\n');
}
