// Bundles the pages, and serves them on loopback.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';

const home = import.meta.dirname;

function install(): void {
  const stamp = join(home, 'node_modules/.package-lock.json');
  if (existsSync(stamp) && statSync(stamp).mtimeMs >= statSync(join(home, 'package-lock.json')).mtimeMs) return;
  console.error('installing the libraries from npm into bench/agreement/node_modules (once)');
  execFileSync('npm', ['ci', '--ignore-scripts', '--no-audit', '--no-fund'], { cwd: home, stdio: ['ignore', 2, 2] });
}

/** Gives the site's address. A library's page is at its name. */
export async function serve(names: string[], folder: string): Promise<string> {
  install();
  const options = ['--bundle', '--minify', '--jsx=automatic', '--log-level=error', `--outdir=${folder}`];
  execFileSync(join(home, 'node_modules/.bin/esbuild'), [...names.map((name) => `pages/${name}.jsx`), ...options], { cwd: home, stdio: ['ignore', 2, 2] });
  const files = new Map<string, [type: string, body: string | Buffer]>();
  for (const file of readdirSync(folder)) files.set(`/${file}`, [file.endsWith('.css') ? 'text/css' : 'text/javascript', readFileSync(join(folder, file))]);
  for (const name of names) {
    const style = files.has(`/${name}.css`) ? `<link rel="stylesheet" href="/${name}.css">` : '';
    files.set(`/${name}`, ['text/html', `<!doctype html><html lang="en"><title>${name}</title>${style}<script defer src="/${name}.js"></script>`]);
  }
  const server = createServer((request, response) => {
    const [type, body] = files.get(request.url ?? '') ?? ['text/plain'];
    response.writeHead(body ? 200 : 404, { 'content-type': `${type}; charset=utf-8` }).end(body);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
