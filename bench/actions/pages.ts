// The pages that tasks act on. Each words its outcome from what it received, so a wrong click or value shows.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { extname, join, relative } from 'node:path';
import { text } from 'node:stream/consumers';
import { applicationFiles, type SiteFile } from '../application.ts';
import { peersHome } from '../install.ts';

const html = 'text/html; charset=utf-8';
const page = (title: string, body: string) => `<!doctype html><title>${title}</title><link rel="icon" href="data:,"><h1>${title}</h1>${body}`;

const form = page('Sign up', `<form method="post" action="/welcome">
  <p><label>Full name <input name="name" required></label>
  <p><label>Email <input name="email" type="email" required></label>
  <p><label>Company <input name="company"></label>
  <p><label>Notes <textarea name="notes"></textarea></label>
  <p><label for="plan">Plan</label> <select id="plan" name="plan"><option>Free<option>Team<option>Business</select>
  <p><label><input name="terms" type="checkbox" value="agreed"> I agree to the terms</label>
  <p><button>Create account</button></form>`);

export async function answerForm(request: IncomingMessage): Promise<string> {
  const received = [...new URLSearchParams(await text(request)).values()].join(', ');
  return page('Welcome', `<p role="status">Received ${received.replaceAll('&', '&amp;').replaceAll('<', '&lt;')}.`);
}

function table(length: number): SiteFile {
  const rows = Array.from({ length }, (_, i) => i + 1).map((n) =>
    `<tr><td>${n}<td>Customer ${n}<td>${n % 3 ? 'Shipped' : 'Waiting'}<td>${n * 3}.00<td><button data-n="${n}">Open item ${n}</button>`);
  return [`/table-${length}`, html, page('Items', `<p role="status" id="status">Nothing is open.</p>
    <table><thead><tr><th>Number<th>Customer<th>State<th>Total<th>Action<tbody>${rows.join('')}</table>
    <script>onclick = ({ target }) => {
      if (target.dataset.n) document.getElementById('status').textContent = 'Showing item ' + target.dataset.n + '.';
    }</script>`)];
}

/** TodoMVC in React. It has no files until bench/actions.ts has installed it. */
function todoFiles(): SiteFile[] {
  const root = join(peersHome, 'node_modules/todomvc/examples/react');
  if (!existsSync(root)) return [];
  const types: Record<string, string> = { '.html': html, '.css': 'text/css', '.png': 'image/png' };
  return readdirSync(root, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile()).map(({ parentPath, name }) => {
    const file = join(parentPath, name);
    const body = readFileSync(file);
    // It keeps its list in localStorage, and every sample is to start with none.
    const served = name === 'index.html' ? body.toString().replace('<head>', '<head><script>localStorage.clear()</script>') : body;
    return [`/todo/${relative(root, file)}`, types[extname(name)] ?? 'text/javascript; charset=utf-8', served];
  });
}

export const actionFiles = (): SiteFile[] => [
  ['/form', html, form],
  table(400),
  table(4000),
  ...applicationFiles('/swagger', 40),
  // What "Try it out" calls.
  ...Array.from({ length: 40 }, (_, i): SiteFile => [`/things/${i}`, 'text/plain', `This is thing number ${i}.`]),
  ...todoFiles(),
];
