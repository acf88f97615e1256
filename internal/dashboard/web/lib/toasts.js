import { h, redraw } from './dom.js';
import { iconButton } from './parts.js';
import { explain } from './server.js';

/** @type {Set<{key: string, text: string, tone: string}>} */
const toasts = new Set();
let count = 0;

/** A failure stays until it is dismissed, or newer ones push it out. @param {string} text @param {'ok' | 'fail'} tone */
export function toast(text, tone = 'ok') {
  const made = { key: String(count++), text, tone };
  toasts.add(made);
  for (const old of [...toasts].slice(0, -3)) toasts.delete(old);
  if (tone === 'ok') setTimeout(() => toasts.delete(made), 4000);
  redraw();
}

/** Reports how some work ended: by the text that it returns, if any, or by its error. @param {() => Promise<string | void>} work */
export async function attempt(work) {
  try {
    const done = await work();
    if (done) toast(done);
  } catch (error) {
    toast(explain(error), 'fail');
  }
  redraw();
}

export const toastsView = () => h('div.toasts', { 'aria-live': 'polite' }, [...toasts].map((shown) =>
  h('div.toast', { key: shown.key, 'data-state': shown.tone }, h('p', {}, shown.text), iconButton('Dismiss', 'close', () => {
    toasts.delete(shown);
    redraw();
  }))));
