import { ask, field, tick } from '../lib/dialog.js';
import { h } from '../lib/dom.js';
import { bytes, cpuTime, number } from '../lib/format.js';
import { button, loaded, paged, table } from '../lib/parts.js';
import { account, call } from '../lib/server.js';
import { usageReport } from './create.js';

const place = { page: 0 };

/** @type {{name: Exclude<keyof API.Limits, 'proxies'>, column: string, label: string, unit: number, format: (value: number) => string}[]} */
const meters = [
  { name: 'sessions_awake', column: '>Awake', label: 'Sessions awake at once', unit: 1, format: number },
  { name: 'cpu_ms', column: '>CPU time', label: 'CPU hours a month', unit: 3600e3, format: cpuTime },
  { name: 'gib_hours', column: '>?GiB-hours', label: 'GiB-hours a month', unit: 1, format: number },
  { name: 'bytes_out', column: '>?Sent', label: 'GiB sent a month', unit: 2 ** 30, format: bytes },
  { name: 'bytes_kept', column: '>?Kept', label: 'GiB kept', unit: 2 ** 30, format: bytes },
];

/** @param {API.Project} project */
const askForLimits = ({ name: project, limits }) => ask({
  title: `Limits of ${project}`,
  body: () => [
    h('div.pair', {}, meters.map(({ name, label, unit }) =>
      field(label, name, { type: 'number', min: 0, step: name === 'sessions_awake' ? 1 : 'any', placeholder: 'No limit', value: limits[name] === undefined ? '' : limits[name] / unit }))),
    tick('Sessions may name an upstream proxy', 'proxies', limits.proxies !== false),
  ],
  submit: 'Save',
  async run(value) {
    const given = meters.filter(({ name }) => value(name)).map(({ name, unit }) => [name, unit === 1 ? Number(value(name)) : Math.round(Number(value(name)) * unit)]);
    await call('PUT', `v1/projects/${project}/limits`, { ...Object.fromEntries(given), proxies: value('proxies') ? undefined : false });
    return `Saved the limits of ${project}.`;
  },
});

/** @param {API.Project} project */
const meterCells = ({ usage, limits, sessions_awake: awake }) => meters.map(({ name, format }) => {
  const [used, limit] = [name === 'sessions_awake' ? awake : usage[name], limits[name]];
  if (limit === undefined) return format(used);
  const share = limit > 0 ? Math.min(1, used / limit) : 1;
  return h('span.meter', { vars: { share }, 'data-state': share === 1 ? 'fail' : share > 0.8 ? 'warn' : 'ok' }, format(used), h('span.muted', {}, ` of ${format(limit)}`));
});

export const usageView = () => loaded(usageReport(), ({ projects }) => {
  const [shown, pager] = paged(projects, place, 50);
  /** @type {[column: string, cell: (project: API.Project) => import('../lib/dom.js').Child][]} */
  const further = [];
  if (projects.some(({ usage }) => usage.cost)) further.push(['>Cost', ({ usage }) => (usage.cost ?? 0).toFixed(2)]);
  if (!account.project) further.push(['>', (project) => button('Limits', null, () => askForLimits(project), { 'aria-label': `Limits of ${project.name}` })]);
  return [table(['Project', ...meters.map(({ column }) => column), ...further.map(([column]) => column)], shown.map((project) => ({
    key: project.name, cells: [h('b.breaks', {}, project.name), ...meterCells(project), ...further.map(([, cell]) => cell(project))],
  }))), pager];
});
