// Targets.

/**
 * @typedef {object} Target
 * @property {string} by
 * @property {string} [query]
 * @property {string} [ref]
 * @property {string} [role]
 * @property {string} [name]
 * @property {string} [text]
 * @property {string} [id]
 * @property {string} [selector]
 * @property {string} [expr]
 * @property {boolean} [exact]
 * @property {number} [nth]
 */

/** @typedef {'exact' | 'whole' | 'label' | 'part'} Fit Only the first minds case. A label is whole but for a colon or a star at its end. */

/** An icon font's letters are left out, since nobody can type them. @param {string} text */
const typeable = text => tidy(text.replace(/\p{Co}/gu, ''));

/** @param {string} wanted @param {Fit} fit @returns {(text: string) => boolean} */
function fitting(wanted, fit) {
  const form = (/** @type {string} */ text) => (fit === 'exact' ? typeable(text) : typeable(text).toLowerCase());
  const goal = form(wanted) || wanted;
  if (fit === 'label') return text => form(text) === goal || form(text).replace(/[ :*]{1,4}$/, '') === goal;
  return fit === 'part' ? text => form(text).includes(goal) : text => form(text) === goal;
}

/** A quick test that a text has every word. @param {string} wanted @returns {(text: string) => boolean} */
function havingWords(wanted) {
  const words = (tidy(wanted).match(/[\p{L}\p{N}]+/gu) ?? []).map(word => new RegExp([...word].join('[\\xad\\u200b]?'), 'i'));
  return text => words.every(word => word.test(text));
}

/** Working out names is slow, and most elements' own markup shows that nothing in them has this one. @param {string} wanted @returns {(element: Element) => boolean} */
function mayName(wanted) {
  const hasWords = havingWords(wanted);
  const lower = typeable(wanted).toLowerCase();
  return element => {
    const [html, text] = [element.outerHTML, element.textContent ?? ''];
    const fromElsewhere = element.shadowRoot || /aria-labelledby|<(\w+-|slot|input|select|textarea)/.test(html) || labelsOf(element).length > 0;
    // A style sheet may add to the text.
    return Boolean(fromElsewhere) || hasWords(text + html) || lower.includes(typeable(text).toLowerCase());
  };
}

/** @param {Element[]} elements @param {string} wanted @param {Fit} fit */
function byName(elements, wanted, fit) {
  const [fits, may] = [fitting(wanted, fit), mayName(wanted)];
  return elements.filter(element => {
    const label = !element.hasAttribute('aria-labelledby') && element.getAttribute('aria-label')?.trim();
    return (label ? fits(label) : may(element) && fits(nameOf(element))) && isExposed(element);
  });
}

/** @param {Element} element */
const isExposed = element => !closestDrawn(element, veils);

const fieldSelector = 'input, select, textarea, [contenteditable], [role$=box], [role=radio], [role=switch], [role=slider], [role=spinbutton]';

/** Fields by their labels, or else `loosely`: anything with a label, and any placeholder. @param {string} wanted @param {Fit} fit @param {'strictly' | 'loosely'} how */
function byLabel(wanted, fit, how) {
  const fits = fitting(wanted, fit);
  return selectAll(how === 'strictly' ? fieldSelector : `${fieldSelector}, button, meter, progress, output, [aria-label], [aria-labelledby]`).filter(element => {
    const sources = [...labelledBy(element), ...labelsOf(element)];
    const texts = sources.map(source => spokenText(source, { named: element, seen: new Set([element]), hiddenToo: isUnspoken(source), referred: true }));
    const labels = [...texts, element.getAttribute('aria-label')].filter(Boolean);
    if (how === 'loosely' || labels.length === 0) labels.push(element.getAttribute('placeholder'), element.matches(fieldSelector) ? element.getAttribute('title') : '');
    return labels.some(text => text && fits(text)) && isExposed(element);
  });
}

/** @param {string} id */
const byTestId = id => selectAll(['data-testid', 'data-test-id', 'data-test'].map(name => `[${name}="${CSS.escape(id)}"]`).join());

/** The innermost elements with the text. @param {string} wanted @param {Fit} fit */
function byText(wanted, fit) {
  const fits = fitting(wanted, fit);
  const hasWords = havingWords(wanted);
  /** @type {Element[]} */
  const found = [];
  /** @param {Element | ShadowRoot} parent */
  const search = parent => {
    const before = found.length;
    for (let child = parent.firstElementChild; child; child = child.nextElementSibling) {
      if (!unread.has(child.localName) && hasWords(child.textContent ?? '')) search(child);
    }
    const element = parent instanceof ShadowRoot ? parent.host : parent;
    if (found.length > before) return;
    const shown = isLaidOut(element) ? shownText(element) : undefined;
    if (fits(shown ?? (parent.querySelector('script, style') ? '' : (parent.textContent ?? '')))) found.push(element);
  };
  for (const root of allRoots()) {
    const top = root instanceof Document ? (root.body ?? root.documentElement) : root;
    if (top && hasWords(top.textContent ?? '')) search(top);
  }
  return [...new Set(found)];
}

/** An input's value is no text of the page, but a button's looks like some. @param {string} wanted @param {Fit} fit */
function byFace(wanted, fit) {
  const fits = fitting(wanted, fit);
  return selectAll('input[type=submit], input[type=button], input[type=reset]').filter(input => fits(shownText(input)));
}

