// Times calls through each SDK beside plain HTTP in the same language. See --help.
import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { join, resolve } from 'node:path';
import { parseArgs, promisify } from 'node:util';
import { print, runCommand } from './command.ts';
import { choose, whole } from './options.ts';
import { fixed, section } from './report/format.ts';
import { freePort } from './workspace.ts';

/** What each program prints, one to a line. The times are medians. */
export interface Timing {
  sdk: string;
  call: string;
  sdk_ms: number;
  plain_ms: number;
}

const root = resolve(import.meta.dirname, '..');
const targetMs = 2;

// Each is run in the repository's root, with TABHUTCH_URL and TABHUTCH_TOKEN.
const programs = {
  python: (rounds: number) => ['.tools/python/bin/python', 'bench/sdks/timing.py', `${rounds}`],
  typescript: (rounds: number) => [process.execPath, 'bench/sdks/timing.ts', `${rounds}`],
  go: (rounds: number) => ['go', 'run', 'bench/sdks/timing.go', `${rounds}`],
  rust: (rounds: number) => ['make', '--silent', 'time-rust', `ARGS=${rounds}`],
  java: (rounds: number) => ['make', '--silent', 'time-java', `ARGS=${rounds}`],
};
const names = Object.keys(programs) as (keyof typeof programs)[];

const usage = `Usage: node bench/sdks.ts [options]

  --only LIST    ${names.join(', ')}
  --rounds N     samples of each call, each way (30)
  --bin PATH     tabhutch (bin/tabhutch)
  --shell PATH   the headless shell (/usr/lib/chromium/chromium-headless-shell)
  --json FILE    also write the figures as JSON

Exit codes: 0 measured, 1 a program failed, 2 wrong usage.`;

function parse(args: string[]) {
  const { values } = parseArgs({
    args,
    options: {
      only: { type: 'string' },
      rounds: { type: 'string', default: '30' },
      bin: { type: 'string', default: join(root, 'bin/tabhutch') },
      shell: { type: 'string', default: '/usr/lib/chromium/chromium-headless-shell' },
      json: { type: 'string' },
      help: { type: 'boolean', short: 'h', default: false },
    },
  });
  return { ...values, only: choose('only', values.only, names), rounds: whole('rounds', values.rounds, 1) };
}

await runCommand(parse, usage, async (options, workspace) => {
  const port = String(await freePort());
  const url = `http://127.0.0.1:${port}`;
  const env = { ...process.env, TABHUTCH_URL: url, TABHUTCH_TOKEN: randomUUID(), TABHUTCH_CHROME_EXECUTABLE_PATH: resolve(options.shell), PYTHONPATH: 'sdk/python/src' };
  const args = ['serve', '--host', '127.0.0.1', '--port', port, '--data-dir', join(workspace.folder(), 'data')];
  await workspace.serve({ command: resolve(options.bin), args, env: { TABHUTCH_POOL_MAX_SESSIONS: '8', ...env }, readyUrl: `${url}/ready` });

  const timings: Timing[] = [];
  let exit = 0;
  for (const name of options.only) {
    console.error(`timing ${name}`);
    const [command, ...rest] = programs[name](options.rounds);
    try {
      const { stdout } = await promisify(execFile)(command!, rest, { cwd: root, env });
      timings.push(...stdout.split('\n').filter((line) => line.startsWith('{')).map((line) => JSON.parse(line) as Timing));
    } catch (error) {
      console.error((error as Error).message);
      exit = 1;
    }
  }
  const rows = timings.map(({ sdk, call, sdk_ms, plain_ms }) => [sdk, call, fixed(sdk_ms, 2), fixed(plain_ms, 2), fixed(sdk_ms - plain_ms, 2), sdk_ms - plain_ms <= targetMs ? 'met' : 'missed']);
  const head = ['SDK', 'Call', 'SDK ms', 'Plain ms', 'Added ms', `Within ${targetMs} ms`];
  await print(section('SDKs beside plain HTTP', `Medians of ${options.rounds} rounds, in turns.`, head, rows), timings, options.json);
  return exit;
});
