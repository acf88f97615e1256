// A bare MCP client over stdio, which takes steps as an agent would.
import { createInterface } from 'node:readline';
import type { Run } from '../run.ts';
import { within } from '../wait.ts';
import { playwrightCall, type Call, type Refs } from './playwright.ts';
import type { FillForm, Step, Target } from './tasks.ts';
import { spawnMcp, type Tool } from './tools.ts';

const answerLimitMs = 90_000;

interface Message {
  id?: number;
  method?: string;
  error?: { message: string };
  result: { isError?: boolean; content: { text?: string }[] };
}

function stepCall(step: Step | FillForm, refOf: Refs): Call {
  const aimed = ({ op, ...args }: Step): Call => {
    const ref = 'target' in args && refOf(args.target);
    return [op, ref ? { ...args, target: { by: 'ref', ref } } : args];
  };
  if (step.op !== 'fill_form') return aimed(step);
  return [step.op, { fields: step.fields.map((field) => ({ ...aimed(field)[1], ...(field.op === 'check' && { checked: true }) })) }];
}

export class Mcp {
  readonly tool: Tool;
  readonly #run: Run;
  readonly #verbose: boolean;
  readonly #child: ReturnType<typeof spawnMcp>;
  readonly #closed: Promise<unknown>;
  readonly #lines: AsyncIterator<string, undefined>;
  #complaints = '';
  #id = 0;
  #snapshot = '';

  /** Spawns the server. Call greet next, and close in the end. */
  constructor(run: Run, tool: Tool, { flags = [], verbose }: { flags?: string[]; verbose: boolean }) {
    this.tool = tool;
    this.#run = run;
    this.#verbose = verbose;
    this.#child = spawnMcp(tool, flags);
    this.#closed = new Promise((resolve) => this.#child.once('close', resolve));
    const complain = (what: Buffer | Error) => (this.#complaints = (this.#complaints + what.toString()).slice(-1000));
    this.#child.on('error', complain).stdin.on('error', complain);
    this.#child.stderr.on('data', complain);
    this.#lines = createInterface({ input: this.#child.stdout })[Symbol.asyncIterator]();
  }

  /** What every client does before its first call. */
  async greet(): Promise<void> {
    await this.#request('initialize', { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'bench', version: '1' } });
    this.#send({ method: 'notifications/initialized' });
    await this.#request('tools/list', {});
  }

  /** Returns the text of the answer, which is what a model would read. A step that fails throws. */
  async take(step: Step | FillForm): Promise<string> {
    if (step.op === 'navigate') {
      step = { ...step, url: this.#run.site.url + step.url };
      this.#snapshot = '';
    }
    const text = await this.call(...(this.tool.readsSteps ? stepCall : playwrightCall)(step, (target) => this.#refOf(target)));
    if (step.op === 'get_page_snapshot') this.#snapshot = text;
    return text;
  }

  async call(name: string, args: object): Promise<string> {
    const start = performance.now();
    const { isError, content } = await this.#request('tools/call', { name, arguments: args });
    const text = content.map((part) => part.text ?? '').join('');
    if (this.#verbose) this.#run.log(`${this.tool.name} ${name} ${JSON.stringify(args)}: ${(performance.now() - start).toFixed(0)} ms, ${JSON.stringify(text.slice(0, 400))}`);
    if (isError) throw new Error(`${name}: ${text.slice(0, 1000)}`);
    return text;
  }

  async close(): Promise<void> {
    this.#child.stdin.end();
    await within(10_000, this.#closed).catch(() => this.#child.kill());
  }

  #refOf(target: Target): string | undefined {
    if (target.by !== 'role') return undefined;
    const name = target.name.replace(/\W/g, '\\$&');
    const line = new RegExp(`\\b${target.role} "${target.exact ? name : `[^"\n]*${name}[^"\n]*`}".*?\\[(?:ref=)?(\\w*e\\d+)\\]`);
    return line.exec(this.#snapshot)?.[1];
  }

  #send(message: object): void {
    this.#child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  }

  async #request(method: string, params: object): Promise<Message['result']> {
    const id = ++this.#id;
    this.#send({ id, method, params });
    for (;;) {
      const { value } = await within(answerLimitMs, this.#lines.next());
      if (value === undefined) throw new Error(`it exited before answering ${method}: ${this.#complaints}`);
      const message = JSON.parse(value) as Message;
      if (message.id !== id || message.method) continue;
      if (message.error) throw new Error(`${method}: ${message.error.message}`);
      return message.result;
    }
  }
}
