import { confirm } from '../lib/dialog.js';
import { h } from '../lib/dom.js';
import { find, fleet, titleById, titleOf, watch } from '../lib/fleet.js';
import { bytes } from '../lib/format.js';
import { icon } from '../lib/icons.js';
import { ago, badge, empty, heading, loaded, menu, paged } from '../lib/parts.js';
import { remote } from '../lib/remote.js';
import { call, listAll } from '../lib/server.js';
import { commandsOf, stateOf } from './commands.js';
import { askToCreate } from './create.js';

/** @typedef {{id: string, time: number, children: Node[], checkpoint?: API.Checkpoint}} Node A checkpoint, or else a session. */
/** @typedef {{node: Node, rails: boolean[]}} Row For each level above it, `rails` says whether more rows hang from that. */

const place = { page: 0 };

/**
 * A checkpoint hangs from its session, and a session from the checkpoint or the session that it started from.
 * @param {API.Checkpoint[]} checkpoints
 * @returns {Node[]} the roots that have anything beneath them, newest first
 */
function forest(checkpoints) {
  const saved = new Map(checkpoints.map((checkpoint) => [checkpoint.id, checkpoint]));
  /** @type {Map<string, Node>} */
  const nodes = new Map();
  /** @type {Node[]} */
  const roots = [];
  /** @param {string} id @returns {Node} */
  const add = (id) => {
    const known = nodes.get(id);
    if (known) return known;
    const [checkpoint, session] = [saved.get(id), find(id)];
    const node = { id, checkpoint, children: [], time: Date.parse((checkpoint ?? session)?.created_at ?? '') || 0 };
    nodes.set(id, node);
    const parent = checkpoint?.session ?? session?.branch_of ?? saved.get(session?.checkpoint ?? '')?.id;
    (parent ? add(parent).children : roots).push(node);
    return node;
  };
  for (const id of [...saved.keys(), ...fleet.named.keys()]) add(id);
  return roots.filter(({ children }) => children.length > 0).sort((a, b) => b.time - a.time);
}

/** @param {Node} node @param {boolean[]} rails @returns {Row[]} */
function rowsOf(node, rails = []) {
  const children = node.children.toSorted((a, b) => a.time - b.time);
  return [{ node, rails }, ...children.flatMap((child, at) => rowsOf(child, [...rails, at < children.length - 1]))];
}

/** @param {API.Checkpoint} checkpoint */
function checkpointCells(checkpoint) {
  const { id } = checkpoint;
  const remove = async () => void (await call('DELETE', `v1/checkpoints/${id}`));
  return [
    icon('checkpoint'), h('code.title', { title: checkpoint.notes?.join('\n') }, id),
    h('span.muted.optional', {}, `${checkpoint.fidelity}, ${bytes(checkpoint.bytes)}`), h('span.when.muted', {}, ago(checkpoint.created_at)),
    menu(id, `Actions for ${id}`, [
      { label: 'Start a session', icon: 'play', run: () => askToCreate(checkpoint) },
      { label: 'Delete', icon: 'trash', danger: true, run: () => confirm('Delete this checkpoint?', 'Sessions that started from it keep what they have.', 'Delete', remove) },
    ]),
  ];
}

/** @param {string} id */
function sessionCells(id) {
  const live = fleet.named.get(id);
  if (!live) watch(id);
  const session = find(id);
  return [
    icon(session?.branch_of ? 'branch' : 'sessions'),
    live ? h('a.title', { href: `#/sessions/${id}` }, titleOf(live)) : h('span.title.muted', {}, titleById(id)),
    live ? stateOf(live) : badge('ended'), h('span.when.muted', {}, session && ago(session.created_at)),
    live ? menu(id, `Actions for ${titleOf(live)}`, commandsOf(live)) : h('span.square'),
  ];
}

/** A long line of descent is not indented for ever. */
const deepest = 12;

/** @param {Row} row */
const rowView = ({ node, rails }) => h('li', { key: node.id, 'aria-level': rails.length + 1 },
  rails.slice(-deepest).map((more, at, shown) => h('span.rail', { class: `${more ? 'more' : ''} ${at === shown.length - 1 ? 'turns' : ''}` })),
  node.checkpoint ? checkpointCells(node.checkpoint) : sessionCells(node.id));

export function checkpointsView() {
  const checkpoints = remote('checkpoints', () => listAll('checkpoints'), { every: 3000 });
  return [
    heading('Checkpoints', 'Where each session came from: its checkpoints, and the branches that carry on from it.'),
    loaded(fleet.listings ? checkpoints : { error: fleet.error }, (all) => {
      const [shown, pager] = paged(forest(all).flatMap((root) => rowsOf(root)), place, 100);
      if (shown.length === 0) return empty('branch', 'No checkpoints or branches yet', 'Open a session, and choose Checkpoint to save it as it is, or Branch to copy it.');
      return [h('ul.panel.tree', { 'aria-label': 'Checkpoints and branches' }, shown.map(rowView)), pager];
    }),
  ];
}
