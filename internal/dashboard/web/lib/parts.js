import { h, redraw } from './dom.js';
import { age } from './format.js';
import { icon } from './icons.js';
import { explain } from './server.js';

/** @import { Child, Children, Props } from './dom.js' */
/** @import { Icon } from './icons.js' */
/** @typedef {{label: string, icon: Icon, run: () => unknown, danger?: boolean}} Command */

/** @param {Child} title @param {Child} about @param {Children} actions */
export const heading = (title, about, ...actions) =>
  h('header.heading', {}, h('div', {}, h('h1', { tabindex: -1, made: takeFocus }, title), about && h('p.muted', {}, about)), h('div.row', {}, actions));

/** After a link has replaced the view that had the focus, the keyboard carries on from the new one's heading. @param {HTMLElement} element */
function takeFocus(element) {
  if (document.activeElement === document.body && navigator.userActivation?.hasBeenActive) element.focus({ preventScroll: true });
}

/** @param {string} label @param {Icon | null} name @param {() => unknown} onclick @param {Props} props */
export const button = (label, name, onclick, props = {}) => h('button', { type: 'button', onclick, ...props }, name && icon(name), label);

/** @param {string} label @param {Icon} name @param {() => unknown} onclick */
export const iconButton = (label, name, onclick) => h('button.quiet.square', { type: 'button', onclick, 'aria-label': label, title: label }, icon(name));

/** @param {string} state a session's, or a finding's */
export const badge = (state, label = state) => h('span.badge', { 'data-state': state }, label);

/** @param {string} time */
export const ago = (time) => h('time', { datetime: time, title: time }, `${age(time)} ago`);

/** @param {Icon} name @param {string} title @param {Child} text @param {Children} actions */
export const empty = (name, title, text, ...actions) => h('div.empty', {}, icon(name), h('h2', {}, title), h('p.muted', {}, text), actions.length > 0 && h('div.row', {}, actions));

/** @param {'fail' | 'warn' | 'info'} tone @param {Child} text @param {Children} actions */
export const notice = (tone, text, ...actions) =>
  h('div.notice', { 'data-state': tone, role: tone === 'fail' ? 'alert' : 'status' }, tone !== 'info' && icon('alert'), h('p', {}, text), actions);

/** Shows what has loaded, even if its latest reload failed. @template T @param {import('./remote.js').Remote<T>} remote @param {(data: T) => Child} view */
export function loaded({ data, error }, view) {
  if (data !== undefined) return h('div.stack', {}, !!error && !isOffline(error) && notice('fail', explain(error)), view(data));
  if (error) return h('div.failed', { role: 'alert' }, empty('alert', 'This could not be loaded', `${explain(error)} It is tried again every few seconds.`));
  return h('div.loading', { role: 'status' }, 'Loading…');
}

/** The whole page has a notice for that. @param {any} error */
const isOffline = (error) => error.status === 0;

/** A column's name may start with > to align it right, and with ? to leave it out on a phone. @param {string[]} columns @param {{key: string, cells: Children}[]} rows */
export function table(columns, rows) {
  const classOf = (column = '') => `${column.includes('>') ? 'right' : ''} ${column.includes('?') ? 'optional' : ''}`;
  return h('div.panel.scrolls', {}, h('table', {},
    h('thead', {}, h('tr', {}, columns.map((column) => h('th', { scope: 'col', class: classOf(column) }, column.replace(/^[>?]+/, '') || h('span.unseen', {}, 'Actions'))))),
    h('tbody', {}, rows.map(({ key, cells }) => h('tr', { key }, cells.map((cell, at) => h('td', { class: classOf(columns[at]) }, cell)))))));
}

/** One page of a long list, and the buttons to the others. @template T @param {T[]} all @param {{page: number}} place @param {number} size @returns {[T[], Child]} */
export function paged(all, place, size) {
  const lastPage = Math.max(0, Math.ceil(all.length / size) - 1);
  const from = (place.page = Math.max(0, Math.min(place.page, lastPage))) * size;
  const turn = (/** @type {string} */ label, /** @type {number} */ to) => button(label, null, () => {
    place.page = to;
    redraw();
  }, { 'aria-disabled': String(to < 0 || to > lastPage) });
  const shown = all.slice(from, from + size);
  return [shown, lastPage > 0 && h('nav.pager', { 'aria-label': 'Pages' },
    h('span.muted', { role: 'status' }, `${from + 1}–${from + shown.length} of ${all.length.toLocaleString('en')}`), turn('Previous', place.page - 1), turn('Next', place.page + 1))];
}

/** @param {string} label @param {string} current @param {{name: string, href: string, label: Child}[]} links */
export const tabs = (label, current, links) =>
  h('nav.tabs', { 'aria-label': label }, links.map((link) => h('a', { href: link.href, 'aria-current': link.name === current && 'page' }, link.label)));

/** @param {string} id @param {string} label @param {Command[]} commands */
export function menu(id, label, commands) {
  return [
    h('button.quiet.square', { type: 'button', popovertarget: `menu-${id}`, 'aria-label': label, title: label }, icon('more')),
    h('div.menu', { id: `menu-${id}`, popover: 'auto', onbeforetoggle: placeMenu, onkeydown: moveInMenu }, commands.map((command, at) =>
      button(command.label, command.icon, () => {
        document.getElementById(`menu-${id}`)?.hidePopover();
        command.run();
      }, { class: command.danger ? 'quiet danger' : 'quiet', autofocus: at === 0 }))),
  ];
}

/** @this {HTMLElement} */
function placeMenu() {
  const { right, top, bottom } = /** @type {Element} */ (this.previousElementSibling).getBoundingClientRect();
  const upwards = top > innerHeight - 40 * this.childElementCount - 40;
  Object.assign(this.style, { left: `${Math.max(right, 200) + scrollX}px`, top: `${(upwards ? top - 4 : bottom + 4) + scrollY}px`, translate: upwards ? '-100% -100%' : '-100%' });
}

/** @this {HTMLElement} @param {KeyboardEvent} event */
function moveInMenu(event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const items = [...this.querySelectorAll('button')];
  items.at((items.findIndex((item) => item === document.activeElement) + step) % items.length)?.focus();
}
