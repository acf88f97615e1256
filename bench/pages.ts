// The test site's pages.
export const pageNames = ['small', 'heavy'] as const;
export type PageName = (typeof pageNames)[number];

export const titleOf = (page: PageName) => `The ${page} page`;

export const subresources = 200;
export const downloadBytes = 500e6;

const times = (n: number, make: (i: number) => string) => Array.from({ length: n }, (_, i) => make(i)).join('');

/** Builds every file of the site, by path. The heavy page has 50 subresources and about 3,000 elements. */
export function siteFiles(): Map<string, { type: string; body: string }> {
  const files = new Map<string, { type: string; body: string }>();
  const add = (path: string, type: string, body: string) => {
    files.set(path, { type, body });
    return path;
  };
  // The empty icon keeps full Chromium from making a request that the shell does not.
  const addPage = (page: PageName, head: string, body: string) =>
    add(`/${page}`, 'text/html; charset=utf-8',
      `<!doctype html><title>${titleOf(page)}</title><link rel="icon" href="data:,">${head}<body>${body}`);

  const styles = times(10, (i) => {
    const rules = times(50, (j) => `.row${i * 50 + j} td{padding:${j % 5}px;color:hsl(${j * 7} 50% 30%)}`);
    return `<link rel="stylesheet" href="${add(`/style${i}.css`, 'text/css', rules)}">`;
  });
  const scripts = times(15, (i) => {
    const code = times(100, (j) => `function f${i}_${j}(x){return x*${j}+${i}}`) + `window.v${i}=f${i}_9(2)`;
    return `<script defer src="${add(`/script${i}.js`, 'text/javascript', code)}"></script>`;
  });
  const images = times(25, (i) => {
    const svg = `<svg xmlns="http://www.w3.org/2000/svg" width="32" height="32"><circle cx="16" cy="16" r="${4 + i / 2}"/></svg>`;
    return `<img alt="" src="${add(`/image${i}.svg`, 'image/svg+xml', svg)}">`;
  });
  const rows = times(500, (i) => `<tr class="row${i}"><td>${i}<td><a href="#${i}">Item ${i}</a><td>In stock<td>${i * 3}.00`);

  addPage('small', '', '<h1>Hello</h1><p>A page with no subresources.');
  addPage('heavy', styles + scripts, `${images}<table>${rows}</table>`);

  const many = times(subresources, (i) => `<script async src="${add(`/many${i}.js`, 'text/javascript', `loaded++ // ${'x'.repeat(8000)}`)}"></script>`);
  add('/many', 'text/html', `<!doctype html><script>let loaded = 0</script>${many}`);
  return files;
}
