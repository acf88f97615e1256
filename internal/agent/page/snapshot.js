// Pages of a snapshot, and what has changed between two.

/**
 * What the caller has been told. If that was cut short, `beyond` holds the controls that were there, and `last` is the last node that it heard of.
 * @type {{view: string, told: Map<Node, Item[]>, beyond?: Set<Element>, last?: Node} | undefined}
 */
let baseline;

/** @param {Entry} entry @param {Item} item */
function remember({ node, part = 0 }, item) {
  const items = baseline?.told.get(node) ?? [];
  items[part] = item;
  baseline?.told.set(node, items);
}

/** @typedef {[item: Item, tell: () => void]} Offer `tell` is called if it fits in the page. */

/** A library veils the whole page while its menu or dialog is open, and nothing has gone by that. @param {Node} node */
const isBehindPopup = node => closestDrawn(node instanceof Element ? node : node.parentElement, outer => outer.parentNode === document.body && veils(outer) && outer.checkVisibility()) !== null && popups().length > 0;

/** @param {Iterable<Entry>} entries @param {NonNullable<typeof baseline>} before @returns {Generator<Offer>} */
function* changes(entries, { told, beyond, last }) {
  const gone = new Set(told.keys());
  const neverHeardOf = (/** @type {Node} */ node) => node instanceof Element && node.matches(`${controlSelector}, ${urgentSelector}`)
    ? beyond?.has(node)
    : last && last.compareDocumentPosition(node) & Node.DOCUMENT_POSITION_FOLLOWING && !node.parentElement?.closest(urgentSelector);
  const settled = (/** @type {Item} */ item) => lineOf({ ...item, depth: 0 }).replace(/ focused\b(?=[^"]*$)/, '');
  for (const entry of entries) {
    gone.delete(entry.node);
    const old = told.get(entry.node)?.[entry.part ?? 0];
    if (!old && neverHeardOf(entry.node)) continue;
    const item = itemOf(entry);
    if (!old || settled(old) !== settled(item)) yield [{ ...item, change: old ? '~' : '+' }, () => remember(entry, item)];
  }
  for (const node of gone) {
    const item = told.get(node)?.find(Boolean);
    if (item && !isBehindPopup(node)) yield [{ ...item, attributes: undefined, change: '-' }, () => told.delete(node)];
  }
}

/** @param {Iterable<Entry>} entries @param {string} words @returns {Generator<Entry>} */
function* matching(entries, words) {
  const fits = fitting(words, 'part');
  /** @type {Entry[]} */
  let run = [];
  const hit = (/** @type {Entry} */ { node, role, text }) => fits(text ?? `${nameOf(/** @type {Element} */ (node))} ${fieldRoles.has(role) ? spokenValue(/** @type {Element} */ (node)) : ''}`);
  for (const entry of entries) {
    if (!entry.group || entry.group !== run[0]?.group) {
      if (run.some(hit)) yield* run;
      run = [];
    }
    run.push(entry);
  }
  if (run.some(hit)) yield* run;
}

const utf8 = new TextEncoder();

/**
 * Gives the entries after the first `skip`, as far as `bytes` and `most` allow. One that is `aside` is for the record, and the caller never reads it.
 * @param {{ref?: string, full: boolean, json: boolean, changed: boolean, search: string, aside: boolean, skip: number, bytes: number, most: number}} request
 */
function snapshot({ ref, full, json, changed, search, aside, skip, bytes, most }) {
  const root = ref ? elementOf(ref) : (document.body ?? document.documentElement);
  const view = `${ref} ${full}`;
  const entries = root && innerWidth > 0 ? allEntries(root, search ? { full: true, sought: mayName(search) } : { full }) : [];
  const before = changed && !search && baseline?.view === view ? baseline : undefined;
  const fresh = !before && !search && !aside && skip === 0;
  if (fresh) baseline = { view, told: new Map() };
  let skipped = 0;
  function* plain() {
    for (const entry of search ? matching(entries, search) : entries) {
      if (skipped < skip) {
        skipped++;
        continue;
      }
      const item = itemOf(entry);
      yield /** @type {Offer} */ ([item, () => !search && !aside && baseline?.view === view && remember(entry, item)]);
    }
  }
  const lines = [];
  let more = false;
  for (const [item, tell] of before ? changes(entries, before) : plain()) {
    const line = json ? JSON.stringify(item) : lineOf(item);
    bytes -= utf8.encode(JSON.stringify(line)).length;
    if ((more = bytes < 0 || lines.length === most)) break;
    lines.push(line.toWellFormed());
    tell();
  }
  if (more && fresh && baseline && root) {
    baseline.beyond = new Set([...root.querySelectorAll(controlSelector)].filter(control => control.checkVisibility()));
    baseline.last = [...baseline.told.keys()].at(-1);
  }
  return { lines, skipped, more, bytes, changed: before !== undefined };
}
