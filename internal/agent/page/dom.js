// The files of this folder are joined into one function, which runs in an isolated world.
// A form's fields hide its own members of the same name, so `id`, `children` and the like are never read from an unknown element.

/** Failure becomes a step's error. */
class Failure extends Error {
  /** @param {string} kind @param {string} message */
  constructor(kind, message) {
    super(message);
    this.kind = kind;
  }
}

/** What is worked out once for each call, during which the page cannot change. */
const once = {
  /** @type {(Document | ShadowRoot)[] | undefined} */
  roots: undefined,
  /** @type {Map<Node, Map<Element, HTMLLabelElement[]>> | undefined} */
  labels: undefined,
};

const unread = new Set(['script', 'style', 'noscript', 'template', 'head']);

/** @param {string | null | undefined} text */
const tidy = text => (text ?? '').replace(/[\u200b\u00ad]/g, '').replace(/\s+/g, ' ').trim();

/** @param {string} text @param {number} most */
const clip = (text, most) => (text.length > most ? `${text.slice(0, most - 1).toWellFormed()}…` : text);

/** The document, and every open shadow root in it. */
function allRoots() {
  if (!once.roots) {
    once.roots = [document];
    for (const root of once.roots) {
      const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT);
      for (let node; (node = /** @type {Element | null} */ (walker.nextNode())); ) {
        if (node.shadowRoot) once.roots.push(node.shadowRoot);
      }
    }
  }
  return once.roots;
}

/** @param {string} selector @returns {Element[]} */
const selectAll = selector => allRoots().flatMap(root => [...root.querySelectorAll(selector)]);

/** The children as they are drawn, through shadow roots and slots. @param {Element} element @returns {Iterable<Node>} */
function drawnChildren(element) {
  const assigned = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
  if (assigned.length === 0) {
    for (let node = (element.shadowRoot ?? element).firstChild; node; node = node.nextSibling) assigned.push(node);
  }
  return assigned;
}

/** @param {Element | Text} node @returns {Element | null} */
const drawnParent = node => node.assignedSlot ?? (node.parentNode instanceof ShadowRoot ? node.parentNode.host : node.parentElement);

/** @param {Element | null} from @param {(element: Element) => unknown} wanted */
function closestDrawn(from, wanted) {
  while (from && !wanted(from)) from = drawnParent(from);
  return from;
}

/** @param {Element} outer @param {Element | null} inner */
const encloses = (outer, inner) => closestDrawn(inner, element => element === outer) !== null;

/** Whether it, or anything in it, may be drawn. @param {Element} element @returns {boolean} */
function isLaidOut(element) {
  if (element.checkVisibility()) return true;
  const parent = drawnParent(element);
  return parent !== null && getComputedStyle(element).display === 'contents' && isLaidOut(parent);
}

/** @param {Element} element */
const clips = element => getComputedStyle(element).overflow !== 'visible';

/** @param {Element} element @returns {boolean} */
function isVisible(element) {
  if (element.checkVisibility({ visibilityProperty: true })) {
    const box = element.getBoundingClientRect();
    if (box.width > 0 && box.height > 0) return true;
    // What floats in it, or is placed absolutely, gives it no size.
    if (clips(element) || (element.parentElement?.getBoundingClientRect().width === 0 && clips(element.parentElement))) return false;
  } else if (!isLaidOut(element) || getComputedStyle(element).visibility !== 'visible') {
    return false;
  }
  for (const child of drawnChildren(element)) {
    if (child instanceof Element ? isVisible(child) : boxOfText(child).width > 0) return true;
  }
  return false;
}

/** @param {Node} node */
function boxOfText(node) {
  const range = new Range();
  range.selectNodeContents(node);
  return range.getBoundingClientRect();
}

/** An element's own `labels` would search the whole page for each. @param {Element} element @returns {HTMLLabelElement[]} */
function labelsOf(element) {
  const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
  const labels = (once.labels ??= new Map()).get(root) ?? Map.groupBy(root.querySelectorAll('label'), label => label.control);
  once.labels.set(root, labels);
  return labels.get(element) ?? [];
}

