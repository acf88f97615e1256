// Measures page actions, the test runner and one-shot jobs beside their peers. See --help.
import { measureAgents } from './actions/agents.ts';
import { measureJobs } from './actions/jobs.ts';
import { parseActionOptions, usage, type Scenario } from './actions/options.ts';
import { report } from './actions/report.ts';
import type { Series } from './actions/rounds.ts';
import { measureStart } from './actions/start.ts';
import { measureSuite } from './actions/suite.ts';
import { prepareTools } from './actions/tools.ts';
import { measureClients } from './breadth/clients.ts';
import { measureFeatures } from './breadth/features.ts';
import { measureSessions } from './breadth/sessions.ts';
import { print, runCommand, startSite } from './command.ts';
import { installPackages, peersHome } from './install.ts';
import { Run } from './run.ts';

await runCommand(parseActionOptions, usage, async (options, workspace) => {
  // The site serves one of these packages.
  await installPackages({ log: console.error }, peersHome);
  const run = new Run(options.shared, workspace, await startSite(workspace));
  const tools = await prepareTools(run, options);
  const scenarios: Record<Scenario, () => Promise<Series[]>> = {
    start: () => measureStart(run, tools, options),
    mcp: () => measureAgents(run, tools, options),
    suite: () => measureSuite(run, tools, options),
    jobs: () => measureJobs(run, options),
    features: () => measureFeatures(run, tools, options),
    cdp: () => measureClients(run, options),
    sessions: () => measureSessions(run, options),
  };
  const series: Series[] = [];
  for (const name of options.only) series.push(...(await scenarios[name]()));
  if (series.length === 0) {
    console.error('No chosen subject could take part in a chosen scenario, so there is nothing to measure.');
    return 1;
  }
  const results = { series, failures: run.failures, waits: run.waits, sandbox: run.sandbox, options };
  await print(report(results), results, options.shared.json);
  return run.failures.length > 0 ? 1 : 0;
});
