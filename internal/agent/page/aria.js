// Roles and accessible names, as Chromium works them out.

/** @param {string} list */
const wordSet = list => new Set(list.split(' '));

const controlRoles = wordSet('button checkbox combobox link listbox menuitem menuitemcheckbox menuitemradio option radio searchbox slider spinbutton switch tab textbox treeitem');
const fieldRoles = wordSet('combobox listbox searchbox slider spinbutton textbox');
const namedByContent = wordSet('button cell checkbox columnheader gridcell heading link menuitem menuitemcheckbox menuitemradio option radio row rowheader switch tab tooltip treeitem');
/** What these hold is no part of the name of anything around them. */
const containerRoles = wordSet('dialog grid menu menubar radiogroup tablist tabpanel toolbar tree treegrid');
const knownRoles = new Set([...controlRoles, ...namedByContent, ...wordSet(
  'alert alertdialog application article banner blockquote caption code complementary contentinfo definition deletion dialog document emphasis feed figure form generic grid group img ' +
  'insertion list listitem log main mark marquee math menu menubar meter navigation none note paragraph progressbar radiogroup region rowgroup scrollbar search sectionfooter sectionheader separator status strong ' +
  'subscript superscript table tablist tabpanel term time timer toolbar tree treegrid')]);

/** @param {string} list @returns {Map<string, string>} */
const pairs = list => new Map(list.split(' ').map(pair => /** @type {[string, string]} */ (pair.split(':'))));

const tagRoles = pairs(
  'address:group article:article aside:complementary blockquote:blockquote button:button caption:caption code:code dd:definition del:deletion details:group dfn:term dialog:dialog dt:term em:emphasis ' +
  'fieldset:group figure:figure form:form h1:heading h2:heading h3:heading h4:heading h5:heading h6:heading hgroup:group hr:separator iframe:iframe ins:insertion li:listitem main:main mark:mark ' +
  'menu:list meter:meter nav:navigation ol:list optgroup:group option:option output:status p:paragraph progress:progressbar s:deletion search:search strong:strong sub:subscript summary:button sup:superscript ' +
  'table:table tbody:rowgroup textarea:textbox tfoot:rowgroup thead:rowgroup time:time tr:row ul:list');
const inputRoles = pairs('button:button checkbox:checkbox file:button hidden:none image:button number:spinbutton radio:radio range:slider reset:button search:searchbox submit:button');
const roleSynonyms = pairs('image:img presentation:none');

/** All that may have a control's role. */
const controlSelector = 'a[href], area[href], button, input, select, textarea, summary, [role], [contenteditable]';

const titled = '[aria-label], [aria-labelledby], [title]';

/** @param {Element} element @returns {string} */
function roleOf(element) {
  const given = element.getAttribute('role')?.toLowerCase().split(/\s+/).map(role => roleSynonyms.get(role) ?? role).find(role => knownRoles.has(role));
  const overruled = given === 'none' ? element.matches('a[href], :enabled, [tabindex], [aria-label], [aria-labelledby]') : given === 'region' && !element.matches(titled);
  return given && !overruled ? given : implicitRole(element);
}

/** @param {Element} element */
function implicitRole(element) {
  const tag = element.localName;
  if (element instanceof HTMLInputElement) return element.list && element.type !== 'range' ? 'combobox' : (inputRoles.get(element.type) ?? 'textbox');
  if (element instanceof HTMLSelectElement) return element.multiple || element.size > 1 ? 'listbox' : 'combobox';
  switch (tag) {
    case 'a':
    case 'area':
      return element.hasAttribute('href') ? 'link' : 'generic';
    case 'img':
      return element.matches(`[alt=""]:not(${titled})`) ? 'none' : 'img';
    case 'svg':
      return 'img';
    case 'header':
    case 'footer':
      if (element.closest('article, aside, main, nav, section')) return `section${tag}`;
      return tag === 'header' ? 'banner' : 'contentinfo';
    case 'section':
      return element.matches(titled) ? 'region' : 'generic';
    case 'td':
      return element.closest('table')?.matches('[role=grid], [role=treegrid]') ? 'gridcell' : 'cell';
    case 'th':
      return element.matches('[scope^=row], :not([scope^=col]):is(:has(~ td), td ~ *):not(thead *)') ? 'rowheader' : 'columnheader';
  }
  return tagRoles.get(tag) ?? (/^(|true|plaintext-only)$/.test(element.getAttribute('contenteditable') ?? 'false') ? 'textbox' : 'generic');
}

/** @param {Element} element */
const isUnspoken = element => element.getAttribute('aria-hidden') === 'true' || !isLaidOut(element);

/**
 * @typedef {object} Naming
 * @property {Element} named
 * @property {Set<Element>} seen
 * @property {boolean} hiddenToo The text's source is itself hidden, so all that is in it counts.
 * @property {boolean} referred It was reached by aria-labelledby, which is followed only once.
 */

