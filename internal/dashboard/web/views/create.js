import { ask, choice, chosen, field, nameRule, tick } from '../lib/dialog.js';
import { h } from '../lib/dom.js';
import { refresh, titleOf } from '../lib/fleet.js';
import { remote } from '../lib/remote.js';
import { account, call, listAll, request, sessionPath } from '../lib/server.js';
import { toast } from '../lib/toasts.js';

/** @returns {import('../lib/remote.js').Remote<API.UsageReport>} */
export const usageReport = () => remote('usage', () => call('GET', 'v1/usage'), { every: 5000 });

/** @returns {import('../lib/remote.js').Remote<API.Profile[]>} */
export const profileList = () => remote('profiles', () => listAll('profiles'), { every: 5000 });

/** It is there only when there is a choice. */
export function projectField() {
  const others = (usageReport().data?.projects ?? []).map(({ name }) => name).filter((name) => name !== 'default');
  return !account.project && others.length > 0 && choice('Project', 'project', ['default', ...others].map((name) => [name, name]));
}

export const addressField = (hint = '') => field('Page to open', 'address', { inputmode: 'url', placeholder: 'example.com' }, hint);

/** @param {string} typed */
function pageAddress(typed) {
  const local = /^(localhost|[\d.]+|\[.*\])(:\d+)?(\/|$)/.test(typed);
  const address = /^[a-z][a-z\d+.-]*:(?!\d+(\/|$))/i.test(typed) ? typed : `${local ? 'http' : 'https'}://${typed}`;
  if (!URL.canParse(address)) throw new Error('the page to open is not a web address');
  return address;
}

/**
 * Makes a session, and shows it. A page that will not open is reported, and leaves the session be.
 * @param {Record<string, unknown>} fields Empty ones are left out.
 * @param {string} project
 * @param {string} page
 */
export async function create(fields, project, page) {
  const url = page && pageAddress(page);
  const answer = await request('POST', `v1/browsers?${new URLSearchParams({ project })}`, Object.fromEntries(Object.entries(fields).filter(([, value]) => value)));
  /** @type {API.Browser} */
  const session = await answer.json();
  if (answer.status === 200) toast(`${titleOf(session)} was there already, and has been woken as it was.`);
  else if (url) {
    const failed = (/** @type {{message: string} | undefined} */ error) => error && toast(`The page did not open: ${error.message}`, 'fail');
    call('POST', `${sessionPath(session.id)}/actions`, { steps: [{ op: 'navigate', url }] }).then((/** @type {API.Results} */ done) => failed(done.results[0]?.error), failed);
  }
  await refresh(session.id);
  location.hash = `#/sessions/${session.id}`;
  return session;
}

function furtherFields() {
  const project = chosen('project') ?? (account.project || 'default');
  const profiles = (profileList().data ?? []).filter((profile) => profile.project === project);
  return [
    addressField(),
    projectField(),
    h('div.pair', {},
      choice('Kind', 'kind', [['', 'Headless Chromium'], ['chromium', 'Chromium on a screen'], ['lightpanda', 'Lightpanda']]),
      choice('Isolation', 'isolation', [['', 'The server’s default'], ['process', 'Its own browser'], ['context', 'A shared browser']]),
      choice('Profile', 'profile', [['', 'None'], ...profiles.map(({ name }) => /** @type {[string, string]} */ ([name, name]))]),
      choice('Delete it after', 'ttl', [['', 'Never'], ['3600', 'An hour'], ['86400', 'A day'], ['604800', 'A week']])),
    !!chosen('profile') && tick('Only read the profile', 'readOnly'),
  ];
}

/** @param {API.Checkpoint} [checkpoint] what it starts from, and takes its other fields from */
export const askToCreate = (checkpoint) => ask({
  title: checkpoint ? 'New session from a checkpoint' : 'New session',
  body: () => [field('Name', 'name', nameRule, 'Optional. Clients can find it by this.'), !checkpoint && furtherFields(), tick('Record a video', 'record')],
  submit: 'Create',
  async run(value) {
    await create({
      name: value('name'), kind: value('kind'), isolation: value('isolation'), ttl_seconds: Number(value('ttl')), record: !!value('record'),
      profile: value('profile'), profile_read_only: !!value('profile') && !!value('readOnly'), checkpoint: checkpoint?.id,
    }, checkpoint?.project ?? value('project'), value('address'));
  },
});
