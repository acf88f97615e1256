// Every session that the account sees, kept up to date from /v1/events. Nothing here wakes one.
import { redraw } from './dom.js';
import { reloadAll, remote } from './remote.js';
import { call, listAll, Refusal, request, sessionPath } from './server.js';

export const fleet = {
  /** Those that outlive their clients. @type {Map<string, API.Browser>} */
  named: new Map(),
  /** Those that end with their connection. @type {Map<string, API.Browser>} */
  connections: new Map(),
  /** Those that were asked for and have ended, or null if the server has no record. @type {Map<string, API.Browser | null>} */
  ended: new Map(),
  /** Counts the times that the server has been listed. */
  listings: 0,
  /** Why the server is not being followed. @type {unknown} */
  error: undefined,
};

/** @param {string} id */
export const find = (id) => fleet.named.get(id) ?? fleet.connections.get(id) ?? fleet.ended.get(id);

/** @param {{id: string, name?: string}} session */
export const titleOf = ({ id, name }) => name || id.slice(0, 12);

/** @param {string} id */
export const titleById = (id) => titleOf(find(id) ?? { id });

/** @param {API.Browser[] | null} sessions */
const byId = (sessions) => new Map(sessions?.map((session) => [session.id, session]));

/** @type {Promise<unknown>} */
let last = Promise.resolve();

/** Changes take turns, so that a slow answer cannot undo a later event. @param {() => Promise<void>} change */
function inTurn(change) {
  const done = last.then(change).finally(redraw);
  last = done.catch(() => {}); // its caller is told
  return done;
}

/** @param {string} id */
async function look(id) {
  try {
    /** @type {API.Browser} */
    const session = await call('GET', sessionPath(id));
    if (session.state !== 'ended') return void fleet.named.set(id, session);
    fleet.ended.set(id, session);
  } catch (error) {
    if (!(error instanceof Refusal && error.status === 404)) throw error;
    fleet.ended.set(id, null);
  }
  fleet.named.delete(id);
}

/** @param {string} id */
export const refresh = (id) => inTurn(() => look(id));

async function listConnections() {
  fleet.connections = byId((await call('GET', 'v1/connections')).browsers);
}

async function listNamed() {
  fleet.named = byId(await listAll('browsers'));
}

/** Sessions of connections have no events. */
export const watchConnections = () => remote('connections', () => inTurn(listConnections), { every: 2000 });

/** Events tell only of states, so the memory and addresses of a session that is shown are asked for. @param {string} id */
export function watch(id) {
  if (fleet.connections.has(id) || fleet.ended.has(id)) return;
  const state = find(id)?.state;
  remote(`session ${id}`, () => refresh(id), { every: state === 'awake' ? 3000 : 15_000, version: state });
}

/** @type {API.Event[]} */
const events = [];

async function applyEvents() {
  const unknown = new Set();
  for (const { id, state } of events.splice(0)) {
    const known = fleet.named.get(id);
    if (state === 'ended') {
      fleet.named.delete(id);
      unknown.delete(id);
    } else if (known) Object.assign(known, { state }, state === 'asleep' && { memory_bytes: 0, clients: 0 });
    else unknown.add(id);
  }
  await (unknown.size > 20 ? listNamed() : Promise.all([...unknown].map(look)));
}

/** The server sends something every 20 s. */
const silence = 50_000;

/** @param {AbortController} stream */
async function readEvents(stream) {
  const answer = await request('GET', 'v1/events', undefined, stream.signal);
  const reader = /** @type {ReadableStream} */ (answer.body).pipeThrough(new TextDecoderStream()).getReader();
  await inTurn(async () => void (await Promise.all([listNamed(), listConnections()])));
  if (fleet.error || !fleet.listings) fleet.listings++;
  if (fleet.error) reloadAll();
  fleet.error = undefined;
  for (let rest = ''; ;) {
    const timer = setTimeout(() => stream.abort(), silence);
    const { done, value } = await reader.read().finally(() => clearTimeout(timer));
    if (done) return;
    const lines = (rest + value).split('\n');
    rest = lines.pop() ?? '';
    events.push(...lines.filter((line) => line.startsWith('data:')).map((line) => JSON.parse(line.slice('data:'.length))));
    await inTurn(applyEvents);
  }
}

/** Follows the server for good. A hidden tab lets go, because a browser has only six connections to a host for all its tabs. */
export async function follow() {
  let stream = new AbortController();
  document.addEventListener('visibilitychange', () => document.hidden && stream.abort());
  for (;;) {
    while (document.hidden) await new Promise((shown) => document.addEventListener('visibilitychange', shown, { once: true }));
    stream = new AbortController();
    await readEvents(stream).catch((error) => {
      if (!stream.signal.aborted) fleet.error = error instanceof Refusal ? error : new Refusal(0, 'the connection to the server was lost');
    });
    stream.abort();
    redraw();
    await new Promise((passed) => setTimeout(passed, 1000));
  }
}
