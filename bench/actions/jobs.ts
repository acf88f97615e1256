// One-shot jobs a second, from clients that each send another as soon as their last is answered.
import type { Run } from '../run.ts';
import { closedLoop } from '../scenarios/rate.ts';
import { startBrowserless } from '../subjects/browserless.ts';
import { pressure, type Server } from '../subjects/subject.ts';
import { startOwnServer } from '../subjects/tabhutch.ts';
import type { ActionOptions } from './options.ts';
import { inRounds, type Entry } from './rounds.ts';

interface Job {
  route: string;
  body?: object;
  isRight: (answer: Buffer) => boolean;
}

const viewport = { width: 800, height: 600 };

const jobs: Job[] = [
  {
    route: '/screenshot',
    body: { viewport },
    isRight: (png) => png.toString('latin1', 1, 4) === 'PNG' && png.readUInt32BE(16) === viewport.width && png.readUInt32BE(20) === viewport.height,
  },
  { route: '/pdf', isRight: (pdf) => pdf.indexOf('%PDF-') === 0 && pdf.includes('/Title (Sign up)') && pdf.includes('%%EOF') },
  { route: '/content', isRight: (html) => html.includes('<button>Create account</button>') },
  {
    route: '/scrape',
    body: { elements: [{ selector: 'h1' }] },
    isRight: (json) => (JSON.parse(json.toString()) as { data: { results: { text: string }[] }[] }).data[0]?.results[0]?.text === 'Sign up',
  },
];

async function send(run: Run, server: Server, { route, body, isRight }: Job): Promise<Buffer> {
  const address = new URL(server.url.replace('ws', 'http'));
  address.pathname = route;
  const response = await fetch(address, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ url: `${run.site.url}/form`, ...body }),
    signal: AbortSignal.timeout(60_000),
  });
  const answer = Buffer.from(await response.arrayBuffer());
  if (!response.ok || !isRight(answer)) throw new Error(`${route} answered ${response.status} with ${JSON.stringify(answer.toString('utf8', 0, 300))}`);
  return answer;
}

export async function measureJobs(run: Run, options: ActionOptions) {
  const servers: Server[] = [];
  const add = async (name: 'tabhutch' | 'browserless', start: () => Promise<Server>) => {
    if (!options.subjects.includes(name)) return;
    run.begin('jobs', `starting ${name}`);
    // tabhutch calibrates as it starts, so nothing else may be busy then.
    await run.settle();
    await run.attempt(name, async () => servers.push({ ...(await start()), name }));
  };
  await add('tabhutch', () => startOwnServer(run));
  if (servers[0] && (await pressure(servers[0]))?.sandbox?.startsWith('off')) run.sandbox = false;
  await add('browserless', () => startBrowserless(run, 'shell'));

  const entries = jobs.flatMap((job) => servers.map((server): Entry => ({
    measure: `POST ${job.route}`,
    subject: server.name,
    sample: async () => ({ perSecond: (await closedLoop(run, server.name, () => send(run, server, job))).perSecond }),
  })));
  return inRounds(run, options, 'jobs', entries);
}
