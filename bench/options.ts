// The command line.
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { clientNames } from './clients.ts';
import { pageNames } from './pages.ts';

const scenarioNames = ['first-page', 'burst', 'rate', 'memory', 'wire', 'proxy', 'density', 'named', 'live', 'profiles', 'checkpoints', 'sleepers'] as const;
const subjectNames = [
  'tabhutch', 'tabhutch-context', 'tabhutch-full', 'pool-shell', 'pool-full', 'browserless-shell', 'browserless-full',
] as const;

export const usage = `Usage: node bench/main.ts [options]

What to measure (comma-separated lists; the default is all but sleepers, which takes 10 GB of disk)
  --only LIST           ${scenarioNames.join(', ')}
  --subjects LIST       ${subjectNames.join(', ')}
  --clients LIST        ${clientNames.join(', ')}
  --pages LIST          ${pageNames.join(', ')}; first-page only

Further subjects (repeatable; measured whatever --subjects says)
  --variant 'NAME:ENV=VAL[;ENV=VAL]'  tabhutch with other variables; BIN=PATH picks another build
  --peer NAME=ws://127.0.0.1:PORT     a server that is already running
  --peer-pid NAME=PID                 its process, for memory and the sandbox check

How much
  --samples N           spaced arrivals per subject and client; a quarter as many bursts (6)
  --seconds N           length of each sessions-per-second window (4)
  --quiet-limit MS      longest wait for a quiet machine before a sample (5000)

Set-up
  --bin PATH            tabhutch (bin/tabhutch)
  --shell PATH          the headless shell (/usr/lib/chromium/chromium-headless-shell)
  --full PATH           full Chromium (/usr/lib/chromium/chromium)
  --min-ready N         browsers kept ready by tabhutch and the plain pools (1)
  --refill-delay MS     how long the plain pools wait to replace a taken browser (0)
  --no-sandbox          turn Chromium's sandbox off for every subject started here
  --json FILE           also write every sample as JSON

TABHUTCH_* variables pass through to tabhutch. Tables go to stdout and progress to stderr.
Exit codes: 0 measured, 1 a subject or a sample failed, 2 wrong usage.`;

export interface Variant {
  name: string;
  bin: string;
  env: Record<string, string>;
}

export interface Peer {
  name: string;
  url: string;
  pid?: number;
}

export type Options = ReturnType<typeof parseOptions>;

export function parseOptions(args: string[]) {
  const { values } = parseArgs({
    args,
    options: {
      only: { type: 'string' },
      subjects: { type: 'string' },
      clients: { type: 'string' },
      pages: { type: 'string' },
      variant: { type: 'string', multiple: true, default: [] },
      peer: { type: 'string', multiple: true, default: [] },
      'peer-pid': { type: 'string', multiple: true, default: [] },
      samples: { type: 'string', default: '6' },
      seconds: { type: 'string', default: '4' },
      'quiet-limit': { type: 'string', default: '5000' },
      bin: { type: 'string', default: resolve(import.meta.dirname, '../bin/tabhutch') },
      shell: { type: 'string', default: '/usr/lib/chromium/chromium-headless-shell' },
      full: { type: 'string', default: '/usr/lib/chromium/chromium' },
      'min-ready': { type: 'string', default: process.env.TABHUTCH_POOL_MIN_READY ?? '1' },
      'refill-delay': { type: 'string', default: '0' },
      'no-sandbox': { type: 'boolean', default: false },
      json: { type: 'string' },
      help: { type: 'boolean', short: 'h', default: false },
    },
  });
  const bin = resolve(values.bin);
  const variants = values.variant.map((text) => parseVariant(text, bin));
  const peers = parsePeers(values.peer, values['peer-pid']);
  const added = [...variants, ...peers].map(({ name }) => name);
  const repeated = [...subjectNames, ...added].find((name, i, all) => all.indexOf(name) !== i);
  if (repeated) throw new Error(`two subjects are named ${repeated}`);
  return {
    only: choose('only', values.only ?? scenarioNames.filter((name) => name !== 'sleepers').join(), scenarioNames),
    subjects: choose('subjects', values.subjects, subjectNames, added),
    clients: choose('clients', values.clients, clientNames),
    pages: choose('pages', values.pages, pageNames),
    variants,
    peers,
    samples: whole('samples', values.samples, 1),
    seconds: whole('seconds', values.seconds, 1),
    quietLimitMs: whole('quiet-limit', values['quiet-limit'], 0),
    bin,
    browsers: { shell: resolve(values.shell), full: resolve(values.full) },
    minReady: whole('min-ready', values['min-ready'], 0),
    refillDelayMs: whole('refill-delay', values['refill-delay'], 0),
    noSandbox: values['no-sandbox'],
    json: values.json,
    help: values.help,
  };
}

export function choose<T extends string>(flag: string, list: string | undefined, known: readonly T[], also: string[] = []): T[] {
  if (list === undefined) return [...known];
  const chosen = list.split(',');
  const allowed = [...known, ...also];
  const unknown = chosen.find((name) => !allowed.includes(name));
  if (unknown !== undefined) throw new Error(`--${flag}: "${unknown}" is not one of ${allowed.join(', ')}`);
  return known.filter((name) => chosen.includes(name));
}

export function whole(flag: string, text: string, least: number): number {
  if (!/^\d+$/.test(text) || Number(text) < least) {
    throw new Error(`--${flag}: "${text}" is not a whole number of at least ${least}`);
  }
  return Number(text);
}

function split(flag: string, text: string, separator: string): [string, string] {
  const at = text.indexOf(separator);
  if (at < 1) throw new Error(`--${flag}: "${text}" needs a name, then "${separator}"`);
  return [text.slice(0, at), text.slice(at + 1)];
}

function parseVariant(text: string, bin: string): Variant {
  const [name, settings] = split('variant', text, ':');
  const pairs = settings.split(';').filter(Boolean).map((pair) => split('variant', pair, '='));
  const { BIN, ...env } = Object.fromEntries(pairs);
  return { name, bin: resolve(BIN ?? bin), env };
}

function parsePeers(addresses: string[], pids: string[]): Peer[] {
  const peers = addresses.map((text): Peer => {
    const [name, url] = split('peer', text, '=');
    const parsed = URL.parse(url);
    // A peer elsewhere could not reach the test site, and its CPU would go uncounted.
    if (parsed?.protocol !== 'ws:' || !/^(127(\.\d+){3}|localhost|\[::1\])$/.test(parsed.hostname)) {
      throw new Error(`--peer: ${name} needs a ws:// address on loopback`);
    }
    return { name, url };
  });
  for (const text of pids) {
    const [name, pid] = split('peer-pid', text, '=');
    const peer = peers.find((p) => p.name === name);
    if (!peer) throw new Error(`--peer-pid: no --peer is named ${name}`);
    peer.pid = whole('peer-pid', pid, 1);
  }
  return peers;
}
