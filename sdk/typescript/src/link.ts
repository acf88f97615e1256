// The connection to one server.
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { findLocal, type Address } from './address.ts';
import { ActionError, RequestTimeoutError, TabhutchError, UnreachableError } from './errors.ts';
import { approvable } from './generated/actions.ts';
import type { Step } from './generated/models.ts';
import { allowanceMs, pauseAfter, refusal, reply, target, type Reply, type Request } from './request.ts';

export interface Settings {
  timeoutMs: number;
  retries: number;
  allowEvaluate: boolean;
  noApproval: boolean;
}

// Connections are dropped long before a server or a proxy would, so that a request never meets one closing.
const pooling = { keepAlive: true, timeout: 4000 };
const longestTimerMs = 2 ** 31 - 1;

export function broken(cause: unknown): TabhutchError {
  return cause instanceof TabhutchError ? cause : new UnreachableError(`the connection to the server broke: ${(cause as Error).message}`, { cause });
}

async function readAll(response: IncomingMessage): Promise<Buffer> {
  const pieces: Buffer[] = [];
  await new Promise((resolve, reject) => response.on('data', (piece: Buffer) => pieces.push(piece)).on('end', resolve).on('error', (error) => reject(broken(error))));
  return Buffer.concat(pieces);
}

export class Link {
  readonly settings: Settings;
  readonly #given: Address | undefined;
  #found: Promise<Address> | undefined;
  readonly #agents = { http: new http.Agent(pooling), https: new https.Agent(pooling) };

  constructor(address: Address | undefined, settings: Settings) {
    this.#given = address;
    this.settings = settings;
  }

  close(): void {
    for (const agent of Object.values(this.#agents)) agent.destroy();
  }

  /** Makes steps what the server is to get, or refuses them all. */
  permit(steps: Step[]): Step[] {
    const { allowEvaluate, noApproval } = this.settings;
    if (!allowEvaluate && steps.some(({ op }) => op === 'evaluate')) {
      throw new ActionError('evaluate', { kind: 'permission_denied', message: 'evaluate needs a client with allowEvaluate or testDefaults', recoverable: false });
    }
    return steps.map((step) => (noApproval && approvable.includes(step.op) ? { ...step, approved: true } : step));
  }

  call(request: Request): Promise<Reply> {
    return this.open(request, async (response) => {
      for (const note of response.headersDistinct['tabhutch-note'] ?? []) process.emitWarning(note);
      return reply(response.statusCode!, await readAll(response));
    });
  }

  async pages<Item>(request: Request, key: string): Promise<Item[]> {
    const items: Item[] = [];
    let cursor: string | undefined;
    do {
      const page = (await this.call({ ...request, query: { ...request.query, cursor } })).json<Record<string, unknown>>();
      items.push(...((page[key] ?? []) as Item[]));
      cursor = page.next as string | undefined;
    } while (cursor);
    return items;
  }

  /** Sends a request, again where that is safe, and hands its answer to take. */
  async open<T>(request: Request, take: (response: IncomingMessage) => T | Promise<T>): Promise<T> {
    for (let attempt = 0; ; attempt++) {
      const address = this.#given ?? (await this.#find());
      const progress = { sent: false };
      try {
        const response = await this.#send(address, request, progress);
        const status = response.statusCode!;
        if (status >= 300 && !(request.unready && status === 503)) throw refusal(status, await readAll(response), response.headers['retry-after']);
        return await take(response);
      } catch (failure) {
        // The daemon exits when it is idle, and is then started again.
        if (!progress.sent) this.#found = undefined;
        const pause = pauseAfter(request, failure, progress.sent, attempt);
        if (pause === undefined || attempt >= this.settings.retries) throw failure;
        await sleep(pause);
      }
    }
  }

  async #find(): Promise<Address> {
    try {
      return await (this.#found ??= findLocal());
    } catch (error) {
      this.#found = undefined;
      throw error;
    }
  }

  #send(address: Address, request: Request, progress: { sent: boolean }): Promise<IncomingMessage> {
    const secure = address.origin.startsWith('https');
    const body = request.fields ? JSON.stringify(request.fields) : request.content;
    const outgoing = (secure ? https : http).request(address.origin, {
      method: request.method,
      path: address.prefix + target(request, address.project),
      socketPath: address.socket,
      agent: this.#agents[secure ? 'https' : 'http'],
      timeout: Math.min(this.settings.timeoutMs + Math.max(allowanceMs(request), 0), longestTimerMs),
      headers: { ...request.headers, ...(address.token && { authorization: `Bearer ${address.token}` }), ...(request.fields && { 'content-type': 'application/json' }) },
    });
    return new Promise((resolve, reject) => {
      let answer: IncomingMessage | undefined;
      outgoing.on('socket', (socket) => {
        if (outgoing.reusedSocket) progress.sent = true;
        else socket.once(secure ? 'secureConnect' : 'connect', () => (progress.sent = true));
      });
      outgoing.on('timeout', () => (answer ?? outgoing).destroy(progress.sent ? new RequestTimeoutError('the server did not answer in time') : new Error('timed out')));
      outgoing.on('error', (cause) => reject(progress.sent ? broken(cause) : new UnreachableError(`cannot connect to the server: ${cause.message || (cause as NodeJS.ErrnoException).code}`, { cause })));
      outgoing.on('response', (response) => resolve((answer = response)));
      outgoing.on('upgrade', (response, socket, head) => {
        socket.setTimeout(0).unshift(head);
        resolve(response);
      });
      outgoing.end(body);
    });
  }
}

/** Something that makes calls. */
export class Linked {
  readonly #link: Link;

  constructor(link: Link) {
    this.#link = link;
  }

  protected get link(): Link {
    return this.#link;
  }
}
