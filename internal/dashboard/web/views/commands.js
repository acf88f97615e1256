// What can be done to a session, from its card or its own page.
import { ask, confirm, field } from '../lib/dialog.js';
import { h, redraw } from '../lib/dom.js';
import { fleet, refresh, titleOf } from '../lib/fleet.js';
import { plural } from '../lib/format.js';
import { badge } from '../lib/parts.js';
import { call, sessionPath } from '../lib/server.js';
import { attempt } from '../lib/toasts.js';
import { release, takeOver } from './screen.js';

/** What is being done to each session. @type {Map<string, string>} */
const pending = new Map();

/** @param {API.Browser} session */
export const stateOf = (session) => (pending.has(session.id) ? badge('starting', `${pending.get(session.id)}…`) : badge(session.state));

/** @param {API.Browser} session @param {string} doing @param {string} action @param {object} [body] */
async function post({ id }, doing, action, body) {
  pending.set(id, doing);
  redraw();
  try {
    const answer = await call('POST', `${sessionPath(id)}/${action}`, body);
    await refresh(id);
    return answer;
  } finally {
    pending.delete(id);
  }
}

/** @param {API.Browser} session @returns {Promise<API.Browser>} */
export function sleep(session) {
  release(); // a live view would wake it again
  return post(session, 'saving', 'sleep');
}

/** @param {API.Browser} session */
export async function remove({ id }) {
  await call('DELETE', sessionPath(id));
  fleet.named.delete(id);
  fleet.connections.delete(id);
}

/** @param {API.Browser} session */
const askToBranch = (session) => ask({
  title: `Branch ${titleOf(session)}`,
  body: () => [h('p', {}, 'Each branch is a new session that carries on from where this one is now.'), field('Branches', 'count', { type: 'number', min: 1, max: 256, value: 1, required: true })],
  submit: 'Branch',
  async run(value) {
    const { browsers } = await post(session, 'branching', 'branch', { count: Number(value('count')) });
    return `Made ${plural(browsers.length, 'new session')} from ${titleOf(session)}.`;
  },
});

/** @param {API.Browser} session */
const askToRotate = (session) => confirm(`Rotate the addresses of ${titleOf(session)}?`, 'Every address and link to it stops working, and its clients are disconnected. It keeps its tabs and logins.', 'Rotate', async () => {
  await post(session, 'rotating', 'rotate-url');
  return `${titleOf(session)} has new addresses.`;
});

/** @param {API.Browser} session */
const askToDelete = (session) => confirm(`Delete ${titleOf(session)}?`, 'Its clients are disconnected, and its tabs, files and recordings are wiped. Its checkpoints and its profile stay.', 'Delete', async () => {
  await remove(session);
  if (location.hash.includes(session.id)) location.hash = '#/sessions';
  return `Deleted ${titleOf(session)}.`;
});

/** @param {API.Browser} session */
export function commandsOf(session) {
  const named = fleet.named.has(session.id);
  const copies = named && session.kind !== 'lightpanda';
  const checkpoint = async () => {
    await post(session, 'saving', 'checkpoints');
    return `Saved a checkpoint of ${titleOf(session)}.`;
  };
  /** @type {(import('../lib/parts.js').Command | false)[]} */
  const commands = [
    !!session.live_url && { label: 'Take over', icon: 'pointer', run: () => takeOver(session.id) },
    named && session.state !== 'awake' && { label: 'Wake', icon: 'play', run: () => attempt(async () => void (await post(session, 'waking', 'wake'))) },
    named && session.state !== 'asleep' && { label: 'Sleep', icon: 'sleep', run: () => attempt(async () => void (await sleep(session))) },
    copies && { label: 'Checkpoint', icon: 'checkpoint', run: () => attempt(checkpoint) },
    copies && { label: 'Branch', icon: 'branch', run: () => askToBranch(session) },
    named && { label: 'Rotate addresses', icon: 'rotate', run: () => askToRotate(session) },
    { label: 'Delete', icon: 'trash', danger: true, run: () => askToDelete(session) },
  ];
  return commands.filter((command) => command !== false);
}
