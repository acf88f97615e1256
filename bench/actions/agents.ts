// An agent's tasks, on MCP servers that are already running.
import type { Run } from '../run.ts';
import { Mcp } from './mcp.ts';
import type { ActionOptions } from './options.ts';
import { inRounds, type Entry, type Sample } from './rounds.ts';
import { tasks, type FillForm, type Step } from './tasks.ts';
import type { Tool } from './tools.ts';

async function perform(mcp: Mcp, steps: (Step | FillForm)[]): Promise<Sample> {
  const start = performance.now();
  let bytes = 0;
  for (const step of steps) bytes += Buffer.byteLength(await mcp.take(step));
  return { ms: performance.now() - start, bytes };
}

export async function measureAgents(run: Run, tools: Tool[], options: ActionOptions) {
  run.begin('mcp', 'starting the servers');
  const servers: Mcp[] = [];
  for (const tool of tools) {
    const mcp = new Mcp(run, tool, options);
    await run.attempt(tool.name, () => mcp.greet().then(() => servers.push(mcp)));
  }
  const entries = options.tasks.flatMap((task) => servers
    // SwiftBrowse has no call that fills a form.
    .filter(({ tool }) => task !== 'form-at-once' || tool.name !== 'swiftbrowse')
    .map((mcp): Entry => ({
      measure: task,
      subject: mcp.tool.name,
      // So that no task pays for the launch, or for leaving the page of the one before.
      prepare: () => mcp.take({ op: 'navigate', url: '/small' }),
      sample: (round) => perform(mcp, tasks[task](round % 30)),
    })));
  const series = await inRounds(run, options, 'mcp', entries);
  await Promise.all(servers.map((mcp) => mcp.close()));
  return series;
}
