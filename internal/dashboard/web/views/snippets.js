import { copyButton } from '../lib/copy.js';
import { h } from '../lib/dom.js';

/** @typedef {[client: string, code: string]} Snippet */

/** @param {Snippet[]} snippets @param {(code: string) => string} [shown] what is on the screen, if not all that is copied */
export const snippetList = (snippets, shown = (code) => code) => h('ul.panel.snippets', {}, snippets.map(([client, code]) =>
  h('li', { key: client }, h('h3', {}, client), h('pre', {}, h('code', {}, shown(code))), copyButton(`the code for ${client}`, code))));

/** @param {{js: string, python: string, go: string}} address a WebSocket's, as an expression in each language @returns {Snippet[]} */
export const libraries = ({ js, python, go }) => [
  ['Playwright', `const address = ${js};\nconst browser = await chromium.connectOverCDP(address);`],
  ['Puppeteer', `const address = ${js};\nconst browser = await puppeteer.connect({ browserWSEndpoint: address });`],
  ['Playwright for Python', `address = ${python}\nbrowser = playwright.chromium.connect_over_cdp(address)`],
  ['rod', `address := ${go}\nbrowser := rod.New().ControlURL(address).MustConnect()`],
  ['chromedp', `address := ${go}\nallocator, cancel := remote.NewAllocator(ctx, address, remote.NoModifyURL)`],
];

/** @param {API.Browser} session */
export function sessionSnippets({ ws_url: socket = '', cdp_url: address = '' }) {
  const quoted = JSON.stringify(socket);
  const secret = /\/s\/([^/]+)\/devtools\//.exec(socket)?.[1] ?? /\/\/([^.]+)/.exec(socket)?.[1] ?? socket;
  return h('div.stack', {},
    h('p.muted', {}, 'The address is a credential for this session alone. It is hidden here, and whole in what you copy.'),
    snippetList([...libraries({ js: quoted, python: quoted, go: quoted }), ['Playwright MCP', `npx @playwright/mcp --cdp-endpoint '${address}'`]], (code) => code.replaceAll(secret, '••••••')));
}
