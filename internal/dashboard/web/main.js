import { dialogView } from './lib/dialog.js';
import { draw, h, mount, redraw } from './lib/dom.js';
import { fleet, follow } from './lib/fleet.js';
import { icon } from './lib/icons.js';
import { badge, empty, iconButton, notice } from './lib/parts.js';
import { forgetUnasked } from './lib/remote.js';
import { account, explain, offeredCredential, signIn, signOut } from './lib/server.js';
import { toastsView } from './lib/toasts.js';
import { checkpointsView } from './views/checkpoints.js';
import { connectView } from './views/connect.js';
import { doctorView } from './views/doctor.js';
import { keysView } from './views/keys.js';
import { loadView } from './views/load.js';
import { profilesView } from './views/profiles.js';
import { releaseUnless } from './views/screen.js';
import { sessionView } from './views/session.js';
import { sessionsView } from './views/sessions.js';
import { brand, signInView } from './views/signin.js';

/** @type {{path: string, title: string, icon: import('./lib/icons.js').Icon, view: (...rest: string[]) => import('./lib/dom.js').Child, operator?: boolean}[]} */
const places = [
  { path: 'sessions', title: 'Sessions', icon: 'sessions', view: (id, tab) => (id ? sessionView(id, tab) : sessionsView()) },
  { path: 'checkpoints', title: 'Checkpoints', icon: 'branch', view: checkpointsView },
  { path: 'profiles', title: 'Profiles', icon: 'profile', view: profilesView },
  { path: 'keys', title: 'Keys', icon: 'key', view: keysView, operator: true },
  { path: 'load', title: 'Load', icon: 'load', view: loadView },
  { path: 'doctor', title: 'Doctor', icon: 'doctor', view: doctorView, operator: true },
  { path: 'connect', title: 'Connect', icon: 'code', view: connectView },
];

/** The address is #/place/…, and never holds a credential. */
function route() {
  const [, path, ...rest] = location.hash.split('/');
  return { path: path || 'sessions', rest };
}

function shell() {
  const { path, rest } = route();
  const allowed = places.filter((place) => !place.operator || !account.project);
  const here = allowed.find((place) => place.path === path);
  document.title = `${here?.title ?? 'Not found'} · tabhutch`;
  return h('div.shell', {},
    h('button.skip', { onclick: () => document.querySelector('h1')?.focus() }, 'Skip to the content'),
    h('aside.side', {},
      brand(),
      h('nav', { 'aria-label': 'Main' }, allowed.map((place) =>
        h('a', { href: `#/${place.path}`, 'aria-current': place === here && 'page' }, icon(place.icon), place.title))),
      h('footer', {},
        h('span.who', { title: fleet.error ? 'Not connected' : 'Connected' }, badge(fleet.error ? 'fail' : 'ok', account.project || 'All projects')),
        iconButton('Sign out', 'leave', () => signOut()))),
    h('main', {},
      !!fleet.error && fleet.listings > 0 && notice('warn', `${explain(fleet.error)} What you see may be out of date. Reconnecting…`),
      h('div.stack', { key: path === 'sessions' ? `${path}/${rest[0]}` : path },
        here?.view(...rest) ?? empty('search', 'There is no such page', account.project ? 'Keys and Doctor need the server’s token.' : 'Choose one from the menu.'))));
}

/** @param {string} credential */
async function enter(credential) {
  await signIn(credential);
  if (account.accepted) void follow();
}

const offered = offeredCredential();
// The form does not flash by while that is checked.
let resuming = !!offered;
if (offered) void enter(offered).then(() => (resuming = false));

mount(() => {
  draw(/** @type {Element} */ (document.getElementById('app')), [account.accepted ? shell() : !resuming && signInView(enter), dialogView(), toastsView()]);
  forgetUnasked();
});

// Ages move on, and what is due is loaded again. A hidden tab is not drawn, so it asks for nothing.
setInterval(redraw, 1000);

addEventListener('hashchange', ({ oldURL, newURL }) => {
  const page = (/** @type {string} */ address) => new URL(address).hash.split('/', 3).join();
  if (page(oldURL) !== page(newURL)) scrollTo(0, 0);
  releaseUnless(route().rest[0]);
  redraw();
});

addEventListener('keydown', (event) => {
  const search = document.querySelector('input[type=search]');
  if (event.key !== '/' || !(search instanceof HTMLElement) || document.activeElement?.matches('input, select, dialog *')) return;
  event.preventDefault();
  search.focus();
});
