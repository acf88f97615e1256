// Serves the test site, in a process of its own so that a busy client cannot delay a page.
import { createServer } from 'node:http';
import { siteFiles } from '../pages.ts';

const files = siteFiles();

createServer((request, response) => {
  const file = files.get(request.url ?? '');
  if (!file) {
    response.writeHead(404).end();
    return;
  }
  response.setHeader('content-type', file.type).end(file.body);
}).listen(Number(process.argv[2]), '127.0.0.1');
