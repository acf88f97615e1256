// Focus, fields and selects.

/** @param {Element} element */
function demandUsable(element) {
  if (!isVisible(element)) throw notActionable(element, 'is not visible');
  if (isDisabled(element)) throw notActionable(element, 'is disabled');
}

/** Keys go wherever the focus is, so it is checked. @param {Element} element */
function giveFocus(element) {
  const taker = /** @type {HTMLElement} */ (closestDrawn(element, outer => outer instanceof HTMLElement && (outer.tabIndex >= 0 || outer.matches('[tabindex], [contenteditable]'))) ?? element);
  const had = encloses(taker, focusedElement());
  taker.focus();
  if (taker === document.body) /** @type {HTMLElement | null} */ (focusedElement())?.blur();
  if (!encloses(taker, focusedElement())) throw notActionable(element, 'does not take the focus');
  return had;
}

/** @param {{ref: string}} request */
function focusOn({ ref }) {
  const element = fieldOf(elementOf(ref));
  demandUsable(element);
  // Typing goes on from the end, in a field that had no caret.
  if (!giveFocus(element) && element.matches(':read-write')) getSelection()?.modify('move', 'forward', 'documentboundary');
}

/** Says what Enter and Space would press where the focus is. If that is in a frame, it says only so. */
function focusState() {
  const element = focusedElement();
  if (!element || element === document.body) return {};
  if (element.matches('iframe, frame')) return { frame: refOf(element) };
  const chosen = /** @type {Document} */ (element.getRootNode()).getElementById(element.getAttribute('aria-activedescendant') ?? '');
  const space = pressedLabels(element);
  return { secret: isSecret(element), space, enter: [...space, ...(chosen ? pressedLabels(chosen) : []), ...submittedLabels(element)] };
}

/** Enter in a field submits its form, by the first button if it has one. @param {Element} field */
function submittedLabels(field) {
  const form = field instanceof HTMLInputElement || field instanceof HTMLSelectElement ? field.form : null;
  if (!form || field.matches('[type=submit], [type=button], [type=reset], [type=image]')) return [];
  const buttons = /** @type {HTMLButtonElement[]} */ (selectAll('button, input[type=submit], input[type=image], input[type=button]')).filter(button => button.form === form);
  const first = buttons.find(button => /submit|image/.test(button.type));
  if (first) return pressedLabels(first);
  return [nameOf(form), (form.getAttribute('action') ?? '').replace(/[?#].*|[\W_]+/g, ' '), ...buttons.flatMap(pressedLabels)];
}

/** @param {Element} field */
function announce(field) {
  field.dispatchEvent(new Event('input', { bubbles: true, composed: true }));
  field.dispatchEvent(new Event('change', { bubbles: true }));
}

/** Selects all of a field, for the value to be typed over it. One that takes no typing is set here. @param {{ref: string, value: string}} request */
function startFill({ ref, value }) {
  const field = fieldOf(elementOf(ref));
  const picked = field instanceof HTMLInputElement && /^(date|time|datetime-local|month|week|color|range)$/.test(field.type);
  const typed = field instanceof HTMLTextAreaElement || (field instanceof HTMLInputElement && /^(text|search|email|password|tel|url|number)$/.test(field.type));
  if (!picked && !typed && !(field instanceof HTMLElement && field.isContentEditable)) {
    throw new Failure('invalid_argument', `${mention(field)} takes no text; there are check, select_option and upload_file for other fields`);
  }
  demandUsable(field);
  if (field.matches('[readonly]')) throw notActionable(field, 'is read-only');
  giveFocus(field);
  if (picked) {
    field.value = value;
    announce(field);
  } else if (typed) {
    field.select();
  } else {
    getSelection()?.selectAllChildren(field);
  }
  return { ref: refOf(field), set: picked, secret: isSecret(field) };
}

/** @param {{ref: string, option: string}} request */
function chooseOption({ ref, option }) {
  const select = fieldOf(elementOf(ref));
  if (!(select instanceof HTMLSelectElement)) throw new Failure('invalid_argument', `${mention(select)} is not a <select>; click it, and then the option`);
  demandUsable(select);
  const all = [...select.options];
  const chosen = all.find(one => one.value === option) ?? all.find(one => tidy(one.label) === tidy(option)) ?? all.find(one => fitting(option, 'whole')(one.label));
  if (!chosen) throw new Failure('not_found', `${mention(select)} has no such option; it has ${clip(JSON.stringify(all.slice(0, 50).map(one => one.label)), 600)}`);
  if (chosen.matches(':disabled')) throw notActionable(chosen, 'is disabled');
  select.focus();
  select.selectedIndex = chosen.index;
  announce(select);
  return { value: chosen.value, label: chosen.label, kept: chosen.selected };
}

/** @param {{ref: string, count: number}} request */
function fileInput({ ref, count }) {
  const given = fieldOf(elementOf(ref));
  const input = given.querySelector('input[type=file]') ?? given;
  if (!(input instanceof HTMLInputElement) || input.type !== 'file') throw new Failure('invalid_argument', `${mention(input)} is not a file input; one that is hidden can be found by css`);
  if (isDisabled(input)) throw notActionable(input, 'is disabled');
  if (count > 1 && !input.multiple) throw new Failure('invalid_argument', `${mention(input)} takes only one file`);
  if (count === 0) {
    input.value = '';
    announce(input);
  }
  return refOf(input);
}
