import { h, redraw } from '../lib/dom.js';
import { fleet, titleOf } from '../lib/fleet.js';
import { button, empty } from '../lib/parts.js';

// Taking over wakes a session, so it is not in the address: going back or reloading only watches.
let controlled = '';

/** @param {string} id */
export function takeOver(id) {
  controlled = id;
  if (!location.hash.startsWith(`#/sessions/${id}`)) location.hash = `#/sessions/${id}`;
  redraw();
}

export function release() {
  controlled = '';
  // Not left to the next drawing, so that it lets go before whatever the caller asks of the server.
  document.querySelector('iframe.live')?.remove();
  redraw();
}

/** @param {string | undefined} id the session whose page is shown */
export function releaseUnless(id) {
  if (controlled !== id) release();
}

/** @param {API.Browser} session */
export function screen(session) {
  if (!session.view_url) return empty('eye', 'There is nothing to see', 'This kind of browser draws no pages.');
  const live = controlled === session.id;
  const src = live ? session.live_url : `${session.view_url}?bare=1`;
  const watching = session.state === 'awake' ? 'Watching. Your mouse and keys do not reach it.' : 'Its last frame. Taking over wakes it.';
  return h('section.panel.screen', { class: live && 'controlled', 'aria-label': 'Screen' },
    h('header', {},
      h('span', { role: 'status' }, live ? 'You are in control, and it stays awake.' : watching),
      live ? button('Hand back', 'eye', release) : button('Take over', 'pointer', () => takeOver(session.id), { class: 'primary' })),
    // A new address is a new element, since a frame that navigates adds to the history.
    h('iframe', {
      key: live ? src : `${src} ${fleet.listings}`, class: live && 'live', title: `The screen of ${titleOf(session)}`, allow: 'clipboard-read; clipboard-write', referrerpolicy: 'no-referrer',
      tabindex: !live && -1, src,
    }));
}
