import { h } from '../lib/dom.js';
import { plural } from '../lib/format.js';
import { badge, heading, loaded, notice } from '../lib/parts.js';
import { remote } from '../lib/remote.js';
import { call } from '../lib/server.js';

/** What a finding has between backticks is a command. @param {string} text */
const withCode = (text) => text.split('`').map((part, at) => (at % 2 ? h('code', {}, part) : part));

/** @param {API.Findings} report */
function findingsView({ findings, version }) {
  const [failed = [], warned = [], fine = []] = ['fail', 'warn', 'ok'].map((status) => findings.filter((finding) => finding.status === status));
  const summary = failed.length > 0 ? notice('fail', `${plural(failed.length, 'check')} failed, so sessions may not work.`)
    : notice('info', warned.length > 0 ? `The server works, with ${plural(warned.length, 'warning')}.` : 'Every check passed.');
  return [
    summary,
    h('ul.panel.findings', {}, [...failed, ...warned, ...fine].map(({ check, status, detail, remedy }) =>
      h('li', { key: check }, badge(status), h('b', {}, check), h('div', {}, h('p', {}, withCode(detail)), remedy && h('p.remedy', {}, h('b', {}, 'Fix: '), withCode(remedy)))))),
    h('p.muted', {}, `Version ${version}. On the host, `, h('code', {}, 'tabhutch doctor'), ' also launches each kind of browser, and checks the fonts.'),
  ];
}

export const doctorView = () => [
  heading('Doctor', 'What the running server finds of its host.'),
  loaded(remote('doctor', () => call('GET', 'v1/doctor'), { every: 5000 }), findingsView),
];
