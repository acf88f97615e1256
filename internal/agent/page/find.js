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

/** @typedef {'exact' | 'whole' | 'part' | 'verbatim'} Fit All but the first and the last ignore case, and the last two take a part. */

/** An icon font's letters are left out, since nobody can type them. @param {string} text */
const typeable = text => tidy(text.replace(/\p{Co}/gu, ''));

/** @param {string} wanted @param {Fit} fit @returns {(text: string) => boolean} */
function fitting(wanted, fit) {
  const form = (/** @type {string} */ text) => (fit === 'whole' || fit === 'part' ? typeable(text).toLowerCase() : typeable(text));
  const goal = form(wanted) || wanted;
  return fit === 'exact' || fit === 'whole' ? text => form(text) === goal : text => form(text).includes(goal);
}

/** @param {Element[]} elements @param {string} wanted @param {Fit} fit */
function byName(elements, wanted, fit) {
  const fits = fitting(wanted, fit);
  const lower = typeable(wanted).toLowerCase();
  // Working out a name is slow, and most controls in a large page have only their text or a label for one.
  const cannotFit = (/** @type {Element} */ element) => {
    if (element.hasAttribute('aria-labelledby')) return false;
    const plain = element.getAttribute('aria-label')?.trim() || (element.matches('a, button:not([id], label *)') && !element.firstElementChild && element.textContent);
    const text = plain && typeable(plain).toLowerCase();
    return text && !text.includes(lower) && !lower.includes(text);
  };
  return elements.filter(element => !cannotFit(element) && fits(nameOf(element)));
}

/** @param {string} wanted @param {Fit} fit */
function byLabel(wanted, fit) {
  const fits = fitting(wanted, fit);
  return selectAll('input, select, textarea, button, meter, progress, output, [aria-label], [aria-labelledby]').filter(element => {
    const sources = [...labelledBy(element), ...labelsOf(element)];
    const texts = sources.map(source => spokenText(source, { named: element, seen: new Set([element]), hiddenToo: isUnspoken(source), referred: true }));
    return [...texts, element.getAttribute('aria-label'), element.getAttribute('placeholder')].some(text => text && fits(text));
  });
}

/** @param {string} id */
const byTestId = id => selectAll(['data-testid', 'data-test-id', 'data-test'].map(name => `[${name}="${CSS.escape(id)}"]`).join());

/** The innermost elements with the text. @param {string} wanted @param {Fit} fit */
function byText(wanted, fit) {
  const fits = fitting(wanted, fit);
  const rough = new RegExp(tidy(wanted).split(' ').map(word => word.replace(/[^\p{L}\p{N}]/gu, '[^]?')).join('[\\s\\u200b]*'), 'i');
  /** @type {Element[]} */
  const found = [];
  /** @param {Element | ShadowRoot} parent */
  const search = parent => {
    const before = found.length;
    for (let child = parent.firstElementChild; child; child = child.nextElementSibling) {
      if (!unread.has(child.localName) && rough.test(child.textContent ?? '')) search(child);
    }
    const element = parent instanceof ShadowRoot ? parent.host : parent;
    if (found.length > before || element.localName === 'textarea') return;
    const shown = isLaidOut(element) ? shownText(element) : undefined;
    const written = () => (parent.querySelector('script, style') ? '' : (parent.textContent ?? ''));
    // A style sheet may have changed the case.
    if (shown === undefined ? fits(written()) : fits(shown) || (shown.toLowerCase() === tidy(written()).toLowerCase() && fits(written()))) found.push(element);
  };
  for (const root of allRoots()) {
    const top = root instanceof Document ? (root.body ?? root.documentElement) : root;
    if (top && rough.test(top.textContent ?? '')) search(top);
  }
  return [...new Set(found), ...selectAll('input[type=submit], input[type=button], input[type=reset]').filter(input => fits(shownText(input)))];
}

/** @param {string} expression */
function byXPath(expression) {
  const found = document.evaluate(expression, document, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
  return Array.from({ length: found.snapshotLength }, (_, i) => found.snapshotItem(i)).filter(node => node instanceof Element);
}

/** @param {string} role */
function byRole(role) {
  role = roleSynonyms.get(role) ?? role;
  return selectAll(controlRoles.has(role) ? `${controlSelector}, option` : '*').filter(element => roleOf(element) === role);
}

const allControls = () => selectAll(controlSelector).filter(element => controlRoles.has(roleOf(element)));

/** The ways to read a target, best first. @param {Target} target @returns {[string, () => Element[]][]} */
function strategies({ by, query = '', ref = '', role = '', name, text = '', id = '', selector = '', expr = '', exact }) {
  const fit = exact ? 'exact' : 'part';
  /** @type {Record<string, () => Element[]>} */
  const plain = {
    ref: () => [referents.get(ref)?.deref() ?? []].flat().filter(element => element.isConnected),
    role: () => (name ? byName(byRole(role.toLowerCase()), name, fit) : byRole(role.toLowerCase())),
    label: () => byLabel(text, fit), text: () => byText(text, fit), verbatim: () => byText(text, 'verbatim'),
    test_id: () => byTestId(id), css: () => selectAll(selector), xpath: () => byXPath(expr),
  };
  if (plain[by]) return [[by, plain[by]]];
  return [
    ['name', () => byName(allControls(), query, 'whole')],
    ['label', () => byLabel(query, 'whole')],
    ['test_id', () => byTestId(query)],
    ['text', () => byText(query, 'whole')],
    ['name', () => byName(selectAll('[alt], [title]'), query, 'whole')],
    ['text_contains', () => byText(query, 'part')],
    ['name_contains', () => byName(allControls(), query, 'part')],
  ];
}

/** Of several that have the words, those that have nothing else. @param {Element[]} matches @param {Target} target */
function closestMatches(matches, target) {
  const wanted = target.query ?? target.name ?? target.text;
  for (const fit of /** @type {Fit[]} */ (wanted ? ['exact', 'whole'] : [])) {
    const fits = fitting(wanted ?? '', fit);
    const closer = matches.filter(element => fits(nameOf(element) || briefText(element)));
    if (closer.length > 0) return closer;
  }
  return matches;
}

/** Visible matches outrank hidden ones. A lower rank is better. @param {{target: Target, most: number, one: boolean}} request */
function findTarget({ target, most, one }) {
  let best = { rank: Infinity, strategy: '', matches: /** @type {Element[]} */ ([]) };
  for (const [rank, [strategy, search]] of strategies(target).entries()) {
    let all;
    try {
      all = search();
    } catch (error) {
      throw error instanceof DOMException ? new Failure('invalid_argument', `target: it is not valid ${target.by}`) : error;
    }
    const visible = all.filter(isVisible);
    if (visible.length > 0) {
      best = { rank, strategy, matches: visible };
      break;
    }
    if (all.length > 0 && best.matches.length === 0) best = { rank: 100 + rank, strategy, matches: all };
  }
  let { matches } = best;
  if (target.nth !== undefined) matches = matches.slice(target.nth, target.nth + 1);
  else if (one && matches.length > 1) matches = closestMatches(matches, target);
  return matches.length === 0 ? { count: 0 } : { rank: best.rank, strategy: best.strategy, count: matches.length, matches: matches.slice(0, most).map(describe) };
}

/** A password is compared here, and never leaves the page. @param {{ref: string, value?: string}} request */
function readElement({ ref, value }) {
  const element = elementOf(ref);
  const control = controlOf(element);
  const now = valueOf(control);
  return { text: value === undefined ? shownText(element) : '', value: isSecret(control) ? undefined : now, equal: now === value };
}
