import { h, redraw } from '../lib/dom.js';
import { fleet, titleById, titleOf, watch, watchConnections } from '../lib/fleet.js';
import { age, bytes, plural } from '../lib/format.js';
import { icon } from '../lib/icons.js';
import { button, empty, heading, loaded, menu, paged } from '../lib/parts.js';
import { commandsOf, stateOf } from './commands.js';
import { askToCreate } from './create.js';
import { isVisible, observe, thumbnail } from './thumbnails.js';

const filter = { text: '', state: 'all', page: 0 };

/** @param {Partial<typeof filter>} change */
function narrow(change) {
  Object.assign(filter, change, { page: 0 });
  redraw();
}

/** @param {API.Browser} session */
const labelsOf = ({ labels = {} }) => Object.entries(labels).map((label) => label.join('='));

/** @param {API.Browser} session */
function card(session) {
  const { id, state } = session;
  if (isVisible(id)) watch(id);
  const picture = thumbnail(session);
  const tags = [
    session.project !== 'default' && session.project, fleet.connections.has(id) && 'connection', session.record && 'recording',
    session.profile && `profile ${session.profile}`, session.branch_of && `branch of ${titleById(session.branch_of)}`, session.checkpoint && 'from a checkpoint', ...labelsOf(session),
  ].filter(Boolean).join(' · ');
  return h('li.card', { key: id, id, made: observe, 'data-state': state },
    h('div.picture', {}, picture ? h('img', { src: picture, alt: '' }) : icon(state === 'asleep' ? 'sleep' : 'sessions')),
    h('div.name', {}, h('a', { href: `#/sessions/${id}`, title: titleOf(session) }, titleOf(session)), menu(id, `Actions for ${titleOf(session)}`, commandsOf(session))),
    h('div.facts', {}, stateOf(session),
      !!session.memory_bytes && h('span', { title: 'Memory' }, bytes(session.memory_bytes)), h('span', { title: `Made ${session.created_at}` }, age(session.created_at))),
    h('div.tags', { title: tags }, tags || session.kind));
}

/** @param {API.Browser} session */
function matches(session) {
  const text = [session.id, session.name, session.project, session.profile, ...labelsOf(session)].join(' ').toLowerCase();
  return filter.text.toLowerCase().split(/\s+/).every((word) => text.includes(word));
}

/** @param {API.Browser} session */
const groupOf = (session) => (session.state === 'starting' ? 'awake' : session.state);

/** @param {API.Browser[]} all */
function list(all) {
  if (all.length === 0) {
    return empty('sessions', 'No sessions yet', 'Make one here, or connect a client. Each appears as soon as it starts.', h('a.button', { href: '#/connect' }, icon('code'), 'Connect a client'));
  }
  const found = all.filter(matches);
  const within = (/** @type {string} */ state) => found.filter((session) => state === 'all' || groupOf(session) === state);
  const [shown, pager] = paged(within(filter.state), filter, 48);
  return [
    h('div.toolbar', {},
      h('label.search', {}, icon('search'), h('input', {
        type: 'search', 'aria-label': 'Filter sessions', placeholder: 'Name, label or project', made: (input) => (input.value = filter.text),
        oninput: (/** @type {{target: HTMLInputElement}} */ { target }) => narrow({ text: target.value }),
      }), h('kbd', { 'aria-hidden': 'true' }, '/')),
      h('div.segments', { role: 'group', 'aria-label': 'State' }, ['all', 'awake', 'paused', 'asleep'].map((state) =>
        h('button', { 'aria-pressed': String(filter.state === state), onclick: () => narrow({ state }) }, state, h('span.muted', {}, within(state).length.toLocaleString('en'))))),
      pager),
    shown.length > 0 ? h('ul.cards', { 'aria-label': 'Sessions' }, shown.map(card)) : empty('search', 'No session matches', 'Try other words, or another state.'),
  ];
}

export function sessionsView() {
  watchConnections();
  // Newest first, and never by state, so that a card does not move from under the pointer.
  const all = [...fleet.named.values(), ...fleet.connections.values()].sort((a, b) => Date.parse(b.created_at) - Date.parse(a.created_at));
  return [
    heading('Sessions', `${all.length > 0 ? `${plural(all.length, 'session')}. ` : ''}Looking at one never wakes it.`, button('New session', 'plus', () => askToCreate(), { class: 'primary' })),
    loaded(fleet.listings ? { data: all } : { error: fleet.error }, list),
  ];
}
