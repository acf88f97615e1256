// From a process's start to a loaded page.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { timed } from '../api.ts';
import { titleOf } from '../pages.ts';
import type { Run } from '../run.ts';
import { Mcp } from './mcp.ts';
import type { ActionOptions } from './options.ts';
import { expectText, inRounds, type Entry, type Sample } from './rounds.ts';
import { execute, type Tool } from './tools.ts';

export function measureStart(run: Run, tools: Tool[], options: ActionOptions) {
  const url = `${run.site.url}/small`;
  const script = join(run.workspace.folder(), 'open.json');
  writeFileSync(script, JSON.stringify({ name: 'open', steps: [{ op: 'navigate', url }] }));

  const command = async (tool: Tool, args: string[]): Promise<Sample> => ({
    ms: await timed(async () => expectText(await execute(tool, args), titleOf('small'))),
  });
  const firstAnswer = async (tool: Tool, flags: string[]): Promise<Sample> => {
    const start = performance.now();
    const mcp = new Mcp(run, tool, { flags, verbose: options.verbose });
    try {
      await mcp.greet();
      expectText(await mcp.take({ op: 'navigate', url: '/small' }), titleOf('small'));
      return { ms: performance.now() - start };
    } finally {
      await mcp.close();
    }
  };

  const entries = [[], ['--no-daemon']].flatMap((flags) => tools.flatMap((tool): Entry[] => {
    const entry = (name: string, sample: Entry['sample']) => ({ measure: [name, ...flags].join(' '), subject: tool.name, sample });
    // Playwright MCP has no daemon, so it does the same in both rows.
    if (!tool.readsSteps) return [entry('mcp', () => firstAnswer(tool, []))];
    return [
      entry('snapshot', () => command(tool, ['snapshot', url, ...flags])),
      entry('run', () => command(tool, ['run', script, ...flags])),
      entry('mcp', () => firstAnswer(tool, flags)),
    ];
  }));
  return inRounds(run, options, 'start', entries);
}
