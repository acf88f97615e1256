import { h } from '../lib/dom.js';
import { heading } from '../lib/parts.js';
import { root } from '../lib/server.js';
import { libraries, snippetList } from './snippets.js';

const socket = `${root.href.replace(/^http/, 'ws')}?token=`;
const bearer = '"Authorization: Bearer $TABHUTCH_TOKEN"';

export const connectView = () => [
  heading('Connect', ['Each reads a token or key from ', h('code', {}, 'TABHUTCH_TOKEN'), '. A session’s own page has the code that joins it.']),
  h('h2', {}, 'A fresh browser for each connection'),
  snippetList(libraries({ js: `'${socket}' + process.env.TABHUTCH_TOKEN`, python: `"${socket}" + os.environ["TABHUTCH_TOKEN"]`, go: `"${socket}" + os.Getenv("TABHUTCH_TOKEN")` })),
  h('h2', {}, 'With no client library'),
  snippetList([
    ['An agent, over MCP', `claude mcp add --transport http tabhutch ${root}mcp \\\n  --header ${bearer}`],
    ['The command line', `export TABHUTCH_URL=${root}\ntabhutch snapshot https://example.com`],
    ['A named session', `curl ${root}v1/browsers \\\n  -H ${bearer} \\\n  -d '{"name": "agent-42"}'`],
    ['A screenshot', `curl ${root}screenshot -o page.png \\\n  -H ${bearer} \\\n  -H 'Content-Type: application/json' -d '{"url": "https://example.com"}'`],
  ]),
];
