// The measurements as Markdown.
import { clientCalls } from '../clients.ts';
import type { Results } from '../results.ts';
import { crowd } from '../run.ts';
import type { Latency } from '../scenarios/latency.ts';
import { holdMs } from '../scenarios/memory.ts';
import type { Named } from '../scenarios/samples.ts';
import { rampMs, windowsEach } from '../scenarios/rate.ts';
import { direct, type Overhead } from '../scenarios/direct.ts';
import { quietMs } from '../wait.ts';
import { fixed, median, megabytes, quantile, ratio, section } from './format.ts';
import { targets } from './targets.ts';

export function report(results: Results): string {
  // Ratios are to the first subject, which is tabhutch whenever that ran.
  const base = results.subjects[0]?.name ?? '';
  return [
    header(results),
    subjects(results),
    latency('First page, spaced arrivals', results.latency.filter(({ arrivals }) => arrivals === 1), base),
    latency(`First page, bursts of ${crowd}`, results.latency.filter(({ arrivals }) => arrivals > 1), base),
    rate(results, base),
    memory(results, base),
    idleServers(results),
    overhead('The wire', `A bare WebSocket client on a page's CDP session. "${direct}" is the headless shell's own WebSocket, with no relay.`, results.wire),
    overhead('The proxy', `"${direct}" is the same browser with the same flags, no jail and no proxy. A download counts once it is at the client's path.`, results.proxy),
    samples('Density', 'With Puppeteer. CPU is from quiet to quiet, less the harness. Memory is the growth over idle, with any shared browser and stock that it takes.', results.density),
    samples('Named sessions', 'With a bare WebSocket client.', results.named),
    samples('Live view', 'CPU is that of the server and its browsers.', results.live),
    samples('Profiles', 'Each profile is read-only when it is started from. A first page is with Puppeteer unless it says otherwise.', results.profiles),
    samples('Checkpoints', 'At memory fidelity, up to a first evaluate. A branch includes the dump of its source. The reload is in a plain Chromium.', results.checkpoints),
    targets(results),
    failures(results),
  ].filter(Boolean).join('\n\n');
}

function header({ date, machine, versions, settings, waits, failures }: Results): string {
  const lines = [
    `${date.slice(0, 10)}; ${machine.cpu}, ${machine.cores} cores, ${fixed(machine.memoryBytes / 2 ** 30, 0)} GiB, Linux ${machine.kernel}`,
    Object.entries(versions).map((entry) => entry.join(' ')).join(', '),
    `Browsers kept ready by tabhutch and the plain pools: ${settings.minReady}`,
    `The plain pools replace a taken browser ${settings.refillDelayMs ? `after ${settings.refillDelayMs} ms` : 'at once, while its client loads a page'}`,
    `Waits for full pools and ${quietMs} ms of quiet that gave up: ${waits.unsettled} of ${waits.total}` +
      (waits.unsettled > waits.total / 10 ? '. **The machine was busy: do not trust these figures.**' : ''),
    `Failures: ${failures.length}`,
  ];
  return `# Benchmark\n\n${lines.map((line) => `- ${line}`).join('\n')}`;
}

function subjects({ subjects }: Results): string {
  const differ = subjects.some(({ sandbox }) => sandbox === 'on') && subjects.some(({ sandbox }) => sandbox === 'off');
  return section(
    'Subjects',
    `The sandbox is read from the seccomp state of live renderers.${differ ? ' **It differs between subjects.**' : ''}`,
    ['Subject', 'Browser', 'Version', 'Sandbox'],
    subjects.map((s) => [s.name, s.engine === 'shell' ? 'headless shell' : 'full Chromium', s.browser, s.sandbox]),
  );
}

function latency(title: string, rows: Latency[], base: string): string {
  return section(
    title,
    'From connecting until the title of a new, loaded page comes back, for each client.',
    ['Client', 'Page', 'Subject', 'Median ms', 'p90 ms', `Median / ${base}`, 'Samples', 'Failed'],
    rows.map(({ client, page, subject, samplesMs, failed }) => {
      const ours = rows.find((row) => row.subject === base && row.client === client && row.page === page);
      return [
        clientCalls[client], page, subject, fixed(median(samplesMs), 1), fixed(quantile(samplesMs, 0.9), 1),
        ratio(median(samplesMs) / median(ours?.samplesMs)), samplesMs.length, failed,
      ];
    }),
  );
}

