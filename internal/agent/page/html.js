// The page as HTML with no scripts and no passwords: to be read as Markdown, or to be looked at later.

const voidTags = wordSet('area br col hr img input source track wbr');
const droppedTags = wordSet('script noscript template meta base link object embed');

/** @param {string} text */
const escaped = text => text.replace(/[&<>"]/g, sign => `&#${sign.charCodeAt(0)};`);

/** @param {string} tag @param {[string, string][]} attributes @param {string} content */
const tagged = (tag, attributes, content) => `<${tag}${attributes.map(([key, value]) => ` ${key}="${escaped(value)}"`).join('')}>${voidTags.has(tag) ? '' : `${content}</${tag}>`}`;

/** The server's parser refuses HTML that is much deeper. */
const deepestMarkup = 400;

/** What is drawn, with only the attributes that Markdown has a use for. @param {Node} node @returns {string} */
function readable(node, depth = 0) {
  if (node instanceof Text) return escaped(node.data);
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
  const content = Array.from(drawnChildren(node), child => readable(child, depth + 1)).join('');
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
  const attributes = new Map([...node.attributes]
    .filter(({ name, value }) => /^[\w:-]+$/.test(name) && !/^(on|srcdoc$)/i.test(name) && !/^javascript:/i.test(value.replace(/[\0- ]/g, '')))
    .map(({ name, value }) => [name, value]));
  const inside = (/** @type {Node} */ parent) => Array.from(parent.childNodes, child => copied(child, marked)).join('');
  const flag = (/** @type {string} */ key, /** @type {boolean} */ on) => (on ? attributes.set(key, '') : attributes.delete(key));
  if (node instanceof HTMLInputElement) flag('checked', attributes.set('value', isSecret(node) ? '•'.repeat(node.value ? 8 : 0) : node.value) && node.checked);
  if (node instanceof HTMLOptionElement) flag('selected', node.selected);
  if (node.matches('iframe, frame')) attributes.delete('src');
  if (node === marked) attributes.set('style', `${attributes.get('style') ?? ''};outline:3px solid #e11`);
  let content = node instanceof HTMLTextAreaElement ? escaped(node.value) : inside(node);
  if (node.shadowRoot) content = tagged('template', [['shadowrootmode', 'open']], stylesOf(node.shadowRoot) + inside(node.shadowRoot)) + content;
  if (node === document.head) {
    content = `<meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="script-src 'none'"><base href="${escaped(document.baseURI)}">${stylesOf(document)}${content}`;
  }
  return tagged(node.localName, [...attributes], content);
}
