import { copyButton } from '../lib/copy.js';
import { h } from '../lib/dom.js';

/** @typedef {[client: string, code: string]} Snippet */

/** @param {Snippet[]} snippets @param {(code: string) => string} [shown] what is on the screen, if not all that is copied */
export const snippetList = (snippets, shown = (code) => code) => h('div.snippets', {}, snippets.map(([client, code]) =>
  h('section.panel.snippet', { key: client }, h('header', {}, h('h3', {}, client), copyButton(`the code for ${client}`, code)), h('pre', {}, h('code', {}, shown(code))))));

/** @param {{js: string, python: string, go: string}} address a WebSocket's, as an expression in each language @returns {Snippet[]} */
export const libraries = ({ js, python, go }) => [
  ['Playwright', `const browser = await chromium.connectOverCDP(\n  ${js});\nconst page = await browser.contexts()[0].newPage();`],
  ['Puppeteer', `const browser = await puppeteer.connect({\n  browserWSEndpoint: ${js} });\nconst page = await browser.newPage();`],
  ['Playwright for Python', `browser = playwright.chromium.connect_over_cdp(\n    ${python})\npage = browser.contexts[0].new_page()`],
  ['rod', `browser := rod.New().ControlURL(\n\t${go}).MustConnect()\npage := browser.MustPage()`],
  ['chromedp', `ctx, cancel := remote.NewAllocator(ctx,\n\t${go}, remote.NoModifyURL)\nctx, _ = chromedp.NewContext(ctx)`],
];

/** @param {API.Browser} session */
export function sessionSnippets({ ws_url: socket = '', cdp_url: address = '' }) {
  const quoted = JSON.stringify(socket);
  const secret = /\/s\/([^/]+)\/devtools\//.exec(socket)?.[1] ?? /\/\/([^.]+)/.exec(socket)?.[1] ?? socket;
  return h('div.stack', {},
    h('p.muted', {}, 'The address is a credential for this session alone. It is hidden here, and whole in what you copy.'),
    snippetList([...libraries({ js: quoted, python: quoted, go: quoted }), ['Playwright MCP', `npx @playwright/mcp --cdp-endpoint \\\n  '${address}'`]], (code) => code.replaceAll(secret, '••••••')));
}
