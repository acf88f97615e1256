// A subject is a server that gives a browser to each CDP connection.
import type { Engine } from '../chromium.ts';

export interface Server {
  name: string;
  kind: 'tabhutch' | 'pool' | 'browserless' | 'peer';
  /** Its ws:// address. */
  url: string;
  pid?: number;
  /** Opens its API, if it is tabhutch. */
  token?: string;
  /** How many browsers it keeps ready, where the harness set that. */
  minReady?: number;
}

export interface Subject extends Server {
  engine: Engine;
  browser: string;
  sandbox: 'on' | 'off' | 'unverified';
}

export interface Pressure {
  warm?: number;
  sandbox?: string;
}

/** Reads /pressure. Not every peer has it, and a dead subject shows in its samples, so failing is no error. */
export async function pressure({ url }: Server): Promise<Pressure | undefined> {
  const address = new URL(url);
  address.protocol = 'http:';
  address.pathname = '/pressure';
  try {
    const response = await fetch(address, { signal: AbortSignal.timeout(2000) });
    return (await response.json()) as Pressure;
  } catch {
    return undefined;
  }
}

export async function isStocked(server: Server): Promise<boolean> {
  if (!server.minReady) return true;
  return ((await pressure(server))?.warm ?? Infinity) >= server.minReady;
}
