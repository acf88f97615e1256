// Measures tabhutch and its peers side by side. See --help.
import { writeFileSync } from 'node:fs';
import { constants } from 'node:os';
import { join } from 'node:path';
import { parseOptions, usage, type Options } from './options.ts';
import { report } from './report/tables.ts';
import { measure } from './results.ts';
import { Run } from './run.ts';
import { startSubjects } from './subjects/start.ts';
import { freePort, Workspace } from './workspace.ts';

function readOptions(): Options {
  try {
    return parseOptions(process.argv.slice(2));
  } catch (error) {
    console.error(`${(error as Error).message}\nSee node bench/main.ts --help.`);
    process.exit(2);
  }
}

async function startSite(workspace: Workspace): Promise<Run['site']> {
  const port = String(await freePort());
  const url = `http://127.0.0.1:${port}`;
  const args = [join(import.meta.dirname, 'servers/site.ts'), port];
  return { url, pid: await workspace.serve({ command: process.execPath, args, readyUrl: `${url}/small` }) };
}

async function bench(options: Options, workspace: Workspace): Promise<number> {
  const run = new Run(options, workspace, await startSite(workspace));
  await startSubjects(run);
  if (run.subjects.length === 0) {
    console.error('No subject started, so there is nothing to measure.');
    return 1;
  }
  const results = await measure(run);
  await new Promise((resolve) => process.stdout.write(`${report(results)}\n`, resolve));
  if (options.json) writeFileSync(options.json, `${JSON.stringify(results)}\n`);
  return results.failures.length > 0 ? 1 : 0;
}

const options = readOptions();
if (options.help) {
  console.log(usage);
  process.exit(0);
}
if (process.platform !== 'linux') {
  console.error('The benchmark reads /proc, so it needs Linux.');
  process.exit(1);
}

const workspace = new Workspace();
// Playwright makes a temporary folder per connection, and an interrupt would leave it behind.
process.env.TMPDIR = workspace.folder();
const exit = (code: number) => void workspace.close().catch(console.error).finally(() => process.exit(code));
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.on(signal, () => exit(128 + constants.signals[signal]));
process.on('uncaughtException', (error) => {
  if (!workspace.closing) console.error(error);
  exit(1);
});
exit(await bench(options, workspace));
