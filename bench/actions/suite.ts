// The same 30 tests under each runner, from the start of its process to the end.
import { readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { timed } from '../api.ts';
import { peersHome } from '../install.ts';
import type { Run } from '../run.ts';
import type { ActionOptions } from './options.ts';
import { playwrightSpec } from './playwright.ts';
import { inRounds, type Entry } from './rounds.ts';
import { tasks } from './tasks.ts';
import { execute, type Tool } from './tools.ts';

const testsOfTask = [['form', 10], ['table-400', 7], ['table-4000', 1], ['swagger', 4], ['todo', 8]] as const;

const files = testsOfTask.map(([name, length]) => ({
  name,
  tests: Array.from({ length }, (_, n) => ({ name: `${name} ${n}`, steps: tasks[name](n).filter((step) => step.op !== 'get_page_snapshot') })),
}));
const total = files.flatMap(({ tests }) => tests).length;

/** Writes the tests into the tool's folder, and returns the arguments that run them and write junit.xml. */
function writeSuite(run: Run, { readsSteps, cwd, browser }: Tool): string[] {
  const write = (name: string, text: string) => writeFileSync(join(cwd, name), text);
  if (readsSteps) {
    for (const file of files) write(`${file.name}.test.json`, JSON.stringify({ ...file, base_url: run.site.url }));
    return ['test', ...files.map(({ name }) => `${name}.test.json`), '--junit', 'junit.xml'];
  }
  for (const { name, tests } of files) write(`${name}.spec.mjs`, playwrightSpec(tests));
  const config = {
    fullyParallel: true,
    reporter: [['list'], ['junit', { outputFile: 'junit.xml' }]],
    use: { baseURL: run.site.url, launchOptions: { executablePath: browser } },
  };
  write('playwright.config.mjs', `export default ${JSON.stringify(config)};\n`);
  symlinkSync(join(peersHome, 'node_modules'), join(cwd, 'node_modules'));
  return [join(peersHome, 'node_modules/@playwright/test/cli.js'), 'test'];
}

function expectAllPassed(junit: string): void {
  const count = (tags: RegExp) => junit.match(tags)?.length ?? 0;
  const passed = count(/<testcase\b/g) - count(/<(failure|error|skipped)\b/g);
  if (passed !== total) throw new Error(`${passed} tests passed, of ${total}`);
}

export function measureSuite(run: Run, tools: Tool[], options: ActionOptions) {
  const entries = tools.filter(({ name }) => name !== 'playwright-tuned').map((tool): Entry => {
    const args = [...writeSuite(run, tool), '-j', String(options.workers)];
    const junit = join(tool.cwd, 'junit.xml');
    return {
      measure: `${total} tests, -j ${options.workers}`,
      subject: tool.name,
      async sample() {
        rmSync(junit, { force: true });
        const ms = await timed(() => execute(tool, args));
        expectAllPassed(readFileSync(junit, 'utf8'));
        return { ms };
      },
    };
  });
  return inRounds(run, options, 'suite', entries);
}