/** @param {string} expression */
function byXPath(expression) {
  const found = document.evaluate(expression, document, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
  return Array.from({ length: found.snapshotLength }, (_, i) => found.snapshotItem(i)).filter(node => node instanceof Element);
}

/** The tags whose role depends on more than the tag. */
const varyingTags = pairs(
  'banner:header cell:td columnheader:th combobox:select contentinfo:footer generic:* gridcell:td img:img,svg link:a,area listbox:select none:img,input region:section rowheader:th ' +
  'sectionfooter:footer sectionheader:header textbox:[contenteditable]');

/** @param {string} role */
function byRole(role) {
  const tags = [...tagRoles.keys()].filter(tag => tagRoles.get(tag) === role);
  return selectAll(['[role]', ...tags, varyingTags.get(role) ?? [], controlRoles.has(role) ? 'input' : []].flat().join()).filter(element => roleOf(element) === role);
}

/** What other tools give these roles to, and Chromium does not. */
const lookalikes = pairs('columnheader:th textbox:input[type=file]');

/** @param {string} role @param {string | undefined} name @param {Fit} fit @returns {(() => Element[])[]} */
function roleSearches(role, name, fit) {
  const named = (/** @type {Element[]} */ all) => (name ? byName(all, name, fit) : all.filter(isExposed));
  const searches = [() => named(byRole(role))];
  if (lookalikes.has(role)) searches.push(() => named(selectAll(lookalikes.get(role) ?? '')));
  // They also leave out the text that a style sheet adds.
  if (name && fit === 'whole') searches.push(() => byRole(role).filter(element => !element.matches(titled) && fitting(name, fit)(element.textContent ?? '') && isExposed(element)));
  return searches;
}

const allControls = () => selectAll(controlSelector).filter(element => controlRoles.has(roleOf(element)));

/** The ways to read a target, best first. @param {Target} target @returns {[string, () => Element[]][]} */
function strategies({ by, query = '', ref = '', role = '', name, text = '', id = '', selector = '', expr = '', exact }) {
  const fit = exact ? 'whole' : 'part';
  /** @type {Record<string, (() => Element[])[]>} */
  const plain = {
    ref: [() => [referents.get(ref)?.deref() ?? []].flat().filter(element => element.isConnected)],
    role: roleSearches(roleSynonyms.get(role.toLowerCase()) ?? role.toLowerCase(), name, fit),
    label: [() => byLabel(text, fit, 'strictly'), () => byLabel(text, fit, 'loosely')],
    text: [() => byText(text, fit), () => byFace(text, fit)], verbatim: [() => byText(text, 'part')],
    css: [() => [...document.querySelectorAll(selector)], () => selectAll(selector)],
    test_id: [() => byTestId(id)], xpath: [() => byXPath(expr)],
  };
  return plain[by]?.map(search => [by, search]) ?? [
    ['name', () => byName(allControls(), query, 'whole')],
    ['label', () => byLabel(query, 'label', 'loosely')],
    ['test_id', () => byTestId(query)],
    ['text', () => byText(query, 'whole')],
    ['name', () => byName(selectAll('[alt], [title]'), query, 'whole')],
    ['text_contains', () => byText(query, 'part')],
    ['name_contains', () => byName(allControls(), query, 'part')],
  ];
}

/** Of several that have the words, those that no modal dialog shuts out, and then those that have nothing else. @param {Element[]} matches @param {Target} target */
function closestMatches(matches, target) {
  const wanted = target.query ?? target.name ?? target.text;
  const inModal = wanted ? matches.filter(element => closestDrawn(element, outer => outer.matches(':modal, [aria-modal=true]'))) : [];
  if (inModal.length > 0) matches = inModal;
  for (const fit of /** @type {Fit[]} */ (wanted ? ['exact', 'whole'] : [])) {
    const fits = fitting(wanted ?? '', fit);
    const closer = matches.filter(element => fits(nameOf(element) || briefText(element)));
    if (closer.length > 0) return closer;
  }
  return matches;
}

/**
 * A lower rank is better. Visible matches outrank hidden ones, but a part of some text never outranks the whole: "Save" is not "Saved".
 * `one` is for acting, which chooses among the visible matches. Otherwise all count, and the visible ones come first.
 * @param {{target: Target, most: number, one: boolean}} request
 */
function findTarget({ target, most, one }) {
  let best = { rank: Infinity, strategy: '', all: /** @type {Element[]} */ ([]) };
  for (const [order, [strategy, search]] of strategies(target).entries()) {
    const rank = order + (strategy.endsWith('_contains') ? 100 : 0);
    if (best.rank < rank) break;
    try {
      const all = search();
      const found = { rank: all.some(isVisible) ? rank : rank + 50, strategy, all };
      if (all.length > 0 && found.rank < best.rank) best = found;
    } catch (error) {
      throw error instanceof DOMException ? new Failure('invalid_argument', `target: it is not valid ${target.by}`) : error;
    }
  }
  const { rank, strategy, all } = best;
  const visible = all.filter(isVisible);
  let matches = one && visible.length > 0 ? visible : all;
  if (target.nth !== undefined) matches = matches.slice(target.nth, target.nth + 1);
  else if (!one) matches = [...new Set([...visible, ...all])];
  else if (matches.length > 1) matches = closestMatches(matches, target);
  return matches.length === 0 ? { count: 0 } : { rank, strategy, count: matches.length, matches: matches.slice(0, most).map(describe) };
}

/** A password is compared here, and never leaves the page. @param {{ref: string, value?: string}} request */
function readElement({ ref, value }) {
  const element = elementOf(ref);
  const control = fieldOf(element);
  const now = valueOf(control);
  return { text: value === undefined ? shownText(element) : '', value: isSecret(control) ? undefined : now, equal: now === value };
}
