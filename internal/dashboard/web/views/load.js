import { chart } from '../lib/chart.js';
import { h } from '../lib/dom.js';
import { bytes, number } from '../lib/format.js';
import { empty, heading, loaded } from '../lib/parts.js';
import { remote } from '../lib/remote.js';
import { account, call } from '../lib/server.js';
import { usageView } from './usage.js';

/** @type {import('../lib/chart.js').Chart[]} */
const serverCharts = [
  { title: 'Sessions awake', format: number, least: 2, series: [{ name: 'browsers', of: (s) => s.running }, { name: 'contexts', of: (s) => s.contexts }, { name: 'slots', of: (s) => s.slots, dashed: true }] },
  { title: 'Queue', format: number, least: 4, series: [{ name: 'waiting for a slot', of: (s) => s.queued }] },
  { title: 'Host', format: (value) => `${Math.round(value)}%`, least: 100, series: [{ name: 'CPU', of: (s) => Math.min(100, s.cpu) }, { name: 'memory', of: (s) => s.memory }] },
];

/** @type {import('../lib/chart.js').Chart[]} */
const usageCharts = [
  { title: 'CPU', format: number, least: 1, series: [{ name: 'cores', of: (s) => s.usage.cpu_ms / 1000 / s.seconds }] },
  { title: 'Memory', format: bytes, least: 2 ** 28, binary: true, series: [{ name: 'while awake', of: (s) => (s.usage.gib_hours * 3600 * 2 ** 30) / s.seconds }] },
  { title: 'Traffic a second', format: bytes, least: 2 ** 14, binary: true, series: [{ name: 'in', of: (s) => s.usage.bytes_in / s.seconds }, { name: 'out', of: (s) => s.usage.bytes_out / s.seconds }] },
];

/** @param {API.Load} load */
function charts({ samples }) {
  if (samples.length === 0) return empty('load', 'The server has only just started', 'The first reading comes within seconds.');
  // Sessions are metered every 2 s, so a rate over much less than a whole sample jumps about.
  const whole = samples.filter(({ seconds }, at) => seconds > 5 || at === 0);
  return [
    h('h2', {}, 'The server'), h('div.charts', {}, serverCharts.map((each) => chart(each, samples))),
    h('h2', {}, `Used by ${account.project || 'all projects'}`), h('div.charts', {}, usageCharts.map((each) => chart(each, whole))),
  ];
}

export const loadView = () => [
  heading('Load', 'Up to the last hour, in steps of ten seconds.'),
  loaded(remote('load', () => call('GET', 'v1/load'), { every: 3000 }), charts),
  h('h2', {}, 'This month'),
  usageView(),
];
