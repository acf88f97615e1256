import { copyButton } from '../lib/copy.js';
import { h } from '../lib/dom.js';
import { find, fleet, titleById, titleOf, watch, watchConnections } from '../lib/fleet.js';
import { bytes, cpuTime, duration } from '../lib/format.js';
import { ago, button, empty, heading, loaded, menu, notice, tabs } from '../lib/parts.js';
import { commandsOf, stateOf } from './commands.js';
import { filesView, recordingsView } from './files.js';
import { signInNotice } from './login.js';
import { consoleView, refusalsView } from './logs.js';
import { screen } from './screen.js';
import { sessionSnippets } from './snippets.js';

/** @import { Child } from '../lib/dom.js' */

const panes = [
  { name: 'console', label: 'Console', view: consoleView },
  { name: 'refused', label: 'Refused requests', view: refusalsView },
  { name: 'files', label: 'Files', view: filesView },
  { name: 'recordings', label: 'Recordings', view: recordingsView },
  { name: 'connect', label: 'Connect', view: sessionSnippets },
];

/** @param {API.Browser} session */
function networkOf({ network }) {
  if (!network) return '';
  if (network.mode === 'none') return 'None';
  const rules = [network.allow_hosts && `Only ${network.allow_hosts.join(', ') || 'no host'}`, network.block_hosts?.length && `Not ${network.block_hosts.join(', ')}`, network.proxy && `Through ${network.proxy}`];
  return rules.filter(Boolean).join('. ') || 'The server’s policy';
}

/** @param {API.Browser} session */
function facts(session) {
  const { usage, branch_of: parent } = session;
  /** @type {[string, Child][]} */
  const rows = [
    ['Project', session.project],
    ['Kind', [session.kind, session.size, session.isolation === 'context' && 'shared'].filter(Boolean).join(', ')],
    ['Made', ago(session.created_at)],
    ['Ends', session.expires_at ? `in ${duration(Date.parse(session.expires_at) - Date.now())}` : fleet.connections.has(session.id) && 'with its connection'],
    ['Clients', String(session.clients)],
    ['Memory', !!session.memory_bytes && bytes(session.memory_bytes)],
    ['CPU time', cpuTime(usage.cpu_ms)],
    ['Traffic', `${bytes(usage.bytes_in)} in, ${bytes(usage.bytes_out)} out`],
    ['Saved', session.saved_at && [ago(session.saved_at), `, ${bytes(usage.bytes_kept)}`]],
    ['Fidelity', session.fidelity],
    ['Profile', session.profile && [h('a', { href: '#/profiles' }, session.profile), session.profile_read_only && ', read only']],
    ['Branch of', parent && h('a', { href: `#/sessions/${parent}` }, titleById(parent))],
    ['Checkpoint', session.checkpoint && h('a', { href: '#/checkpoints' }, session.checkpoint)],
    ['Network', networkOf(session)],
    ['Labels', session.labels && Object.entries(session.labels).map((label) => h('span.chip', {}, label.join('=')))],
  ];
  const addresses = [['CDP address', session.cdp_url], ['WebSocket address', session.ws_url], ['Link to take over', session.live_url], ['Link to watch', session.view_url]];
  return h('aside.panel.about', { 'aria-label': 'About the session' },
    h('dl', {}, rows.map(([name, value]) => value && [h('dt', {}, name), h('dd', {}, value)])),
    // They are credentials, so they are copied and not shown.
    h('ul', {}, addresses.map(([name = '', address]) => address && h('li', {}, name, copyButton(name.replace(/^Link/, 'link'), address)))));
}

/** @param {API.Browser} session @param {string | undefined} tab */
function page(session, tab) {
  const pane = panes.find(({ name }) => name === tab) ?? /** @type {(typeof panes)[0]} */ (panes[0]);
  const commands = commandsOf(session).filter(({ label }) => label !== 'Take over');
  const [first, rest] = [commands.slice(0, -2), commands.slice(-2)];
  return [
    heading([titleOf(session), stateOf(session)], h('code', {}, session.id),
      first.map(({ label, icon, run }) => button(label, icon, run, { key: label, class: 'terse' })), h('span', { key: 'more' }, menu(session.id, 'More actions', rest))),
    h('div.stack', {}, signInNotice(session), session.save_error && notice('fail', `Its latest save failed: ${session.save_error}`), session.notes?.map((note) => notice('warn', note))),
    h('div.session', {}, screen(session), facts(session)),
    tabs('The session', pane.name, panes.map(({ name, label }) => ({ name, label, href: `#/sessions/${session.id}/${name}` }))),
    h('div', { key: pane.name }, pane.view(session)),
  ];
}

/** @param {string} id @param {string | undefined} tab */
export function sessionView(id, tab) {
  if (!fleet.listings) return loaded({ error: fleet.error }, () => null);
  if (!fleet.named.has(id)) watchConnections();
  const isId = id.startsWith('ses_');
  if (isId) watch(id);
  const session = isId ? find(id) : null;
  if (session === undefined) return loaded({}, () => null);
  if (session && session.state !== 'ended') return page(session, tab);
  const back = h('a.button', { href: '#/sessions' }, 'All sessions');
  return session ? empty('sessions', `${titleOf(session)} has ended`, `Reason: ${session.end_reason ?? 'unknown'}.`, back) : empty('search', 'There is no such session', 'It may have ended with its connection.', back);
}
