import { parseAddress } from './address.ts';
import { Calls } from './generated/calls.ts';
import { Link } from './link.ts';
import { Events } from './streams.ts';

export interface Options {
  /** The default is $TABHUTCH_URL, else this user's running server, else the daemon. */
  url?: string;
  /** The default is $TABHUTCH_TOKEN. */
  token?: string;
  /** How long to wait for the server, beyond the time that a call's own steps or command may take. The default is 120000. */
  timeoutMs?: number;
  /** How often a request that has had no effect is repeated. The default is 3. */
  retries?: number;
  /** Allows evaluate, and approves every action. */
  testDefaults?: boolean;
  allowEvaluate?: boolean;
}

/** A client of one server. Nothing is sent or started until the first call. */
export class Tabhutch extends Calls {
  constructor(options: Options = {}) {
    // A URL here would otherwise be ignored, and the daemon used in its place.
    if (typeof options !== 'object') throw new TypeError('give the address as an option: new Tabhutch({ url })');
    const { url = process.env.TABHUTCH_URL || undefined, token = process.env.TABHUTCH_TOKEN ?? '', timeoutMs = 120_000, retries = 3, testDefaults = false, allowEvaluate = false, ...unknown } = options;
    for (const name in unknown) throw new TypeError(`there is no option ${name}`);
    if (!(timeoutMs > 0 && retries >= 0)) throw new TypeError('timeoutMs must be above 0, and retries at least 0');
    super(new Link(url === undefined ? undefined : parseAddress(url, token), { timeoutMs, retries, allowEvaluate: allowEvaluate || testDefaults, noApproval: testDefaults }));
  }

  /** Returns once the server is sending changes of state, so that no later one is missed. */
  watchEvents(): Promise<Events> {
    // The server writes something at least every 20 seconds.
    return this.link.open({ method: 'GET', path: '/v1/events', silenceMs: 20_000 }, (response) => new Events(response));
  }

  /** Closes the client's connections, which would not keep the program alive. Its sessions stay. */
  close(): void {
    this.link.close();
  }

  [Symbol.dispose](): void {
    this.close();
  }
}
