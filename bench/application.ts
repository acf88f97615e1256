// A real React application for the test site: Swagger UI, showing an API that is large enough to take seconds.
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

export const operations = 2400;

export function applicationFiles(): [path: string, type: string, body: string][] {
  const packaged = (name: string) => readFileSync(fileURLToPath(import.meta.resolve(`swagger-ui-dist/${name}`)), 'utf8');
  const paths = Array.from({ length: operations }, (_, i): [string, object] => [
    `/things/${i}`,
    { get: { tags: [`Group ${i % 20}`], summary: `Read thing ${i}`, responses: { 200: { description: 'The thing' } } } },
  ]);
  const api = { openapi: '3.0.3', info: { title: 'Things', version: '1' }, paths: Object.fromEntries(paths) };
  const page = `<!doctype html><link rel="icon" href="data:,"><link rel="stylesheet" href="/app.css"><div id="ui"></div>
    <script src="/app.js"></script><script>SwaggerUIBundle({ url: '/app.json', dom_id: '#ui', validatorUrl: null })</script>`;
  return [
    ['/app', 'text/html', page],
    ['/app.css', 'text/css', packaged('swagger-ui.css')],
    ['/app.js', 'text/javascript; charset=utf-8', packaged('swagger-ui-bundle.js')],
    ['/app.json', 'application/json', JSON.stringify(api)],
  ];
}
