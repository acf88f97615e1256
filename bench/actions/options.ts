// The command line of bench/actions.ts.
import { parseArgs } from 'node:util';
import { choose, parseOptions, whole } from '../options.ts';
import { taskNames } from './tasks.ts';

const defaultRounds = { start: 5, mcp: 3, suite: 3, jobs: 2, features: 3, cdp: 3, sessions: 3 };
export type Scenario = keyof typeof defaultRounds;
const scenarioNames = Object.keys(defaultRounds) as Scenario[];

const usualSubjects = ['tabhutch', 'swiftbrowse', 'playwright', 'browserless'] as const;
const subjectNames = [...usualSubjects, 'playwright-tuned'] as const;

export const usage = `Usage: node bench/actions.ts [options]

What to measure (comma-separated lists; the default is the first four scenarios, and all subjects but playwright-tuned)
  --only LIST       start: from a process's start to a loaded page
                    mcp: an agent's tasks, over stdio
                    suite: 30 tests
                    jobs: POST /screenshot, /pdf, /content and /scrape
                    features: each action on a small and a large input, by MCP, HTTP and \`do\`
                    cdp: Playwright's features likewise, beside a bare Chromium
                    sessions: sleep, branches, files, profiles and the dashboard likewise
  --match TEXT      only the rows whose name has this
  --subjects LIST   ${subjectNames.join(', ')}
                    playwright is Playwright MCP and Playwright Test, at their defaults;
                    playwright-tuned is Playwright MCP with no settling time and no snapshot after each action
  --tasks LIST      ${taskNames.join(', ')}; mcp only

How much
  --rounds N        samples of each subject (${Object.entries(defaultRounds).map((pair) => pair.join(' ')).join(', ')})
  --workers N       of each test runner (2)
  --seconds N       length of each window of jobs (2)
  --quiet-limit MS  longest wait for a quiet machine before a sample (2000)

Set-up
  --bin PATH        tabhutch (bin/tabhutch)
  --shell PATH      the headless shell, for every subject (/usr/lib/chromium/chromium-headless-shell)
  --no-sandbox      turn Chromium's sandbox off for every subject
  --json FILE       also write every sample as JSON
  --verbose         log each MCP call, with its time and the start of its answer

TABHUTCH_* settings pass through to tabhutch. Tables go to stdout and progress to stderr.
Exit codes: 0 measured, 1 a subject or a sample failed, 2 wrong usage.`;

export type ActionOptions = ReturnType<typeof parseActionOptions>;

export function parseActionOptions(args: string[]) {
  const text = { type: 'string' } as const;
  const { values } = parseArgs({
    args,
    options: {
      only: { ...text, default: 'start,mcp,suite,jobs' },
      match: { ...text, default: '' },
      subjects: { ...text, default: usualSubjects.join() },
      tasks: text,
      rounds: text,
      workers: { ...text, default: '2' },
      seconds: { ...text, default: '2' },
      'quiet-limit': { ...text, default: '2000' },
      bin: text,
      shell: text,
      'no-sandbox': { type: 'boolean' },
      json: text,
      verbose: { type: 'boolean', default: false },
      help: { type: 'boolean', short: 'h', default: false },
    },
  });
  const { only, match, subjects, tasks, rounds, workers, verbose, help, ...shared } = values;
  const each = rounds === undefined ? undefined : whole('rounds', rounds, 1);
  return {
    only: choose('only', only, scenarioNames),
    subjects: choose('subjects', subjects, subjectNames),
    tasks: choose('tasks', tasks, taskNames),
    match,
    roundsOf: (scenario: Scenario) => each ?? defaultRounds[scenario],
    workers: whole('workers', workers, 1),
    verbose,
    help,
    /** What it has in common with bench/main.ts. */
    shared: parseOptions(Object.entries(shared).map(([flag, value]) => (value === true ? `--${flag}` : `--${flag}=${value}`))),
  };
}
