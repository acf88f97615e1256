import { h } from '../lib/dom.js';
import { clock } from '../lib/format.js';
import { empty, loaded, notice, paged } from '../lib/parts.js';
import { remote } from '../lib/remote.js';
import { call, sessionPath } from '../lib/server.js';

const place = { of: '', page: 0 };

/** @param {API.Browser} session @param {string} what */
function read({ id, state }, what) {
  const path = `${sessionPath(id)}/${what}`;
  if (place.of !== path) Object.assign(place, { of: path, page: 0 });
  return remote(path, () => call('GET', path), { every: state === 'awake' ? 2000 : Infinity, version: state });
}

/** Newest first. @param {{time: string, tone: string, label: string, text: string, source?: string}[]} lines */
function log(lines) {
  const [shown, pager] = paged(lines.toReversed(), place, 100);
  return [h('ol.panel.log', {}, shown.map(({ time, tone, label, text, source }) =>
    h('li', { 'data-state': tone }, h('time.muted', { datetime: time }, clock(time)), h('span.level', {}, label), h('pre', {}, text), source && h('span.source.muted', { title: source }, source)))), pager];
}

/** @type {Record<string, string>} */
const tones = { error: 'fail', warning: 'warn' };

/** @param {API.Browser} session */
export const consoleView = (session) => loaded(read(session, 'console'), (/** @type {API.Console} */ { entries, fresh }) => {
  if (!entries?.length) return empty('code', 'Nothing in the console', fresh ? 'What its pages log appears here.' : 'The console is read only while the session is awake.');
  return [
    !fresh && notice('info', 'The session is not awake. These are the entries that were last read.'),
    log(entries.map(({ time, level, text, url }) => ({ time, tone: tones[level] ?? 'plain', label: level, text, source: url }))),
  ];
});

/** @param {API.Browser} session */
export const refusalsView = (session) => loaded(read(session, 'refusals'), (/** @type {API.Refusals} */ { refusals }) => {
  if (!refusals?.length) return empty('shield', 'Nothing was refused', 'Connections that the network policy stops appear here, with the rule.');
  return log(refusals.map(({ time, rule, reason }) => ({ time, tone: 'plain', label: rule, text: reason })));
});
