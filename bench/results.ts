// Everything that a run found. This is also the shape of the --json file.
import { readFileSync } from 'node:fs';
import { availableParallelism, cpus, release, totalmem } from 'node:os';
import { join } from 'node:path';
import type { Failure, Run } from './run.ts';
import { measureCheckpoints, measureSleepers } from './scenarios/checkpoints.ts';
import { measureDensity } from './scenarios/density.ts';
import type { Overhead } from './scenarios/direct.ts';
import { measureBursts, measureSpaced, warmUp, type Latency } from './scenarios/latency.ts';
import { measureLive } from './scenarios/live.ts';
import { measureIdleServers, measureMemory, type Memory } from './scenarios/memory.ts';
import { measureNamed } from './scenarios/named.ts';
import { measureProfiles } from './scenarios/profiles.ts';
import { measureProxy } from './scenarios/proxy.ts';
import { measureRates, type Rate } from './scenarios/rate.ts';
import type { Named } from './scenarios/samples.ts';
import { measureWire } from './scenarios/wire.ts';
import { browserlessPackage } from './subjects/browserless.ts';
import type { Subject } from './subjects/subject.ts';

export interface Results {
  date: string;
  machine: { cpu: string; cores: number; memoryBytes: number; kernel: string };
  versions: Record<string, string>;
  settings: { minReady: number; refillDelayMs: number; seconds: number };
  subjects: Pick<Subject, 'name' | 'kind' | 'engine' | 'browser' | 'sandbox'>[];
  latency: Latency[];
  rate: Rate[];
  memory: Memory[];
  /** Resident bytes of each idle tabhutch server, before the scenarios and after them. */
  idleServers: { before: Record<string, number>; after: Record<string, number> };
  wire: Overhead[];
  proxy: Overhead[];
  density: Named[];
  named: Named[];
  live: Named[];
  profiles: Named[];
  checkpoints: Named[];
  waits: Run['waits'];
  failures: Failure[];
}

export async function measure(run: Run): Promise<Results> {
  const { only, minReady, refillDelayMs, seconds } = run.options;
  const when = async <T>(name: (typeof only)[number], scenario: (run: Run) => Promise<T[]>) =>
    only.includes(name) ? scenario(run) : [];
  const idleServers = async () => (only.includes('memory') ? measureIdleServers(run) : {});

  // Memory goes first, while stocks that follow demand are still small.
  const before = await idleServers();
  const memory = await when('memory', measureMemory);
  if (only.some((name) => ['first-page', 'burst', 'rate'].includes(name))) await warmUp(run);
  const latency = [...(await when('first-page', measureSpaced)), ...(await when('burst', measureBursts))];
  const wire = await when('wire', measureWire);
  const proxy = await when('proxy', measureProxy);
  const rate = await when('rate', measureRates);
  const density = await when('density', measureDensity);
  const named = await when('named', measureNamed);
  const live = await when('live', measureLive);
  const profiles = await when('profiles', measureProfiles);
  const after = await idleServers();
  const checkpoints = [...(await when('checkpoints', measureCheckpoints)), ...(await when('sleepers', measureSleepers))];

  return {
    date: new Date().toISOString(),
    machine: { cpu: cpus()[0]?.model ?? 'unknown CPU', cores: availableParallelism(), memoryBytes: totalmem(), kernel: release() },
    versions: versions(run),
    settings: { minReady, refillDelayMs, seconds },
    // Addresses are left out, as they may hold tokens.
    subjects: run.subjects.map(({ name, kind, engine, browser, sandbox }) => ({ name, kind, engine, browser, sandbox })),
    latency,
    rate,
    memory,
    idleServers: { before, after },
    wire,
    proxy,
    density,
    named,
    live,
    profiles,
    checkpoints,
    waits: run.waits,
    failures: run.failures,
  };
}

function versions(run: Run): Record<string, string> {
  const of = (dir: string) => (JSON.parse(readFileSync(join(dir, 'package.json'), 'utf8')) as { version: string }).version;
  const modules = join(import.meta.dirname, '../node_modules');
  return {
    Node: process.versions.node,
    Puppeteer: of(join(modules, 'puppeteer-core')),
    Playwright: of(join(modules, 'playwright-core')),
    ...(run.subjects.some(({ kind }) => kind === 'browserless') && { Browserless: of(browserlessPackage) }),
  };
}
