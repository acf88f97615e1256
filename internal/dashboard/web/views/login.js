// "Sign in once and save" is an ordinary session with a profile, and a label by which any tab can tell.
import { ask, field, nameRule } from '../lib/dialog.js';
import { h } from '../lib/dom.js';
import { button, notice } from '../lib/parts.js';
import { attempt } from '../lib/toasts.js';
import { remove, sleep } from './commands.js';
import { addressField, create, projectField } from './create.js';
import { takeOver } from './screen.js';

/** One that is walked away from gives its profile back after this. */
const patienceSeconds = 3600;

/** @param {API.Profile} [profile] one to sign in to again */
export const askToSignIn = (profile) => ask({
  title: 'Sign in once and save',
  body: () => [
    h('p', {}, 'You get a browser to sign in with. Sessions that use the profile then start signed in.'),
    field('Profile', 'profile', { ...nameRule, required: true, value: profile?.name, readonly: !!profile }, profile ? '' : 'It is made if it is new.'),
    addressField('Optional. The browser has an address bar too.'),
    !profile && projectField(),
  ],
  submit: 'Open a browser',
  async run(value) {
    const fields = { profile: value('profile'), labels: { purpose: 'sign-in' }, ttl_seconds: patienceSeconds };
    takeOver((await create(fields, profile?.project ?? value('project'), value('address'))).id);
  },
});

let saving = false;

/** The session is deleted only once its profile is known to be saved. @param {API.Browser} session */
async function finish(session) {
  if (saving) return;
  saving = true;
  try {
    const { save_error: failure } = await sleep(session);
    if (failure) throw new Error(`the profile was not saved: ${failure}`);
    await remove(session);
  } finally {
    saving = false;
  }
  location.hash = '#/profiles';
  return `Saved the profile ${session.profile}.`;
}

/** @param {API.Browser} session */
export const signInNotice = (session) => session.labels?.purpose === 'sign-in' && !!session.profile && !session.profile_read_only &&
  notice('info', ['Sign in below, then save the login to the profile ', h('b', {}, session.profile), '.'],
    button('Save and finish', 'check', () => attempt(() => finish(session)), { class: 'primary', 'aria-busy': saving && 'true' }));
