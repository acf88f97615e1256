// The programs that drive pages. Each has a home folder of its own, and so a daemon of its own.
import { execFile, spawn } from 'node:child_process';
import { basename, join } from 'node:path';
import { promisify } from 'node:util';
import { installSwiftBrowse } from '../install.ts';
import type { Run } from '../run.ts';
import { browserAccount, writeWrapper } from '../subjects/plain.ts';
import { sandboxState } from '../subjects/start.ts';
import type { ActionOptions } from './options.ts';

export interface Tool {
  name: ActionOptions['subjects'][number];
  /** Whether it reads tabhutch's steps, and has its commands. The others are Playwright. */
  readsSteps: boolean;
  program: string;
  mcpArgs: string[];
  browser: string;
  env: NodeJS.ProcessEnv;
  cwd: string;
}

const commandLimitMs = 180_000;

/** Runs it to its end, and returns what it printed. */
export async function execute({ program, env, cwd }: Pick<Tool, 'program' | 'env' | 'cwd'>, args: string[]): Promise<string> {
  try {
    return (await promisify(execFile)(program, args, { env, cwd, timeout: commandLimitMs, maxBuffer: 64e6 })).stdout;
  } catch (error) {
    const { message, stdout = '' } = error as Error & { stdout?: string };
    throw new Error(`${message.trim()} ${stdout.slice(-1500)}`, { cause: error });
  }
}

export const spawnMcp = ({ program, mcpArgs, env, cwd }: Tool, flags: string[]) => spawn(program, [...mcpArgs, ...flags], { env, cwd });

async function withDaemon(run: Run, tool: Tool): Promise<Tool> {
  run.workspace.adopt(() => execute(tool, ['daemon', 'stop']));
  await execute(tool, ['snapshot', `${run.site.url}/small`]);
  return tool;
}

async function tabhutch(run: Run): Promise<Tool> {
  const { bin, browsers, noSandbox } = run.options;
  const home = run.workspace.folder();
  // These would lead it to a server that is not the run's.
  const elsewhere = /^TABHUTCH_(URL|TOKEN|CONFIG|DATA_DIR|DAEMON_SOCKET)$/;
  const env = {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => /^(PATH$|TMPDIR$|TABHUTCH_)/.test(name) && !elsewhere.test(name))),
    HOME: home,
    TABHUTCH_CHROME_EXECUTABLE_PATH: browsers.shell,
    ...(noSandbox && { TABHUTCH_CHROME_NO_SANDBOX: 'true' }),
  };
  const tool = await withDaemon(run, { name: 'tabhutch', readsSteps: true, program: bin, mcpArgs: ['mcp'], browser: browsers.shell, env, cwd: home });
  const { daemon } = JSON.parse(await execute(tool, ['daemon', 'status', '--json'])) as { daemon: { pid: number } };
  const sandbox = await sandboxState(daemon);
  run.log(`tabhutch's sandbox is ${sandbox}`);
  if (sandbox === 'off') run.sandbox = false;
  return tool;
}

function peer(run: Run): Pick<Tool, 'browser' | 'env' | 'cwd'> {
  const { user, env } = browserAccount(run);
  // Peers tell the shell from full Chromium by its name.
  const browser = join(run.workspace.folder(), basename(run.options.browsers.shell));
  writeWrapper(run, 'shell', user, browser);
  return { browser, env, cwd: run.workspace.folder() };
}

async function swiftbrowse(run: Run): Promise<Tool> {
  const { browser, env, cwd } = peer(run);
  return withDaemon(run, {
    name: 'swiftbrowse', readsSteps: true, program: await installSwiftBrowse(run), mcpArgs: ['mcp'], browser, cwd,
    env: { ...env, XDG_RUNTIME_DIR: run.workspace.folder(), SWIFTBROWSE_CHROMIUM: browser },
  });
}

function playwright(run: Run, name: Tool['name'], ...flags: string[]): Tool {
  const place = peer(run);
  const cli = join(import.meta.dirname, '../../node_modules/@playwright/mcp/cli.js');
  return { name, readsSteps: false, program: process.execPath, mcpArgs: [cli, '--headless', '--isolated', '--executable-path', place.browser, ...flags], ...place };
}

/** Starts the daemons, tabhutch's first, whose sandbox the others match. A tool that fails is recorded and left out. */
export async function prepareTools(run: Run, { subjects, only }: ActionOptions): Promise<Tool[]> {
  const makers = {
    tabhutch: () => tabhutch(run),
    swiftbrowse: () => swiftbrowse(run),
    playwright: () => playwright(run, 'playwright'),
    'playwright-tuned': () => playwright(run, 'playwright-tuned', '--timeout-settle', '0', '--snapshot-mode', 'none'),
  };
  const tools: Tool[] = [];
  if (only.every((scenario) => ['jobs', 'cdp', 'sessions'].includes(scenario))) return tools;
  for (const name of subjects.filter((name) => name !== 'browserless')) {
    run.begin('prepare', name);
    await run.attempt(name, async () => tools.push(await makers[name]()));
  }
  return tools;
}
