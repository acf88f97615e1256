// Snapshots. Entries are found lazily, so a page of them costs the same in any document.

/**
 * @typedef {object} Entry
 * @property {Node} node
 * @property {string} role
 * @property {number} depth
 * @property {string} [text] It stands in place of a name.
 * @property {Element} [group] The row, item or dialog that it is in.
 * @property {number} [part] Which piece of a long text it is.
 */

const messageRoles = wordSet('alert status');
const dialogRoles = wordSet('dialog alertdialog');
const groupRoles = wordSet('row listitem');
const gaugeRoles = wordSet('meter progressbar');
const urgentSelector = 'dialog[open], [role=dialog], [role=alertdialog], [role=alert], [role=status]';
const pointableTags = wordSet('a div span li img svg i td tr p label');
const longestText = 1000;

/** A control that has no role shows itself only by the cursor, or by an attribute. @param {Element} element */
function looksClickable(element) {
  if (element.shadowRoot && [...element.shadowRoot.querySelectorAll(controlSelector)].some(inner => controlRoles.has(roleOf(inner)))) return false;
  // The role that a custom element gives itself by ElementInternals cannot be read from outside.
  if (isCustom(element) && element.hasAttribute('tabindex') && !element.querySelector(`[tabindex], ${controlSelector}`)) return true;
  if (element.matches('button, a[href], [onclick], [aria-selected]') || element.getAttribute('draggable') === 'true') return true;
  if (!pointableTags.has(element.localName) || getComputedStyle(element).cursor !== 'pointer') return false;
  const parent = drawnParent(element);
  return (!parent || getComputedStyle(parent).cursor !== 'pointer') && controlOf(element) === element && !element.querySelector(controlSelector);
}

/** @param {Element} element */
const mayHoldControls = element => element.querySelector(controlSelector) !== null || [...element.querySelectorAll('*')].some(inner => inner.shadowRoot);

/** A field that is hidden behind its label counts. @param {Element} element */
const isPresent = element => isVisible(element) || (element instanceof HTMLInputElement && labelsOf(element).some(isVisible));

/** The text of a row or an item, less that of its controls and of the lists in it. @param {Element} group @param {string} role */
function groupText(group, role) {
  const apart = (/** @type {Element} */ inner) => inner.matches('table, ul, ol, [role=row], [role=listitem]') || controlRoles.has(roleOf(inner));
  if (role !== 'row') return tidy(drawnText(group, apart));
  const cells = [...drawnChildren(group)].filter(cell => cell instanceof Element).filter(isLaidOut).map(cell => tidy(drawnText(cell, apart)));
  return cells.join(' | ').replace(/^( \| )+|( \| )+$/g, '');
}

/** @param {Node} node @param {string} role @param {string} text @param {{depth: number, group?: Element}} at @returns {Generator<Entry>} */
function* pieces(node, role, text, at) {
  for (let part = 0; part * longestText < text.length; part++) yield { ...at, node, role, part, text: text.slice(part * longestText, (part + 1) * longestText) };
}

/** @typedef {{full: boolean, listed: Set<Element>, depth: number, sought?: (group: Element) => boolean, group?: Element, quiet?: boolean}} Walk `quiet` says that the text here has been given already. */
/** @typedef {Iterable<Entry | {inner: Entries}>} Entries They are nested, so that no document is too deep for the stack. */

