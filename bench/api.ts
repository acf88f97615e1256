// tabhutch's API, as far as the scenarios need it.
import type { Server } from './subjects/subject.ts';

export interface Session {
  id: string;
  state: string;
  ws_url: string;
  live_url: string;
  view_url: string;
  usage: { bytes_kept: number };
}

export async function send(server: Server, method: string, path: string, body?: string | Blob): Promise<Response> {
  const headers = { authorization: `Bearer ${server.token}` };
  const response = await fetch(new URL(path, server.url.replace('ws', 'http')), { method, headers, body });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export async function request<T>(server: Server, method: string, path: string, body?: object): Promise<T> {
  const response = await send(server, method, path, JSON.stringify(body));
  return (response.status === 204 ? {} : await response.json()) as T;
}

/** Calls a route beneath /v1/browsers. */
export const call = (server: Server, method: string, path: string, body?: object) => request<Session>(server, method, `/v1/browsers${path}`, body);

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}
