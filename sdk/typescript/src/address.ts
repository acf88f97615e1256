// Where the server is.
import { execFile } from 'node:child_process';
import { UnreachableError } from './errors.ts';

export interface Address {
  /** It has no query, and no credentials. */
  origin: string;
  prefix: string;
  project: string | undefined;
  token: string;
  socket: string | undefined;
}

export function parseAddress(text: string, token: string, socket?: string): Address {
  const url = URL.parse(text);
  if (!url || !/^(http|ws)s?:$/.test(url.protocol)) throw new TypeError("the server's address must be an http, https, ws or wss URL");
  return {
    origin: url.origin.replace(/^ws/, 'http'),
    prefix: url.pathname.replace(/\/+$/, ''),
    project: url.searchParams.get('project') ?? undefined,
    token: (url.searchParams.get('token') || token).trim(),
    socket,
  };
}

/** Asks the tabhutch command for this user's running server, or else for the daemon, which it starts. */
export function findLocal(): Promise<Address> {
  const binary = process.env.TABHUTCH_BIN || 'tabhutch';
  return new Promise((resolve, reject) => {
    execFile(binary, ['daemon', 'reach', '--json'], (error, stdout, stderr) => {
      try {
        const { url, token, socket } = JSON.parse(stdout) as { url: string; token: string; socket?: string };
        resolve(parseAddress(url, token, socket));
      } catch {
        reject(new UnreachableError(typeof error?.code === 'string'
          ? `cannot run ${binary}: ${error.code}; set TABHUTCH_URL to a server, or TABHUTCH_BIN to the tabhutch binary`
          : `${binary} found no server: ${stderr.trim() || 'it gave no address'}`));
      }
    });
  });
}