/** @param {Element} element @param {Walk} walk @returns {Entries} */
function* entriesOf(element, walk) {
  if (unread.has(element.localName) || walk.listed.has(element) || veils(element)) return;
  const role = roleOf(element);
  if (groupRoles.has(role) && !walk.group && walk.sought?.(element) === false) return;
  if (!isLaidOut(element) && !(element instanceof HTMLInputElement)) return;
  const at = { depth: walk.depth, group: walk.group };
  if (controlRoles.has(role) || role === 'heading' || role === 'iframe') {
    if (isPresent(element)) yield { ...at, node: element, role };
    if (element.matches('select, textarea, iframe') || !element.firstElementChild) return;
    walk = { ...walk, quiet: role !== 'listbox' };
  } else if (dialogRoles.has(role)) {
    if (!isVisible(element)) return;
    yield { ...at, node: element, role };
    walk = { ...walk, full: true, depth: walk.depth + 1 };
  } else if (messageRoles.has(role)) {
    if (isVisible(element)) yield* pieces(element, role, shownText(element), at);
    walk = { ...walk, quiet: true };
  } else if (groupRoles.has(role) && !walk.quiet && !element.querySelector('h1, h2, h3, h4, table')) {
    const clickable = looksClickable(element);
    const text = walk.full || clickable || mayHoldControls(element) ? groupText(element, role) : '';
    yield* pieces(element, role, walk.full ? text : clip(text, 120), { ...at, group: element });
    walk = { ...walk, quiet: true, group: element, depth: walk.depth + (text ? 1 : 0) };
  } else if (looksClickable(element) && isVisible(element)) {
    yield { ...at, node: element, role: 'clickable', text: clip(nameOf(element) || briefText(element), 120) };
    walk = { ...walk, quiet: walk.quiet || (element.textContent ?? '').length <= 120 };
  } else if (walk.full && !walk.quiet && (role === 'img' ? nameOf(element) : gaugeRoles.has(role)) && isVisible(element)) {
    yield { ...at, node: element, role };
  } else if (element instanceof HTMLLabelElement && element.control) {
    walk = { ...walk, quiet: true };
  }
  if (element.firstElementChild || element.shadowRoot || element.localName === 'slot' || (walk.full && !walk.quiet)) yield { inner: entriesIn(element, walk) };
}

/** Each run of text between two blocks is one entry, with the links in it after it. @param {Element} parent @param {Walk} walk @returns {Entries} */
function* entriesIn(parent, walk) {
  const reads = walk.full && !walk.quiet && getComputedStyle(parent).visibility === 'visible';
  /** @type {Node[]} */
  let run = [];
  function* endRun() {
    const textOf = (/** @type {Node} */ node) => (node instanceof Element ? drawnText(node, inner => inner.matches('select, textarea')) : node.textContent);
    const prose = run.some(node => !(node instanceof Element && (node.matches('a[href]') || controlOf(node) !== node)) && textOf(node)?.trim());
    if (prose && run[0]) yield* pieces(run[0], 'text', tidy(run.map(textOf).join('')), { depth: walk.depth, group: walk.group });
    for (const node of run) if (node instanceof Element) yield* entriesOf(node, { ...walk, quiet: node.localName !== 'img' });
    run = [];
  }
  for (const child of drawnChildren(parent)) {
    if (reads && (child instanceof Text || (child instanceof Element && isPhrase(child)))) {
      run.push(child);
    } else if (child instanceof Element) {
      if (run.length > 0) yield* endRun();
      yield* entriesOf(child, walk);
    }
  }
  if (run.length > 0) yield* endRun();
}

/** @param {Element} element */
const isPhrase = element => getComputedStyle(element).display === 'inline' && element.checkVisibility({ visibilityProperty: true }) && !element.shadowRoot &&
  !element.matches('br, h1, h2, h3, h4, h5, h6, [role], [aria-hidden=true], :has(div, p, li, table, slot, h1, h2, h3, [role])');

/** @param {Entries} entries @returns {Generator<Entry>} */
function* flattened(entries) {
  const stack = [entries[Symbol.iterator]()];
  for (let top; (top = stack.at(-1)); ) {
    const { done, value } = top.next();
    if (done) stack.pop();
    else if ('inner' in value) stack.push(value.inner[Symbol.iterator]());
    else yield value;
  }
}

/** The menu, list or dialog that the focus is in or has opened. It may be in a shadow root, or at the end of a long page. */
function popups() {
  const focused = focusedElement();
  const id = focused?.matches('[aria-expanded=true]:is([aria-haspopup], [role=combobox])') && focused.getAttribute('aria-controls');
  const opened = focused && id ? /** @type {Document | ShadowRoot} */ (focused.getRootNode()).getElementById(id) : null;
  return [closestDrawn(focused, outer => outer.matches('dialog, [role$=dialog]')), opened ?? closestDrawn(focused, outer => outer.matches('[role=menu], [role=listbox]'))].filter(popup => popup !== null);
}

