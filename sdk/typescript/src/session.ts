import { ActionError, NotFoundError, TabhutchError } from './errors.ts';
import type { Browser, Exec, Result, Step } from './generated/models.ts';
import { SessionCalls } from './generated/session-calls.ts';
import { segment } from './request.ts';
import { Command, dial, Port } from './streams.ts';

// eslint-disable-next-line @typescript-eslint/ban-ts-comment -- only this form reaches the declarations, whose user may have no Playwright
/** @ts-ignore */
type PlaywrightBrowser = import('playwright-core').Browser;

interface Connection {
  close(): Promise<void>;
  disconnect?(): Promise<void>;
}

interface Playwright<B> {
  connectOverCDP(url: string, options: { timeout: number }): Promise<B>;
}

interface Puppeteer<B> {
  connect(options: { browserWSEndpoint: string; defaultViewport: null }): Promise<B>;
}

/**
 * A session. Its fields are as of the latest call that answered with it.
 * Leaving its `await using` block disconnects, and deletes the session only if the call that gave this object created it.
 */
export class Session extends SessionCalls {
  readonly #connections: Connection[] = [];

  /** Gives a connected Playwright browser, whose first context has the session's tabs. */
  connect(): Promise<PlaywrightBrowser>;
  /** Connects with Playwright's `chromium`. */
  connect<B extends Connection>(chromium: Playwright<B>): Promise<B>;
  /** Connects with Puppeteer. */
  connect<B extends Connection>(puppeteer: Puppeteer<B>): Promise<B>;
  async connect(library?: Playwright<Connection> | Puppeteer<Connection>): Promise<Connection> {
    if (!this.ws_url) throw new TabhutchError(`the session ${this.id} has no address; its state is ${this.state}`);
    library ??= await import('playwright-core').then(({ chromium }) => chromium, (cause: unknown) => {
      throw new TabhutchError('connect() needs playwright-core; install it, or pass your own chromium or puppeteer', { cause });
    });
    const browser = await ('connectOverCDP' in library
      ? library.connectOverCDP(this.ws_url, { timeout: this.link.settings.timeoutMs })
      : library.connect({ browserWSEndpoint: this.ws_url, defaultViewport: null }));
    this.#connections.push(browser);
    return browser;
  }

  /** Closes what connect() has opened. The session and its tabs stay. */
  async disconnect(): Promise<void> {
    // Puppeteer's close is for the browser itself. One that fails to leave is gone already.
    await Promise.allSettled(this.#connections.splice(0).map((browser) => browser.disconnect?.() ?? browser.close()));
  }

  /** Disconnects, ends the session, and returns once it is wiped. */
  override async delete(): Promise<void> {
    await this.disconnect();
    await super.delete();
  }

  /** Disconnects, and deletes the session if the call that gave this object created it. */
  async close(): Promise<void> {
    try {
      await (this.created ? this.delete() : this.disconnect());
    } catch (error) {
      // It may have been deleted already, or its time may have run out.
      if (!(error instanceof NotFoundError)) throw error;
    }
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  /** Runs a command, with its streams carried as they flow. */
  async execStream(cmd: string[], options: Pick<Exec, 'env' | 'terminal' | 'timeout_seconds'> = {}): Promise<Command> {
    return Command.start(await dial(this.link, `/v1/browsers/${segment(this.id)}/exec`), { ...options, cmd });
  }

  /** Connects to a port of the session's loopback. */
  async dialPort(port: number): Promise<Port> {
    return new Port(await dial(this.link, `/v1/browsers/${segment(this.id)}/ports/${segment(String(port))}`));
  }

  protected another(data: Browser, created: boolean): Session {
    return new Session(this.link, data, created);
  }

  protected async perform(op: Step['op'], args: Omit<Step, 'op'>): Promise<Result> {
    const result = (await this.act([{ ...args, op }])).results[0]!;
    if (result.error) throw new ActionError(op, result.error, result);
    return result;
  }
}
