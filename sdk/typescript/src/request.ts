// Requests and replies, and the rules for repeating one. Nothing here does I/O.
import { ApiError, BadRequestError, BusyError, ConflictError, ForbiddenError, NotFoundError, UnauthorizedError, UnreachableError } from './errors.ts';
import type { Exec, Steps } from './generated/models.ts';

export interface Request {
  method: string;
  path: string;
  query?: Record<string, string | number | boolean | string[] | undefined>;
  fields?: object;
  content?: Uint8Array | string;
  headers?: Record<string, string>;
  /** A 503 is an answer like any other. */
  unready?: boolean;
  /** How long a stream may rightly say nothing. */
  silenceMs?: number;
}

export interface Reply {
  status: number;
  content: Buffer;
  json<T>(): T;
}

export function reply(status: number, content: Buffer): Reply {
  const json = <T>() => {
    try {
      return JSON.parse(content.toString()) as T;
    } catch {
      throw new ApiError(status, '', 'the answer is not JSON; is the address that of a tabhutch server?');
    }
  };
  return { status, content, json };
}

/** Escapes text so that it is one element of a path, whatever it holds. */
export function segment(text: string): string {
  if (!text) throw new TypeError('an id, a name or a part of a path is empty');
  return /^\.+$/.test(text) ? text.replaceAll('.', '%2E') : encodeURIComponent(text);
}

export const segments = (path: string) => path.split('/').map(segment).join('/');

export function target({ path, query }: Request, project: string | undefined): string {
  const all = new URLSearchParams();
  for (const [name, values] of Object.entries({ ...query, project })) {
    for (const value of [values ?? []].flat()) all.append(name, String(value));
  }
  return all.size > 0 ? `${path}?${all.toString()}` : path;
}

/** How long the request itself lets the server work. */
export function allowanceMs({ fields, query, silenceMs = 0 }: Request): number {
  const { steps, timeout_ms, cmd, timeout_seconds } = (fields ?? {}) as Partial<Steps & Exec>;
  if (steps) return timeout_ms || steps.reduce((sum, step) => sum + (step.timeout_ms ?? 10_000), 0);
  if (cmd) return (timeout_seconds || 600) * 1000;
  return silenceMs + Number(query?.timeout ?? 0);
}

export function refusal(status: number, content: Buffer, retryAfter = ''): ApiError {
  let body = { error: '', detail: "the answer is not tabhutch's; check the address, and any proxy before it" };
  try {
    const { error, detail } = JSON.parse(content.toString()) as Record<string, unknown>;
    if (typeof error === 'string' && typeof detail === 'string') body = { error, detail };
  } catch {
    // The status is all that is known.
  }
  const kinds: Record<number, typeof ApiError> = { 400: BadRequestError, 401: UnauthorizedError, 403: ForbiddenError, 404: NotFoundError, 409: ConflictError, 429: BusyError, 503: BusyError };
  const ms = /^\d+$/.test(retryAfter) ? Number(retryAfter) * 1000 : Math.max(0, Date.parse(retryAfter) - Date.now());
  return new (kinds[status] ?? ApiError)(status, body.error, body.detail, Number.isNaN(ms) ? undefined : ms);
}

// The server refuses with these before it begins anything.
const notAdmitted = ['pressure', 'thread_limit', 'queue_full', 'queue_timeout', 'launch_failed'];
// These are also what a session that ends beneath a request gives.
const cutShort = ['draining', 'limit_reached'];
const longestPauseMs = 60_000;

/** How long to wait before repeating a request, unless that could repeat its effect, or would not help. */
export function pauseAfter({ method, path }: Request, failure: unknown, sent: boolean, attempt: number): number | undefined {
  const backoff = Math.min(100 * 2 ** attempt, 5000) * (1 + Math.random() / 4);
  if (failure instanceof UnreachableError) return !sent || method === 'GET' ? backoff : undefined;
  if (!(failure instanceof BusyError)) return undefined;
  const worksPages = /\/(actions|exec)$/.test(path) || !path.startsWith('/v1/');
  const safe = method === 'GET' || notAdmitted.includes(failure.code) || (cutShort.includes(failure.code) && !worksPages);
  const pause = (failure.retryAfterMs ?? 0) + backoff;
  return safe && pause <= longestPauseMs ? pause : undefined;
}