/** Popups, dialogs and messages come first, wherever they are. @param {Element} root @param {Pick<Walk, 'full' | 'sought'>} how @returns {Generator<Entry>} */
function* allEntries(root, how) {
  const walk = { ...how, listed: new Set(), depth: 0 };
  const marked = [...root.querySelectorAll(urgentSelector)].sort((a, b) => Number(b.matches(':modal')) - Number(a.matches(':modal')));
  for (const first of [...popups().filter(popup => encloses(root, popup)), ...marked, root]) {
    if (first !== root && closestDrawn(first, outer => walk.listed.has(outer) || veils(outer))) continue;
    yield* flattened(entriesOf(first, walk));
    walk.listed.add(first);
  }
}

/** @param {Element} element @param {string} role */
function attributesOf(element, role) {
  /** @type {Record<string, string | number | boolean | string[] | null | undefined>} */
  const all = {};
  const aria = (/** @type {string} */ state) => element.getAttribute(`aria-${state}`);
  if (role === 'heading') all.level = Number(aria('level') ?? element.localName[1]) || 2;
  if (element instanceof HTMLInputElement && /^(password|file|date|time|datetime-local|month|week|color)$/.test(element.type)) all.type = element.type;
  if (element instanceof HTMLSelectElement) {
    all.value = spokenValue(element);
    all.options = [...element.options].slice(0, 12).map((option, i) => (i === 11 && element.length > 12 ? `${element.length - 11} more` : clip(option.label, 40)));
  } else if (isSecret(element)) {
    all.filled = valueOf(element) !== '';
  } else if (fieldRoles.has(role) || gaugeRoles.has(role)) {
    all.value = clip(valueOf(element) ?? '', 120);
  }
  if (element instanceof HTMLAnchorElement && !/^(#?$|javascript:)/.test(element.getAttribute('href') ?? '')) {
    const here = element.hash && element.href.split('#')[0] === location.href.split('#')[0];
    all.href = clip(here ? element.hash : element.origin === location.origin ? element.href.slice(location.origin.length) : element.href, 80);
  }
  const mixed = aria('checked') === 'mixed' || (element instanceof HTMLInputElement && element.indeterminate);
  const expanded = element.localName === 'summary' ? String(element.parentElement?.hasAttribute('open')) : aria('expanded');
  return Object.assign(all, {
    checked: mixed ? 'mixed' : checkedOf(element), selected: aria('selected') === 'true', pressed: aria('pressed') === 'true', expanded: expanded === 'true', collapsed: expanded === 'false',
    disabled: isDisabled(element), required: element.matches(':required, [aria-required=true]'), readonly: element.hasAttribute('readonly'), focused: element === focusedElement(),
    invalid: element.matches(':user-invalid') ? clip(/** @type {HTMLInputElement} */ (element).validationMessage, 160) : aria('invalid') === 'true',
  });
}

/** @typedef {{role: string, name: string, ref?: string, depth?: number, change?: string, attributes?: object}} Item */

/** @param {Entry} entry @returns {Item} */
function itemOf({ node, role, text, depth, part }) {
  const item = { role, name: text ?? '', depth: depth || undefined };
  if (!(node instanceof Element) || role === 'text' || part) return item;
  const ref = role === 'heading' || (groupRoles.has(role) && !looksClickable(node)) ? undefined : refOf(node);
  if (text !== undefined) return { ...item, ref, attributes: node.getAttribute('aria-selected') === 'true' ? { selected: true } : undefined };
  const attributes = Object.entries(attributesOf(node, role)).filter(([, value]) => value);
  return { ...item, name: clip(nameOf(node), 160), ref, attributes: attributes.length > 0 ? Object.fromEntries(attributes) : undefined };
}

/** Page text is always quoted, so it cannot pass for a line. @param {Item} item */
function lineOf({ role, name, ref, depth = 0, change, attributes = {} }) {
  const rest = Object.entries(attributes).map(([key, value]) => (value === true ? key : `${key}=${JSON.stringify(value)}`));
  return `${change ? `${change} ` : ''}${'  '.repeat(depth)}${[role, name && JSON.stringify(name), ref && `[${ref}]`, ...rest].filter(Boolean).join(' ')}`;
}