/** The field that a label, or some text in one, stands for. @param {Element} element */
function controlOf(element) {
  return element.matches('input, textarea, select, button, a[href], [contenteditable]') ? element : (element.closest('label')?.control ?? element);
}

/** @param {Element} element */
const isCustom = element => element.localName.includes('-');

/** As controlOf, but a component also stands for the one field that is in it. @param {Element} element */
function fieldOf(element) {
  const [only, another] = element.shadowRoot?.querySelectorAll('input:not([type=hidden], [aria-hidden=true]), textarea, select') ?? [];
  return only && !another ? only : controlOf(element);
}

/** Chromium disregards an aria-hidden that has the focus in it. @param {Element} element */
const veils = element => element.matches('[aria-hidden=true], [inert]') && !element.matches(':focus-within');

function focusedElement() {
  let element = document.activeElement;
  while (element?.shadowRoot?.activeElement) element = element.shadowRoot.activeElement;
  return element;
}

/** @param {Element} element */
function shownText(element) {
  if (element instanceof HTMLInputElement) return /^(button|submit|reset)$/.test(element.type) ? element.value : '';
  if (element instanceof HTMLTextAreaElement) return tidy(element.value);
  if (element instanceof HTMLElement && !element.shadowRoot && !element.querySelector('slot')) return tidy(element.innerText);
  return tidy(drawnText(element, () => false));
}

/** The text that is drawn in an element, less that of those which are skipped. @param {Element} element @param {(inner: Element) => boolean} skipped */
function drawnText(element, skipped) {
  let text = '';
  for (const child of drawnChildren(element)) {
    if (child instanceof Text) {
      text += child.data;
    } else if (child instanceof Element && !unread.has(child.localName) && !skipped(child) && isLaidOut(child)) {
      const style = getComputedStyle(child);
      const inner = style.visibility === 'visible' ? drawnText(child, skipped) : '';
      text += isInline(child, style) ? inner : ` ${inner} `;
    }
  }
  return text;
}

/** @param {Element} element @param {CSSStyleDeclaration} style */
const isInline = (element, style) => (style.display === 'inline' || style.display === 'contents') && element.localName !== 'br';

/** These stay secret when a page's "show password" changes their type. @type {WeakSet<Element>} */
const passwords = new WeakSet();

/** @param {Element} element */
function isSecret(element) {
  if (!(element instanceof HTMLInputElement) || /^(checkbox|radio|submit|button|reset|file|image)$/.test(element.type)) return false;
  // Libraries give a combobox autocomplete=new-password, only to keep the browser's suggestions away.
  if (element.type === 'password' || /passw(or)?d|passphrase/i.test(`${element.role === 'combobox' ? '' : element.autocomplete} ${element.name} ${element.id}`)) passwords.add(element);
  return passwords.has(element);
}

/** @param {Element} element @returns {string | undefined} */
function valueOf(element) {
  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement || element instanceof HTMLSelectElement) return element.value;
  if (element instanceof HTMLProgressElement || element instanceof HTMLMeterElement) return String(element.value);
  if (element instanceof HTMLElement && element.isContentEditable) return element.innerText.replace(/\n$/, '');
  if (element.getAttribute('role') === 'combobox') return shownText(element);
  return element.getAttribute('aria-valuetext') ?? element.getAttribute('aria-valuenow') ?? undefined;
}

/** @param {Element} element */
function checkedOf(element) {
  if (element instanceof HTMLInputElement && /^(checkbox|radio)$/.test(element.type)) return element.checked;
  return element.hasAttribute('aria-checked') ? element.getAttribute('aria-checked') === 'true' : undefined;
}

/** @param {Element} element */
const isDisabled = element => element.matches(':disabled') || element.closest('button:disabled, [aria-disabled=true]') !== null;
