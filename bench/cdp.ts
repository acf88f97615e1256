// A bare CDP client, with one command in flight at a time.
import { once } from 'node:events';
import WebSocket from 'ws';
import { within } from './wait.ts';

const replyLimitMs = 60_000;

interface Pending {
  id: number;
  resolve: (reply: { result: unknown; at: number }) => void;
  reject: (error: Error) => void;
}

interface Incoming {
  id?: number;
  result?: unknown;
  error?: { message: string };
  method?: string;
  params?: unknown;
}

export class Cdp {
  readonly #socket: WebSocket;
  #lastId = 0;
  #pending?: Pending;
  #listener?: (method: string, params: unknown) => void;

  static async connect(url: string): Promise<Cdp> {
    const cdp = new Cdp(new WebSocket(url, { perMessageDeflate: false, handshakeTimeout: replyLimitMs }));
    await once(cdp.#socket, 'open');
    return cdp;
  }

  private constructor(socket: WebSocket) {
    this.#socket = socket;
    socket.on('error', (error) => this.#pending?.reject(error));
    socket.on('close', (code, reason) => this.#pending?.reject(new Error(`closed with ${code} ${reason.toString()}`)));
    socket.on('message', (data: Buffer) => {
      const at = performance.now();
      const { id, result, error, method, params } = JSON.parse(data.toString()) as Incoming;
      if (method) this.#listener?.(method, params);
      if (!this.#pending || id !== this.#pending.id) return;
      if (error) this.#pending.reject(new Error(error.message));
      else this.#pending.resolve({ result, at });
    });
  }

  /** Sends a command. The time runs from sending to arrival, without encoding or decoding JSON. */
  async call<T>(method: string, params: object = {}, sessionId?: string): Promise<{ result: T; ms: number }> {
    const id = ++this.#lastId;
    const message = Buffer.from(JSON.stringify({ id, method, params, sessionId }));
    const reply = Promise.withResolvers<{ result: unknown; at: number }>();
    this.#pending = { id, ...reply };
    const answered = within(replyLimitMs, reply.promise);
    const start = performance.now();
    this.#socket.send(message, { binary: false }, (error) => error && reply.reject(error));
    const { result, at } = await answered;
    return { result: result as T, ms: at - start };
  }

  /** Sends a command, and ignores its reply. */
  tell(method: string, params: object, sessionId?: string): void {
    this.#socket.send(JSON.stringify({ id: ++this.#lastId, method, params, sessionId }));
  }

  /** Waits for the next event of a method that passes the test. Only one wait runs at a time. */
  event<T>(wanted: string, test: (params: T) => boolean = () => true): Promise<T> {
    const seen = Promise.withResolvers<T>();
    this.#listener = (method, params) => method === wanted && test(params as T) && seen.resolve(params as T);
    return within(replyLimitMs, seen.promise);
  }

  close(): void {
    this.#socket.close(1000);
  }
}
