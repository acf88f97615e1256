// Page actions, one by one: over MCP beside SwiftBrowse, and through tabhutch's other interfaces.
import { Mcp } from '../actions/mcp.ts';
import type { ActionOptions } from '../actions/options.ts';
import { expectText, inRounds, type Entry } from '../actions/rounds.ts';
import { execute, type Tool } from '../actions/tools.ts';
import { call, request, timed } from '../api.ts';
import type { Run } from '../run.ts';
import { startOwnServer } from '../subjects/tabhutch.ts';
import { manualPages } from './site.ts';

interface Step {
  op: string;
  [argument: string]: unknown;
}

interface Feature {
  name: string;
  before: Step[];
  steps: Step[];
  after?: Step[];
  /** The last answer has this. */
  shows?: string;
}

const lackedBySwiftBrowse = /^(get_markdown|get_pdf)$/;
const repeat = (length: number, step: Step) => Array<Step>(length).fill(step);

function features(site: string): Feature[] {
  const open = (path: string): Step => ({ op: 'navigate', url: site + path });
  const onPages = manualPages.flatMap(({ size, path, title, phrase }): Feature[] => {
    const look = (name: string, step: Step, shows?: string) => ({ name: `${name}, ${size}`, before: [open(path)], steps: [step], shows });
    return [
      { name: `navigate, ${size}`, before: [open('/small')], steps: [open(path)], shows: title },
      look('snapshot', { op: 'get_page_snapshot' }, title),
      look('full snapshot', { op: 'get_page_snapshot', mode: 'full' }, title),
      look('markdown', { op: 'get_markdown' }, title),
      look('accessibility tree', { op: 'get_accessibility_tree' }, title),
      look('DOM snapshot', { op: 'get_dom_snapshot' }),
      look('wait for text', { op: 'wait_for', condition: { type: 'text_visible', text: phrase } }),
      look('hover by text', { op: 'hover', target: phrase }),
      look('hover by role', { op: 'hover', target: { by: 'role', role: 'link', name: 'Found a bug' } }),
      look('screenshot', { op: 'get_screenshot' }),
      look('PDF', { op: 'get_pdf' }),
    ];
  });
  const typing = [50, 500].map((length): Feature => ({
    name: `type ${length} keys`, before: [open('/fields')], steps: [{ op: 'type_text', target: 'Text', text: 'a'.repeat(length) }],
  }));
  const tabs = [5, 50].map((count): Feature => ({
    name: `open and list ${count} tabs`, before: [open('/small')], shows: '/fields',
    steps: [...repeat(count - 1, { ...open('/fields'), op: 'new_tab' }), { op: 'list_tabs' }], after: repeat(count - 1, { op: 'close_tab' }),
  }));
  return [...onPages, ...typing, ...tabs];
}

/** Takes a step, and gives the text of its answer. One that fails throws. */
type Way = (step: Step) => Promise<string>;

async function overHttp(run: Run): Promise<Way> {
  const server = await startOwnServer(run);
  const { id } = await call(server, 'POST', '', { sleep_after_seconds: 600 });
  return async (step) => {
    const answer = await request<{ ok: boolean }>(server, 'POST', `/v1/browsers/${id}/actions`, { steps: [step] });
    if (!answer.ok) throw new Error(JSON.stringify(answer).slice(0, 1000));
    return JSON.stringify(answer);
  };
}

const byCommand = (tool: Tool): Way => ({ op, ...rest }) =>
  execute(tool, ['do', op, ...Object.entries(rest).map(([name, value]) => `${name}=${typeof value === 'string' ? value : JSON.stringify(value)}`)]);

export async function measureFeatures(run: Run, tools: Tool[], options: ActionOptions) {
  run.begin('features', 'starting the servers');
  const ways = new Map<string, Way>();
  const servers: Mcp[] = [];
  for (const tool of tools.filter(({ readsSteps }) => readsSteps)) {
    const mcp = new Mcp(run, tool, { flags: tool.name === 'tabhutch' ? ['--all-tools'] : [], verbose: options.verbose });
    servers.push(mcp);
    await mcp.greet();
    ways.set(tool.name, ({ op, ...rest }) => mcp.call(op, rest));
    if (tool.name === 'tabhutch') ways.set('by HTTP', await overHttp(run)).set('by `do`', byCommand(tool));
  }
  const entries = features(run.site.url).flatMap(({ name, before, steps, after = [], shows = '' }) => [...ways]
    .filter(([subject]) => subject !== 'swiftbrowse' || !steps.some(({ op }) => lackedBySwiftBrowse.test(op)))
    .map(([subject, way]): Entry => {
      const takeAll = async (all: Step[], last = '') => {
        for (const step of all) last = await way(step);
        return last;
      };
      return {
        measure: name,
        subject,
        prepare: () => takeAll(before),
        sample: async () => ({ ms: await timed(async () => expectText(await takeAll(steps), shows)).finally(() => takeAll(after)) }),
      };
    }));
  const series = await inRounds(run, options, 'features', entries);
  await Promise.all(servers.map((mcp) => mcp.close()));
  return series;
}
