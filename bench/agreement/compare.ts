// Sets what the actions say of a page's elements beside Chromium's accessibility tree.
import type { CDPSession, Protocol } from 'puppeteer-core';

export interface Result<Data> {
  ok: boolean;
  data: Data;
  error?: { message: string };
}

export type Act = <Data>(steps: object[]) => Promise<Result<Data>[]>;

interface Described {
  role: string;
  name: string;
  ref?: string;
}

/** One element in one state. */
export interface Finding {
  element: string;
  theirs: Described;
  ours: Described;
  control: boolean;
  listed: boolean;
}

const controlRoles = new Set('button checkbox combobox link listbox menuitem menuitemcheckbox menuitemradio option radio searchbox slider spinbutton switch tab textbox treeitem'.split(' '));

/** Chromium's own roles for what ARIA has another word for, or none. Its other capitalised ones are for text and layout. */
const ariaRoles: Record<string, string> = {
  image: 'img', Iframe: 'iframe', DisclosureTriangle: 'button', Date: 'textbox', DateTime: 'textbox', InputTime: 'textbox', ColorWell: 'textbox',
};

const numberElements = `(function number(root) {
  for (const element of root.querySelectorAll('*')) {
    element.dataset.n ??= globalThis.numbered = (globalThis.numbered ?? 0) + 1;
    if (element.shadowRoot) number(element.shadowRoot);
  }
})(document)`;

/** Settled, so that both sides see the same page. */
const settle = `(async () => {
  for (let before, now; before !== (now = document.documentElement.outerHTML); before = now) await new Promise((resolve) => setTimeout(resolve, 400));
})()`;

/** The page's own elements, less the options of a select, which a snapshot gives on the select's line. */
function* elementsOf(node: Protocol.DOM.Node): Generator<[backendId: number, { n: string; tag: string }]> {
  const at = node.attributes?.indexOf('data-n') ?? -1;
  if (at >= 0) yield [node.backendNodeId, { n: node.attributes![at + 1]!, tag: node.localName }];
  if (node.localName !== 'select') for (const child of [...(node.shadowRoots ?? []), ...(node.children ?? [])]) yield* elementsOf(child);
}

const tidy = (text: unknown) => (typeof text === 'string' ? text : '').replace(/[\u200b\u00ad]/g, '').replace(/\s+/g, ' ').trim();

export async function compare(page: CDPSession, act: Act): Promise<Finding[]> {
  for (const expression of [settle, numberElements]) await page.send('Runtime.evaluate', { expression, awaitPromise: true });
  const elements = new Map(elementsOf((await page.send('DOM.getDocument', { depth: -1, pierce: true })).root));
  const nodes = (await page.send('Accessibility.getFullAXTree')).nodes.flatMap((node) => {
    const element = elements.get(node.backendDOMNodeId ?? 0);
    const role = ariaRoles[String(node.role?.value)] ?? String(node.role?.value);
    return element && !node.ignored && !/^([A-Z]|generic$|none$)/.test(role) ? [{ ...element, role, name: tidy(node.name?.value) }] : [];
  });
  const [snapshot] = await act<{ elements: Described[] }>([{ op: 'get_page_snapshot', format: 'json', max_elements: 10_000 }]);
  const listed = new Map(snapshot!.data.elements.map((item) => [item.ref, item]));
  const found = await act<{ matches: Described[] }>(nodes.map(({ n }) => ({ op: 'find_element', target: { by: 'css', selector: `[data-n="${n}"]` }, all: true })));
  return nodes.map(({ n, tag, role, name }, i) => {
    const described = found[i]?.data.matches[0] ?? { role: '', name: '' };
    const control = controlRoles.has(role);
    const line = described.ref ? listed.get(described.ref) : undefined;
    // find_element gives an element's text when it has no name. The snapshot does not.
    const ours = { role: described.role, name: control && line ? line.name : described.name };
    return { element: `<${tag}> ${n}`, theirs: { role, name }, ours, control, listed: line !== undefined };
  });
}

export const roleDiffers = ({ theirs, ours }: Finding) => theirs.role !== ours.role;
export const isNamed = ({ theirs, control }: Finding) => control || theirs.name !== '';
export const nameDiffers = (finding: Finding) => {
  const { theirs, ours } = finding;
  return isNamed(finding) && theirs.name !== ours.name && !(ours.name.length > 150 && theirs.name.startsWith(ours.name.slice(0, -1)));
};
export const isMissed = ({ control, listed }: Finding) => control && !listed;
