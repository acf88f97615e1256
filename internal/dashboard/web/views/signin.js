import { field } from '../lib/dialog.js';
import { h } from '../lib/dom.js';
import { notice } from '../lib/parts.js';
import { account } from '../lib/server.js';

export const brand = () => h('div.brand', {}, h('img', { src: 'ui/icon.svg', alt: '' }), 'tabhutch');

/** @param {(credential: string) => unknown} enter */
export function signInView(enter) {
  const onsubmit = (/** @type {SubmitEvent} */ event) => {
    event.preventDefault();
    if (!account.credential) enter(String(new FormData(/** @type {HTMLFormElement} */ (event.target)).get('credential')).trim());
  };
  return h('main.signin', {}, h('form.panel.stack', { onsubmit },
    brand(),
    h('h1', {}, 'Sign in'),
    field('Token or key', 'credential', { type: 'password', required: true, made: (input) => input.focus() }),
    account.problem && notice('fail', account.problem),
    h('button.primary', { 'aria-busy': !!account.credential && 'true' }, 'Sign in'),
    h('p.muted', {}, 'The token is ', h('code', {}, 'TABHUTCH_TOKEN'), ', or else in the file ', h('code', {}, 'token'), ' in the server’s data folder. It is kept only in this tab.')));
}