/** @param {Element} element */
const nameOf = element => tidy(spokenText(element, { named: element, seen: new Set(), hiddenToo: !isLaidOut(element), referred: false }));

/** @param {Element} element */
function labelledBy(element) {
  const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
  return element.getAttribute('aria-labelledby')?.split(/\s+/).flatMap(id => root.getElementById(id) ?? []) ?? [];
}

/** @param {Element} element @param {Naming} naming @returns {string} */
function spokenText(element, naming) {
  if (naming.seen.has(element) || unread.has(element.localName)) return '';
  const inner = element !== naming.named;
  if (!naming.referred) {
    const visits = labelledBy(element).map(source => ({ source, seen: new Set() }));
    const text = visits.map(({ source, seen }) => spokenText(source, { named: naming.named, seen, hiddenToo: isUnspoken(source), referred: true })).join(' ');
    if (text.trim()) {
      for (const { seen } of visits) seen.forEach(spoken => naming.seen.add(spoken));
      return text;
    }
  }
  naming.seen.add(element);
  const role = roleOf(element);
  const own = (inner && fieldRoles.has(role) && spokenValue(element)) || element.getAttribute('aria-label')?.trim() || (role !== 'none' && nativeText(element, naming));
  if (own) return inner ? ` ${own} ` : own;
  const apart = containerRoles.has(role) || ((role === 'group' || role === 'treeitem') && roleOf(naming.named) === 'treeitem');
  const content = (naming.referred || (inner ? !apart : namedByContent.has(role))) && !element.matches('textarea, select') ? spokenContent(element, naming) : '';
  if (content.trim()) return content;
  return element.getAttribute('title')?.trim() || element.getAttribute('placeholder') || element.getAttribute('aria-placeholder') || content;
}

/** @param {Element} field */
function spokenValue(field) {
  if (field instanceof HTMLSelectElement) return [...field.selectedOptions].map(option => option.label).join(' ');
  return isSecret(field) ? '' : valueOf(field);
}

const captions = pairs('fieldset:legend figure:figcaption svg:title table:caption');

/** @param {Element} element @param {Naming} naming */
function nativeText(element, naming) {
  const from = (/** @type {Element} */ source) => spokenText(source, { ...naming, hiddenToo: isUnspoken(source) });
  const labels = isCustom(element) || element.matches('input, select, textarea, button, meter, progress, output') ? labelsOf(element).map(from).join(' ').trim() : '';
  if (labels) return labels;
  if (element instanceof HTMLInputElement) {
    const usual = { submit: 'Submit', reset: 'Reset', image: element.title || 'Submit', button: '' }[element.type];
    if (element.type === 'file') return element.title || 'Choose File';
    return usual === undefined ? '' : (element.type === 'image' && element.alt) || (element.getAttribute('value') ?? usual);
  }
  if (element.matches('img, area')) return element.getAttribute('alt');
  if (element.matches('option, optgroup')) return element.getAttribute('label');
  const caption = captions.has(element.localName) && element.querySelector(`:scope > ${captions.get(element.localName)}`);
  return caption ? from(caption).trim() : '';
}

/** @param {Element} element @param {Naming} naming */
function spokenContent(element, naming) {
  let text = generated(element, '::before');
  const { visibility, textTransform } = getComputedStyle(element);
  const speaks = naming.hiddenToo || visibility === 'visible';
  for (const child of drawnChildren(element)) {
    if (child instanceof Text) {
      text += speaks ? cased(child.data, naming.hiddenToo ? 'none' : textTransform) : '';
    } else if (child instanceof Element && (naming.hiddenToo || !isUnspoken(child))) {
      const inner = spokenText(child, naming);
      text += isInline(child, getComputedStyle(child)) ? inner : ` ${inner} `;
    }
  }
  return text + generated(element, '::after');
}

/** @param {string} text @param {string} transform */
function cased(text, transform) {
  if (transform === 'capitalize') return text.replace(/(?<![\p{L}\p{N}'’_])\p{L}/gu, letter => letter.toUpperCase());
  return transform === 'uppercase' ? text.toUpperCase() : transform === 'lowercase' ? text.toLowerCase() : text;
}

/** The text that a style sheet puts before or after an element's own. @param {Element} element @param {string} pseudo */
function generated(element, pseudo) {
  const style = getComputedStyle(element, pseudo);
  if (!style.content.includes('"') || style.display === 'none' || style.visibility !== 'visible') return '';
  let text = '';
  for (const [token, quoted] of style.content.matchAll(/url\("(?:[^"\\]|\\.)*"\)|"((?:[^"\\]|\\.)*)"|\//g)) {
    // What follows a slash is spoken in place of what is before it.
    text = token === '/' ? '' : text + (quoted ?? '').replace(/\\([0-9a-f]+ ?|.)/g, (_, escaped) => (/^[0-9a-f]/.test(escaped) ? String.fromCodePoint(parseInt(escaped, 16)) : escaped));
  }
  return style.display === 'inline' ? text : ` ${text} `;
}
