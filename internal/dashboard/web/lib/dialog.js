import { h, redraw } from './dom.js';
import { button, notice } from './parts.js';
import { reloadAll } from './remote.js';
import { explain } from './server.js';
import { toast } from './toasts.js';

/** @import { Child, Props } from './dom.js' */
/**
 * @typedef {object} Question
 * @property {string} title
 * @property {() => Child} body
 * @property {string} [submit] The button's label. Without it, the dialog only shows something.
 * @property {(value: (field: string) => string, form: FormData) => Promise<string | void>} [run] It may return what to report.
 * @property {boolean} [danger]
 * @property {boolean} [wide]
 * @property {() => void} [closed]
 */

/** @type {(Question & {key: string, busy?: boolean, problem?: string}) | undefined} */
let open;
let count = 0;

/** @param {Question} question */
export function ask(question) {
  open?.closed?.();
  open = { ...question, key: String(count++) };
  redraw();
}

/** @param {string} title @param {string} text @param {string} submit @param {() => Promise<string | void>} run */
export const confirm = (title, text, submit, run) => ask({ title, body: () => h('p', {}, text), submit, run, danger: true });

/** What a field of the open dialog has now, for those that depend on it. @param {string} name */
export const chosen = (name) => /** @type {HTMLSelectElement | null} */ (document.querySelector(`dialog [name=${name}]`))?.value;

export function dialogView() {
  const question = open;
  if (!question) return null;
  const close = () => open === question && document.querySelector('dialog')?.close();
  const onclose = () => {
    question.closed?.();
    if (open === question) open = undefined;
    redraw();
  };
  const onsubmit = async (/** @type {SubmitEvent} */ event) => {
    event.preventDefault();
    if (question.busy) return;
    const form = new FormData(/** @type {HTMLFormElement} */ (event.target));
    Object.assign(question, { busy: true, problem: '' });
    redraw();
    try {
      const done = await question.run?.((name) => String(form.get(name) ?? '').trim(), form);
      close();
      if (done) toast(done);
    } catch (error) {
      if (open === question) question.problem = explain(error);
      else toast(explain(error), 'fail');
    }
    question.busy = false;
    reloadAll();
  };
  return h('dialog', { key: question.key, class: question.wide && 'wide', 'aria-labelledby': 'question', onclose, made: (element) => element.showModal() },
    h('form', { onsubmit, onchange: redraw },
      h('h2', { id: 'question' }, question.title),
      h('div.stack', {}, question.body()),
      question.problem && notice('fail', question.problem),
      h('footer.row', {},
        button(question.submit ? 'Cancel' : 'Close', null, close),
        question.submit && h('button.primary', { class: question.danger && 'danger', 'aria-busy': question.busy && 'true' }, question.submit))));
}

/** @param {string} label @param {string} name @param {Props} props */
export const field = (label, name, props = {}, hint = '') =>
  h('div.field', { key: name },
    h('label', {}, h('span', {}, label), h('input', { name, autocomplete: 'off', autocapitalize: 'off', spellcheck: 'false', 'aria-describedby': hint ? `hint-${name}` : undefined, ...props })),
    hint && h('small.muted', { id: `hint-${name}` }, hint));

/** @param {string} label @param {string} name @param {[value: string, label: string][]} options */
export const choice = (label, name, options) =>
  h('div.field', { key: name }, h('label', {}, h('span', {}, label), h('select', { name }, options.map(([value, text]) => h('option', { key: value, value }, text)))));

/** @param {string} label @param {string} name */
export const tick = (label, name, checked = false) => h('label.tick', { key: name }, h('input', { type: 'checkbox', name, checked }), label);

/** The server's rule for the names of sessions, profiles and projects. */
export const nameRule = { pattern: '[A-Za-z0-9][A-Za-z0-9._\\-]{0,62}', title: 'Up to 63 letters, digits, dots, hyphens and underscores, starting with a letter or a digit' };
