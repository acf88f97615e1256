// The calls that stay open: events, a command's streams, and a port.
import { randomBytes } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import type { Duplex } from 'node:stream';
import { UnreachableError } from './errors.ts';
import type { Event, Exec, ExecResult } from './generated/models.ts';
import { broken, type Link } from './link.ts';
import { refusal } from './request.ts';

const frame = { text: 1, binary: 2, close: 8, ping: 9, pong: 10 };
const stream = { stdin: 0, stdout: 1, stderr: 2, resize: 3, exit: 4, error: 5 };
const pieceBytes = 256 << 10;

class Stream {
  readonly #source: IncomingMessage | Duplex;
  readonly #pieces: AsyncIterator<Buffer, undefined>;

  constructor(source: IncomingMessage | Duplex) {
    // The next read reports it.
    this.#source = source.on('error', () => {});
    this.#pieces = source[Symbol.asyncIterator]();
  }

  protected closed = false;

  /** It gives nothing at the end. */
  protected async nextPiece(): Promise<Buffer | undefined> {
    try {
      return (await this.#pieces.next()).value;
    } catch (error) {
      if (!this.closed) throw broken(error);
      return undefined;
    }
  }

  close(): void {
    this.closed = true;
    this.#source.destroy();
  }

  [Symbol.dispose](): void {
    this.close();
  }
}

/** Changes of state. They end if the server stops, or the reader falls too far behind. */
export class Events extends Stream {
  #unread = Buffer.alloc(0);

  async *[Symbol.asyncIterator](): AsyncGenerator<Event> {
    for (;;) {
      const end = this.#unread.indexOf('\n');
      if (end < 0) {
        const piece = await this.nextPiece();
        if (!piece) return;
        this.#unread = Buffer.concat([this.#unread, piece]);
        continue;
      }
      const line = this.#unread.toString('utf8', 0, end);
      this.#unread = this.#unread.subarray(end + 1);
      if (line.startsWith('data: ')) yield JSON.parse(line.slice(6)) as Event;
    }
  }
}

export function dial(link: Link, path: string): Promise<Duplex> {
  const headers = { connection: 'Upgrade', upgrade: 'websocket', 'sec-websocket-version': '13', 'sec-websocket-key': randomBytes(16).toString('base64') };
  return link.open({ method: 'GET', path, headers }, (response) => {
    if (response.statusCode === 101) return response.socket;
    response.destroy();
    throw new UnreachableError('no WebSocket was opened; a proxy may not pass them');
  });
}

/** As much of a WebSocket as the server uses. It never splits a message. Node's own cannot use the daemon's socket. */
class Socket extends Stream {
  readonly #wire: Duplex;
  #unread = Buffer.alloc(0);

  constructor(wire: Duplex) {
    super(wire);
    this.#wire = wire;
  }

  protected send(message: Uint8Array, opcode = frame.binary): Promise<void> {
    const size = message.length;
    const length = size < 126 ? [0x80 | size] : size < 1 << 16 ? [0xfe, size >> 8, size] : [0xff, 0, 0, 0, 0, size >> 24, size >> 16, size >> 8, size];
    const mask = randomBytes(4);
    const whole = Buffer.concat([Buffer.from([0x80 | opcode, ...length]), mask, message.map((byte, i) => byte ^ mask[i & 3]!)]);
    return new Promise((resolve, reject) => this.#wire.write(whole, (error) => (error ? reject(broken(error)) : resolve())));
  }

  protected async sendPieces(data: Uint8Array | string, ...prefix: number[]): Promise<void> {
    const bytes = typeof data === 'string' ? Buffer.from(data) : data;
    // All are queued at once, so that a later write cannot come between them.
    const pieces = Array.from({ length: Math.ceil(bytes.length / pieceBytes) }, (_, i) => bytes.subarray(i * pieceBytes, (i + 1) * pieceBytes));
    await Promise.all(pieces.map((piece) => this.send(Buffer.concat([Buffer.from(prefix), piece]))));
  }

  async #take(size: number): Promise<Buffer> {
    while (this.#unread.length < size) {
      const piece = await this.nextPiece();
      if (!piece) throw new UnreachableError(this.closed ? 'the stream was closed' : 'the connection to the server broke');
      this.#unread = Buffer.concat([this.#unread, piece]);
    }
    const taken = this.#unread.subarray(0, size);
    this.#unread = this.#unread.subarray(size);
    return taken;
  }

  protected async receive(): Promise<Buffer> {
    for (;;) {
      const [first = 0, short = 0] = await this.#take(2);
      const size = short < 126 ? short : short === 126 ? (await this.#take(2)).readUInt16BE() : (await this.#take(8)).readUInt32BE(4);
      const [opcode, message] = [first & 0x0f, await this.#take(size)];
      if (opcode === frame.binary) return message;
      if (opcode === frame.close) throw new UnreachableError(`the server closed the connection: ${message.toString('utf8', 2)}`);
      // Not in line: a send may be waiting for the server, which is waiting for us to read.
      if (opcode === frame.ping) this.send(message, frame.pong).catch(() => {});
    }
  }
}

/** A TCP connection to a session's loopback. Iterate over what the port sends. */
export class Port extends Socket {
  #finished = false;

  write(data: Uint8Array | string): Promise<void> {
    return this.sendPieces(data);
  }

  /** Tells the port that nothing more is coming. */
  end(): Promise<void> {
    return this.send(Buffer.alloc(0));
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Buffer> {
    while (!this.#finished) {
      const piece = await this.receive();
      if (piece.length > 0) yield piece;
      else this.#finished = true;
    }
  }
}

/** A running command. Iterate over its output; closing it kills the command. */
export class Command extends Socket {
  /** Set once its output has ended. */
  result: ExecResult | undefined;

  static async start(wire: Duplex, exec: Exec): Promise<Command> {
    const command = new Command(wire);
    await command.send(Buffer.from(JSON.stringify(exec)), frame.text);
    return command;
  }

  write(data: Uint8Array | string): Promise<void> {
    return this.sendPieces(data, stream.stdin);
  }

  /** Ends its input. */
  end(): Promise<void> {
    return this.send(Buffer.from([stream.stdin]));
  }

  resize(columns: number, rows: number): Promise<void> {
    return this.sendPieces(JSON.stringify({ columns, rows }), stream.resize);
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<['stdout' | 'stderr', Buffer]> {
    while (!this.result) {
      const message = await this.receive();
      const [kind, content] = [message[0], message.subarray(1)];
      if (kind === stream.stdout) yield ['stdout', content];
      if (kind === stream.stderr) yield ['stderr', content];
      if (kind === stream.exit) this.result = JSON.parse(content.toString()) as ExecResult;
      if (kind === stream.error) throw refusal(101, content);
    }
  }
}
