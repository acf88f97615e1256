// How a benchmark starts and ends.
import { writeFileSync } from 'node:fs';
import { constants } from 'node:os';
import { basename, join } from 'node:path';
import type { Run } from './run.ts';
import { freePort, Workspace } from './workspace.ts';

export async function startSite(workspace: Workspace): Promise<Run['site']> {
  const port = String(await freePort());
  const url = `http://127.0.0.1:${port}`;
  const args = [join(import.meta.dirname, 'servers/site.ts'), port];
  return { url, pid: await workspace.serve({ command: process.execPath, args, readyUrl: `${url}/small` }) };
}

export async function print(tables: string, results: object, jsonFile?: string): Promise<void> {
  await new Promise((resolve) => process.stdout.write(`${tables}\n`, resolve));
  if (jsonFile) writeFileSync(jsonFile, `${JSON.stringify(results)}\n`);
}

/** Reads the command line and runs bench, which gives the exit code. However it ends, the workspace is closed. */
export async function runCommand<Options extends { help: boolean }>(
  parse: (args: string[]) => Options,
  usage: string,
  bench: (options: Options, workspace: Workspace) => Promise<number>,
): Promise<void> {
  let options: Options;
  try {
    options = parse(process.argv.slice(2));
  } catch (error) {
    console.error(`${(error as Error).message}\nSee node bench/${basename(process.argv[1]!)} --help.`);
    process.exit(2);
  }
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
}
