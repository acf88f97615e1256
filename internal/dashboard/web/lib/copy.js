import { h, redraw } from './dom.js';
import { icon } from './icons.js';
import { attempt } from './toasts.js';

let copied = '';

/** @param {string} text */
async function copy(text) {
  // Over plain HTTP, only localhost has the clipboard's API.
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  document.addEventListener('copy', (event) => {
    event.clipboardData?.setData('text/plain', text);
    event.preventDefault();
  }, { once: true });
  if (!document.execCommand('copy')) throw new Error('this browser would not copy it');
}

/** @param {string} what @param {string} text */
export function copyButton(what, text) {
  const onclick = () => attempt(async () => {
    await copy(text);
    copied = text;
    setTimeout(() => {
      if (copied === text) copied = '';
      redraw();
    }, 1500);
  });
  const label = copied === text ? 'Copied' : `Copy ${what}`;
  return h('button.quiet.square', { type: 'button', onclick, 'aria-label': label, title: label }, icon(copied === text ? 'check' : 'copy'));
}
