// Live view: the first frame, a click's answer beside a bare screencast, and what viewers cost.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import puppeteer from 'puppeteer-core';
import WebSocket from 'ws';
import { call, timed, type Session } from '../api.ts';
import { Cdp } from '../cdp.ts';
import { launch } from '../chromium.ts';
import { tree } from '../proc.ts';
import type { Run } from '../run.ts';
import { plainSpec } from '../subjects/plain.ts';
import type { Subject } from '../subjects/subject.ts';
import { within } from '../wait.ts';
import { sideBySide, type Named, type Sampler } from './samples.ts';

const text = '<p>The quick brown fox jumps over the lazy dog. '.repeat(60);
const page = (rest: string) => `data:text/html,${encodeURIComponent(`<body style="columns: 3; user-select: none">${text}${rest}`)}`;
const clicked = page('<script>let n = 0; onmousedown = () => document.body.style.background = n++ % 2 ? "pink" : "skyblue"</script>');
const moving = page('<style>@keyframes a {to {left: 1000px}}</style><div style="position: fixed; left: 0; top: 0; padding: 99px; background: red; animation: a 2s infinite">');
const watchMs = 4000;

/** A viewer that takes each frame at once. */
function view(address: string) {
  const socket = new WebSocket(`${address.replace('http', 'ws')}socket`);
  const send = (message: object) => socket.send(JSON.stringify(message));
  const viewer = { send, frames: 0, frame: () => within(10_000, once(socket, 'frame')), close: () => socket.close() };
  socket.on('message', (data: Buffer) => {
    if (data[0] !== 0xff) return;
    viewer.frames++;
    socket.emit('frame');
    send({ type: 'seen' });
  });
  return viewer;
}

async function bareClick(url: string): Promise<() => Promise<number>> {
  const cdp = await Cdp.connect(url);
  const target = await cdp.call<object>('Target.createTarget', { url: clicked, width: 1280, height: 720 });
  const { sessionId } = (await cdp.call<{ sessionId: string }>('Target.attachToTarget', { ...target.result, flatten: true })).result;
  const tell = (method: string, params: object) => cdp.tell(method, params, sessionId);
  const frame = () => cdp.event<{ sessionId: number }>('Page.screencastFrame', (got) => (tell('Page.screencastFrameAck', { sessionId: got.sessionId }), true));
  await sleep(500);
  tell('Page.startScreencast', { format: 'jpeg', quality: 80 });
  await frame();
  return () => timed(() => {
    for (const type of ['mousePressed', 'mouseReleased']) tell('Input.dispatchMouseEvent', { type, x: 640, y: 360, button: 'left', clickCount: 1 });
    return frame();
  });
}

async function measure(run: Run, server: Subject): Promise<Named[]> {
  const inSession = async <T>(url: string, work: (session: Session) => Promise<T>) => {
    const session = await call(server, 'POST', '', { sleep_after_seconds: 600 });
    try {
      await call(server, 'POST', `/${session.id}/actions`, { steps: [{ op: 'navigate', url }] });
      return await work(session);
    } finally {
      await call(server, 'DELETE', `/${session.id}`);
    }
  };
  const bare = await launch(await plainSpec(run, 'shell'));
  try {
    const person = await puppeteer.connect({ browserWSEndpoint: bare.url, targetFilter: (target) => !target.url().startsWith('data:') });
    const tab = await person.newPage();
    const firstFrame = (show: (address: string) => Promise<unknown>) => () => inSession(clicked, async ({ live_url }) => {
      await run.settle();
      return timed(() => show(live_url));
    });
    const first = await sideBySide(run, [
      ['First frame of a still page, at the socket', firstFrame((address) => ((viewer) => viewer.frame().then(viewer.close))(view(address)))],
      ['The same, drawn in a browser, from opening live_url', firstFrame((address) => tab.goto(address).then(() => tab.waitForSelector('canvas:not([hidden])')))],
    ]);
    await tab.close();
    await person.disconnect();

    const clicks = await inSession(clicked, async ({ live_url }) => {
      const [viewer, direct] = [view(live_url), await bareClick(bare.url)];
      const ours = () => timed(() => {
        for (const type of ['down', 'up']) viewer.send({ type, x: 0.5, y: 0.5, count: 1 });
        return viewer.frame();
      });
      return sideBySide(run, [['Click to a changed frame', ours], ['The same, with a bare screencast', direct]], 8 * run.options.samples).finally(viewer.close);
    });

    const cpu = () => tree(server.pid!).reduce((total, { cpuMs }) => total + cpuMs, 0);
    const cost = (measure: string, count: number, stay: boolean): Sampler => [`CPU in ${watchMs} ms of an animation, ${measure}`, () => inSession(moving, async ({ view_url }) => {
      const viewers = Array.from({ length: count }, () => view(view_url));
      await Promise.all(viewers.map((viewer) => viewer.frame()));
      if (!stay) for (const viewer of viewers.splice(0)) viewer.close();
      // The stock is refilled meanwhile.
      await sleep(2500);
      const [before, frames] = [cpu(), viewers.at(-1)?.frames ?? 0];
      await sleep(watchMs);
      const used = cpu() - before;
      if (stay) run.log(`${measure}: ${(((viewers.at(-1)?.frames ?? 0) - frames) * 1000) / watchMs} frames a second`);
      for (const viewer of viewers) viewer.close();
      return used;
    })];
    const costs = await sideBySide(run, [cost('never watched', 0, false), cost('after a viewer has left', 1, false), cost('1 viewer', 1, true), cost('20 viewers', 20, true)], run.options.samples / 2);
    return [...first, ...clicks, ...costs];
  } finally {
    await bare.destroy();
  }
}

export async function measureLive(run: Run): Promise<Named[]> {
  const server = run.subjects.find(({ name }) => name === 'tabhutch');
  run.begin('live');
  return (server && (await run.attempt(server.name, () => measure(run, server)))) ?? [];
}
