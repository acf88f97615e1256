// The baseline: a plain warm pool. Each connection gets a browser launched ahead of time, spliced
// byte for byte to Chromium's own WebSocket, and killed and wiped when the client leaves.
import { createServer, type IncomingMessage } from 'node:http';
import { connect } from 'node:net';
import type { Duplex } from 'node:stream';
import { launch, type Chromium, type LaunchSpec } from '../chromium.ts';

export interface PoolSettings {
  port: number;
  minReady: number;
  refillDelayMs: number;
  spec: LaunchSpec;
}

const { port, minReady, refillDelayMs, spec } = JSON.parse(process.argv[2] ?? '') as PoolSettings;

interface Stocked {
  browser: Promise<Chromium>;
  ready: boolean;
}

// Oldest first. It includes launches under way: one of those is ready sooner than a new one would be.
const stock: Stocked[] = [];
let running = 0;

function refill(): void {
  while (stock.length < minReady) {
    const entry = { browser: launch(spec), ready: false };
    entry.browser.then(() => (entry.ready = true), console.error);
    stock.push(entry);
  }
}

function take(): Promise<Chromium> {
  const browser = stock.shift()?.browser ?? launch(spec);
  // Spawning blocks this thread for a moment, so even with no delay the client's handshake goes first.
  setTimeout(refill, refillDelayMs);
  return browser;
}

function handshake(request: IncomingMessage, target: URL): string {
  const headers = Object.entries({ ...request.headers, host: target.host });
  return `GET ${target.pathname} HTTP/1.1\r\n${headers.map(([name, value]) => `${name}: ${String(value)}\r\n`).join('')}\r\n`;
}

async function serve(request: IncomingMessage, client: Duplex, head: Buffer): Promise<void> {
  const left = new Promise((resolve) => client.on('error', resolve).on('end', resolve).on('close', resolve));
  running++;
  try {
    const browser = await take();
    const target = new URL(browser.url);
    const upstream = connect({ host: target.hostname, port: Number(target.port), noDelay: true });
    upstream.on('error', () => client.destroy());
    upstream.write(handshake(request, target));
    upstream.write(head);
    client.pipe(upstream).pipe(client);
    await left;
    upstream.destroy();
    client.destroy();
    await browser.destroy();
  } finally {
    client.destroy();
    running--;
  }
}

createServer({ noDelay: true }, (request, response) => {
  const warm = stock.filter((entry) => entry.ready).length;
  response.writeHead(request.url === '/ready' && warm < minReady ? 503 : 200).end(JSON.stringify({ running, warm }));
})
  .on('upgrade', (request, client, head) => void serve(request, client, head).catch(console.error))
  .listen(port, '127.0.0.1', refill);
