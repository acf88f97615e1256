// What the scenarios share: the subjects, the site, and the record of what went wrong.
import { stripVTControlCharacters } from 'node:util';
import type { ClientName, Visit } from './clients.ts';
import type { Options } from './options.ts';
import type { PageName } from './pages.ts';
import { isStocked, type Subject } from './subjects/subject.ts';
import { until, untilQuiet } from './wait.ts';
import type { Workspace } from './workspace.ts';

/** How many clients act at once in a burst, in the closed loop, and while memory is read. */
export const crowd = 4;

export interface Failure {
  step: string;
  subject: string;
  message: string;
}

export class Run {
  readonly options: Options;
  readonly workspace: Workspace;
  readonly site: { url: string; pid: number };
  readonly subjects: Subject[] = [];
  readonly failures: Failure[] = [];
  readonly waits = { total: 0, unsettled: 0 };
  /** Whether the browsers that the harness starts use Chromium's sandbox. */
  sandbox: boolean;
  #step = '';

  constructor(options: Options, workspace: Workspace, site: Run['site']) {
    this.options = options;
    this.workspace = workspace;
    this.site = site;
    this.sandbox = !options.noSandbox;
  }

  /** Names the work that follows, for the progress log and for any failure in it. */
  begin(step: string, detail = ''): void {
    this.#step = step;
    this.log(detail ? `${step}: ${detail}` : step);
  }

  log(text: string): void {
    if (!this.workspace.closing) console.error(`[${process.uptime().toFixed(0).padStart(3)} s] ${text}`);
  }

  /** Does the work, or records why it failed and returns undefined. */
  async attempt<T>(subject: string, work: () => Promise<T>): Promise<T | undefined> {
    // Once an interrupt has begun the clean-up, nothing new may start; the process is about to exit.
    if (this.workspace.closing) await new Promise(() => {});
    try {
      return await work();
    } catch (error) {
      // Puppeteer rejects with a WebSocket event, which has a message but is no Error.
      const message = stripVTControlCharacters((error as Partial<Error> | undefined)?.message ?? String(error));
      this.failures.push({ step: this.#step, subject, message });
      this.log(`${subject} failed: ${message}`);
      return undefined;
    }
  }

  /** Waits until every pool has refilled and the machine is quiet. Giving up is counted. */
  async settle(): Promise<void> {
    const { quietLimitMs } = this.options;
    const deadline = performance.now() + quietLimitMs;
    const refilled = await until(quietLimitMs, async () => (await Promise.all(this.subjects.map(isStocked))).every(Boolean));
    const quiet = await untilQuiet(deadline - performance.now());
    this.waits.total++;
    if (!refilled || !quiet) this.waits.unsettled++;
  }

  target({ url }: { url: string }, client: ClientName, page: PageName = 'small'): Visit {
    return { client, url, site: this.site.url, page };
  }
}

/** Orders items for one round. The first place moves on each round, so drift hits all alike. */
export function inTurn<T>(items: T[], round: number): T[] {
  const first = round % items.length;
  return [...items.slice(first), ...items.slice(0, first)];
}

export const together = <T>(n: number, work: () => Promise<T>) => Promise.all(Array.from({ length: n }, work));