function rate({ rate, settings }: Results, base: string): string {
  return section(
    `Sessions per second from ${crowd} clients`,
    `Counted in ${windowsEach} windows of ${settings.seconds} s, each after ${rampMs / 1000} s of load. CPU is the whole machine's from quiet to quiet, ` +
      'less that of the harness (the clients and the site), which is shown beside it.',
    ['Client', 'Subject', 'Sessions/s', `Rate / ${base}`, 'CPU-ms each', `CPU / ${base}`, 'Harness CPU-ms each', 'Sessions', 'Failed'],
    rate.map((row) => {
      const ours = rate.find(({ subject, client }) => subject === base && client === row.client);
      return [
        clientCalls[row.client], row.subject, fixed(row.perSecond, 2), ratio(row.perSecond / (ours?.perSecond ?? NaN)),
        fixed(row.cpuMs, 0), ratio(row.cpuMs / (ours?.cpuMs ?? NaN)), fixed(row.harnessCpuMs, 0), row.sessions, row.failed,
      ];
    }),
  );
}

function memory({ memory }: Results, base: string): string {
  const ours = memory.find(({ subject }) => subject === base);
  return section(
    'Memory per session',
    `${crowd} sessions hold the small page for ${holdMs / 1000} s; figures are growth over idle, divided by ${crowd}. ` +
      "Private is Private_Clean + Private_Dirty over the subject's process tree, less any change in its warm browsers. " +
      "Shared is the machine's Shmem: shared memory and tmpfs files, such as profiles kept there. " +
      'A shared page that only one process maps is in both. Profiles on disk are in neither. A peer needs `--peer-pid`.',
    ['Subject', 'Private MB', 'Shared MB', 'Total MB', `Total / ${base}`, 'Warm idle', 'Warm held'],
    memory.map((row) => [
      row.subject, megabytes(row.privateBytes), megabytes(row.sharedBytes), megabytes(row.totalBytes),
      ratio(row.totalBytes / (ours?.totalBytes ?? NaN)), row.warmIdle, row.warmHeld,
    ]),
  );
}

function idleServers({ idleServers: { before, after } }: Results): string {
  return section(
    'The idle server',
    'Resident size of the server process alone, after 3 s without a session.',
    ['Subject', 'MB before the scenarios', 'MB after them'],
    Object.keys(before).map((name) => [name, megabytes(before[name]), megabytes(after[name])]),
  );
}

function overhead(title: string, note: string, rows: Overhead[]): string {
  return section(
    title,
    note,
    ['Exchange', 'Subject', 'Median ms', 'p90 ms', `Median / ${direct}`, 'Samples', 'Failed'],
    rows.map(({ exchange, subject, samplesMs, failed }) => {
      const digits = exchange === 'round trip' ? 3 : 0;
      const baseline = rows.find((row) => row.subject === direct && row.exchange === exchange);
      return [
        exchange, subject, fixed(median(samplesMs), digits), fixed(quantile(samplesMs, 0.9), digits),
        ratio(median(samplesMs) / median(baseline?.samplesMs)), samplesMs.length, failed,
      ];
    }),
  );
}

function samples(title: string, note: string, measures: Named[]): string {
  const rows = measures.map(({ measure, samplesMs }) => [measure, fixed(median(samplesMs), 2), fixed(quantile(samplesMs, 0.9), 2), samplesMs.length]);
  return section(title, note, ['Measure', 'Median ms', 'p90 ms', 'Samples'], rows);
}

function failures({ failures }: Results): string {
  const rows = failures.map(({ step, subject, message }) => [step, subject, message.replace(/\s+/g, ' ').slice(0, 160)]);
  const alike = Map.groupBy(rows, (row) => row.join('\n'));
  return section('Failures', '', ['Step', 'Subject', 'Error', 'Count'], [...alike.values()].map((same) => [...same[0]!, same.length]));
}
