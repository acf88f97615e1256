// Serves the test site, in a process of its own so that a busy client cannot delay a page.
import { createServer } from 'node:http';
import { Readable } from 'node:stream';
import { actionFiles, answerForm } from '../actions/pages.ts';
import { applicationFiles } from '../application.ts';
import { breadthFiles, serveManual } from '../breadth/site.ts';
import { downloadBytes, siteFiles } from '../pages.ts';

const files: Map<string, { type: string; body: string | Buffer }> = siteFiles();
for (const [path, type, body] of [...applicationFiles(), ...actionFiles(), ...breadthFiles()]) files.set(path, { type, body });
const megabyte = Buffer.alloc(1e6, 'x');

createServer((request, response) => {
  if (request.url === '/download') {
    response.writeHead(200, { 'content-type': 'application/octet-stream', 'content-length': downloadBytes });
    Readable.from(Array<Buffer>(downloadBytes / megabyte.length).fill(megabyte)).pipe(response);
    return;
  }
  if (request.method === 'POST' && request.url === '/welcome') {
    void answerForm(request).then((page) => response.setHeader('content-type', 'text/html').end(page), () => response.destroy());
    return;
  }
  if (request.url?.startsWith('/manual/')) {
    serveManual(new URL(request.url, 'http://site').pathname.slice('/manual'.length), response);
    return;
  }
  const file = files.get(request.url ?? '');
  if (!file) {
    response.writeHead(404).end();
    return;
  }
  response.setHeader('content-type', file.type).end(file.body);
}).listen(Number(process.argv[2]), '127.0.0.1');
