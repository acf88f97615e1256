// The page as HTML with no scripts and no passwords: to be read as Markdown, or to be looked at later.

const voidTags = wordSet('area br col hr img input source track wbr');
const droppedTags = wordSet('script noscript template meta base link object embed');

/** @param {string} text */
const escaped = text => text.replace(/[&<>"]/g, sign => `&#${sign.charCodeAt(0)};`);

/** @param {string} tag @param {[string, string][]} attributes @param {string} content */
const tagged = (tag, attributes, content) => `<${tag}${attributes.map(([key, value]) => ` ${key}="${escaped(value)}"`).join('')}>${voidTags.has(tag) ? '' : `${content}</${tag}>`}`;

/** The server's parser refuses HTML that is much deeper. */
const deepestMarkup = 400;

/**
 * What is drawn, with only the attributes that Markdown has a use for. Once no letters are left, it stops: but not within
 * anything that Markdown has a form for, since the end of a table or a list changes how its start is written.
 * @param {Node} node @param {{letters: number, whole: boolean}} left @returns {string}
 */
function readable(node, left, depth = 0, mayStop = true) {
  if (node instanceof Text) {
    left.letters -= node.data.trim().length;
    return escaped(node.data);
  }
  if (!(node instanceof HTMLElement) || unread.has(node.localName) || node.matches('iframe, select, textarea, [aria-hidden=true]') || !isLaidOut(node)) return '';
  if (node instanceof HTMLInputElement) return ` ${escaped(shownText(node))} `;
  const style = getComputedStyle(node);
  if (style.visibility !== 'visible') return '';
  /** @type {[string, string][]} */
  const attributes = [];
  if (node instanceof HTMLAnchorElement && /^(https?|mailto|tel):/.test(node.href)) attributes.push(['href', node.href]);
  if (node instanceof HTMLImageElement) {
    if (!/^https?:/.test(node.currentSrc)) return escaped(node.alt);
    attributes.push(['src', node.currentSrc]);
  }
  for (const key of ['alt', 'colspan', 'rowspan', 'start', ...(node.matches('pre, code') ? ['class'] : [])]) {
    if (node.hasAttribute(key)) attributes.push([key, node.getAttribute(key) ?? '']);
  }
  const kept = /^(a|p|h[1-6]|[uod]l|li|d[td]|table|t(head|body|foot|r|d|h)|caption|pre|code|b|strong|i|em|del|s|blockquote|img|br|hr)$/.test(node.localName) && (node.localName !== 'a' || attributes.length > 0);
  mayStop &&= !kept || /^d[ltd]$/.test(node.localName);
  let content = '';
  for (const child of drawnChildren(node)) {
    left.whole &&= !mayStop || left.letters > 0;
    if (!left.whole) break;
    content += readable(child, left, depth + 1, mayStop);
  }
  if (depth > deepestMarkup) return isInline(node, style) ? content : ` ${content} `;
  if (kept) return tagged(node.localName, attributes, content);
  if (isInline(node, style)) return content;
  return style.display.startsWith('inline') ? ` ${content} ` : tagged('div', [], content);
}

/** Another origin's sheet cannot be read, and is linked. @param {DocumentOrShadowRoot} root */
function stylesOf(root) {
  return [...root.styleSheets, ...root.adoptedStyleSheets].filter(sheet => !sheet.disabled).map(sheet => {
    try {
      return tagged('style', [['media', sheet.media.mediaText || 'all']], Array.from(sheet.cssRules, rule => rule.cssText).join('\n').replaceAll('<', '\\3c '));
    } catch {
      return `<link rel="stylesheet" href="${escaped(sheet.href ?? '')}">`;
    }
  }).join('');
}

/** @param {Node} node @param {Element | undefined} marked @returns {string} */
function copied(node, marked) {
  if (node instanceof Text) return escaped(node.data);
  if (!(node instanceof Element) || droppedTags.has(node.localName) || node.localName === 'style' || !/^[\w-]+$/.test(node.localName)) return '';
  /** @type {Map<string, string>} */
  const attributes = new Map();
  // `attributes` would make a node of each, which takes most of the time.
  for (const name of Element.prototype.getAttributeNames.call(node)) {
    const value = Element.prototype.getAttribute.call(node, name) ?? '';
    if (/^[\w:-]+$/.test(name) && !/^(on|srcdoc$)/i.test(name) && !/^javascript:/i.test(value.replace(/[\0- ]/g, ''))) attributes.set(name, value);
  }
  const inside = (/** @type {Node} */ parent) => {
    let html = '';
    for (let child = parent.firstChild; child; child = child.nextSibling) html += copied(child, marked);
    return html;
  };
  const flag = (/** @type {string} */ key, /** @type {boolean} */ on) => (on ? attributes.set(key, '') : attributes.delete(key));
  if (node instanceof HTMLInputElement) flag('checked', attributes.set('value', isSecret(node) ? '•'.repeat(node.value ? 8 : 0) : node.value) && node.checked);
  if (node instanceof HTMLOptionElement) flag('selected', node.selected);
  if (node.localName === 'iframe' || node.localName === 'frame') attributes.delete('src');
  if (node === marked) attributes.set('style', `${attributes.get('style') ?? ''};outline:3px solid #e11`);
  let content = node instanceof HTMLTextAreaElement ? escaped(node.value) : inside(node);
  if (node.shadowRoot) content = tagged('template', [['shadowrootmode', 'open']], stylesOf(node.shadowRoot) + inside(node.shadowRoot)) + content;
  if (node === document.head) {
    content = `<meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="script-src 'none'"><base href="${escaped(document.baseURI)}">${stylesOf(document)}${content}`;
  }
  return tagged(node.localName, [...attributes], content);
}
