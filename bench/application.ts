// A real React application for the test site: Swagger UI, showing an API that is large enough to take seconds.
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

export const operations = 2400;

export type SiteFile = [path: string, type: string, body: string | Buffer];

/** The application's files, each at a path that starts with root. */
export function applicationFiles(root = '/app', length = operations): SiteFile[] {
  const packaged = (name: string) => readFileSync(fileURLToPath(import.meta.resolve(`swagger-ui-dist/${name}`)), 'utf8');
  const paths = Array.from({ length }, (_, i): [string, object] => [
    `/things/${i}`,
    { get: { tags: [`Group ${i % 20}`], summary: `Read thing ${i}`, responses: { 200: { description: 'The thing' } } } },
  ]);
  const api = { openapi: '3.0.3', info: { title: 'Things', version: '1' }, paths: Object.fromEntries(paths) };
  const page = `<!doctype html><link rel="icon" href="data:,"><link rel="stylesheet" href="${root}.css"><div id="ui"></div>
    <script src="${root}.js"></script><script>SwaggerUIBundle({ url: '${root}.json', dom_id: '#ui', validatorUrl: null })</script>`;
  return [
    [root, 'text/html', page],
    [`${root}.css`, 'text/css', packaged('swagger-ui.css')],
    [`${root}.js`, 'text/javascript; charset=utf-8', packaged('swagger-ui-bundle.js')],
    [`${root}.json`, 'application/json', JSON.stringify(api)],
  ];
}
