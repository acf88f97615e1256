// Views are functions that describe the page. Drawing changes only what differs, so focus, scrolling and frames survive it.
// A string only ever becomes a text node or an attribute's value.

/** @typedef {{tag: string, props: Props, children: Child[]}} Tag */
/** @typedef {Tag | string | number | false | null | undefined | Children} Child */
/** @typedef {Array<Child>} Children */
/**
 * Attributes, and handlers named on…. A new `key` makes a new element, which `made` is told of. `vars` are CSS variables.
 * @typedef {{key?: string, made?: (element: any) => void, vars?: Record<string, string | number>, [name: string]: unknown}} Props
 */

/**
 * @param {string} selector a tag's name, and classes after dots
 * @param {Props} props
 * @param {Children} children
 * @returns {Tag}
 */
export function h(selector, props = {}, ...children) {
  const [tag = '', ...classes] = selector.split('.');
  return { tag, props: { ...props, class: [...classes, props.class || ''].join(' ').trim() || undefined }, children };
}

/** @type {WeakMap<Node, {identity: string, props: Props}>} */
const drawn = new WeakMap();

/** @param {Child} child @returns {(Tag | string)[]} */
function flatten(child) {
  if (Array.isArray(child)) return child.flatMap(flatten);
  return [typeof child === 'number' ? String(child) : child || ''];
}

/** @param {Element} parent @param {Child} content */
export function draw(parent, content) {
  const wanted = flatten(content).map((child, at) => ({ child, identity: typeof child === 'string' ? `#${at}` : `${child.tag}/${child.props.key ?? at}` }));
  const identities = new Set(wanted.map(({ identity }) => identity));
  const kept = new Map();
  for (const node of [...parent.childNodes]) {
    const identity = drawn.get(node)?.identity ?? '';
    if (identities.has(identity) && !kept.has(identity)) kept.set(identity, node);
    else node.remove();
  }
  wanted.forEach(({ child, identity }, at) => {
    const node = kept.get(identity) ?? create(parent, child);
    if (typeof child !== 'string') update(node, child);
    else if (node.data !== child) node.data = child;
    drawn.set(node, { identity, props: typeof child === 'string' ? {} : child.props });
    if (parent.childNodes[at] !== node) parent.insertBefore(node, parent.childNodes[at] ?? null);
  });
}

/** @param {Element} parent @param {Tag | string} child */
function create(parent, child) {
  if (typeof child === 'string') return new Text();
  const element = document.createElementNS(child.tag === 'svg' ? 'http://www.w3.org/2000/svg' : parent.namespaceURI, child.tag);
  queueMicrotask(() => child.props.made?.(element));
  return element;
}

/** @param {HTMLElement} element @param {Tag} tag */
function update(element, { props, children }) {
  const before = drawn.get(element)?.props ?? {};
  for (const name of Object.keys({ ...before, ...props })) {
    const value = props[name];
    if (value === before[name] || ['key', 'made', 'vars'].includes(name)) continue;
    if (name.startsWith('on')) Object.assign(element, { [name]: value });
    else if (value === undefined || value === false) element.removeAttribute(name);
    else element.setAttribute(name, value === true ? '' : String(value));
  }
  for (const [name, value] of Object.entries(props.vars ?? {})) element.style.setProperty(`--${name}`, String(value));
  draw(element, children);
}

let paint = () => {};
let due = false;

/** Draws the page again, once however often it is called. */
export function redraw() {
  if (due) return;
  due = true;
  requestAnimationFrame(() => {
    due = false;
    paint();
  });
}

/** @param {() => void} painter */
export function mount(painter) {
  paint = painter;
  paint();
}
