import { ask, choice, confirm, field, nameRule } from '../lib/dialog.js';
import { h } from '../lib/dom.js';
import { fleet } from '../lib/fleet.js';
import { bytes } from '../lib/format.js';
import { ago, badge, button, empty, heading, loaded, menu, paged, table } from '../lib/parts.js';
import { call, download } from '../lib/server.js';
import { profileList, projectField } from './create.js';
import { askToSignIn } from './login.js';

const place = { page: 0 };

/** @param {{name: string, project: string}} profile */
const pathOf = ({ name, project }, query = {}) => `v1/profiles/${encodeURIComponent(name)}?${new URLSearchParams({ project, ...query })}`;

const askToImport = () => ask({
  title: 'Import a profile',
  body: () => [
    field('Profile', 'name', { ...nameRule, required: true }, 'If it exists, the file becomes its newest version.'),
    field('File', 'file', { type: 'file', required: true }, 'Playwright’s storage state, cookies.txt, browserserve’s JSON, or an archive.'),
    projectField(),
  ],
  submit: 'Import',
  async run(value, form) {
    await call('PUT', pathOf({ name: value('name'), project: value('project') }), /** @type {File} */ (form.get('file')));
    return `Imported ${value('name')}.`;
  },
});

/** @param {API.Profile} profile */
const askToExport = (profile) => ask({
  title: `Export ${profile.name}`,
  body: () => [
    h('p', {}, 'The file is not encrypted. Whoever has it has these logins.'),
    choice('Format', 'format', [['archive', 'Archive: everything'], ['storageState', 'Playwright’s storage state: cookies and localStorage'], ['cookies.txt', 'cookies.txt: only cookies']]),
  ],
  submit: 'Export',
  run: (value) => download(pathOf(profile, { format: value('format') }), profile.name + ({ archive: '.tar.zst', storageState: '.json' }[value('format')] ?? '.txt')),
});

/** @param {API.Profile} profile */
const askToDelete = (profile) => confirm(`Delete ${profile.name}?`, 'Every version of it is wiped, and its logins with them.', 'Delete', async () => {
  await call('DELETE', pathOf(profile));
  return `Deleted ${profile.name}.`;
});

/** @param {API.Profile} profile */
function row(profile) {
  const { name, project } = profile;
  const newest = profile.versions?.[0];
  const writer = [...fleet.named.values()].find((session) => session.profile === name && session.project === project && !session.profile_read_only);
  const state = profile.save_error ? badge('fail', 'not saved') : profile.in_use ? badge('awake', 'in use') : badge('asleep', 'free');
  return {
    key: `${project}/${name}`,
    cells: [
      [h('b.breaks', {}, name), [profile.save_error, ...(newest?.notes ?? [])].map((note) => note && h('small.muted', {}, note))],
      project, writer ? h('a.plain', { href: `#/sessions/${writer.id}`, title: 'Open its session' }, state) : state,
      profile.versions?.length ?? 0, bytes(profile.bytes), newest ? ago(newest.saved_at) : 'never',
      menu(`${project}/${name}`, `Actions for ${name}`, [
        { label: 'Sign in again', icon: 'pointer', run: () => askToSignIn(profile) },
        { label: 'Export', icon: 'download', run: () => askToExport(profile) },
        { label: 'Delete', icon: 'trash', danger: true, run: () => askToDelete(profile) },
      ]),
    ],
  };
}

export const profilesView = () => [
  heading('Profiles', 'Stored logins, encrypted on the server.', button('Import', 'upload', askToImport), button('Sign in once and save', 'plus', () => askToSignIn(), { class: 'primary' })),
  loaded(profileList(), (profiles) => {
    if (profiles.length === 0) return empty('profile', 'No profiles yet', 'Sign in to a site once, by hand, and every session that uses the profile starts signed in.');
    const [shown, pager] = paged(profiles, place, 100);
    return [table(['Profile', '?Project', 'State', '>?Versions', '>?Size', '>Saved', '>'], shown.map(row)), pager];
  }),
];
