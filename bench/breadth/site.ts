// Pages that nothing was tuned on: Python's manual, from Debian's python3.11-doc, and a page of fields.
import { createReadStream } from 'node:fs';
import type { ServerResponse } from 'node:http';
import { extname, join, normalize } from 'node:path';
import type { SiteFile } from '../application.ts';

const manualHome = '/usr/share/doc/python3.11/html';
const types: Record<string, string> = { '.html': 'text/html; charset=utf-8', '.css': 'text/css', '.js': 'text/javascript', '.svg': 'image/svg+xml' };

export function serveManual(path: string, response: ServerResponse): void {
  createReadStream(join(manualHome, normalize(path)))
    .on('error', () => response.writeHead(404).end())
    .pipe(response.setHeader('content-type', types[extname(path)] ?? 'application/octet-stream'));
}

/** One page is 47 KB and the other 707 KB. Each has its phrase once, near the end. */
export const manualPages = [
  { size: '47 KB', path: '/manual/library/bisect.html', title: 'Array bisection', phrase: 'If the key function is expensive' },
  { size: '707 KB', path: '/manual/library/stdtypes.html', title: 'Built-in Types', phrase: 'They must have since the parser' },
];

export const breadthFiles = (): SiteFile[] => [
  ['/fields', 'text/html', '<!doctype html><title>Fields</title><textarea aria-label="Text"></textarea><input type="file" aria-label="File">'],
];
