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

export class Cdp {
  readonly #socket: WebSocket;
  #lastId = 0;
  #pending?: Pending;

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
      const { id, result, error } = JSON.parse(data.toString()) as { id?: number; result?: unknown; error?: { message: string } };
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

  close(): void {
    this.#socket.close(1000);
  }
}
