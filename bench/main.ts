// Measures tabhutch and its peers side by side. See --help.
import { print, runCommand, startSite } from './command.ts';
import { parseOptions, usage } from './options.ts';
import { report } from './report/tables.ts';
import { measure } from './results.ts';
import { Run } from './run.ts';
import { startSubjects } from './subjects/start.ts';

await runCommand(parseOptions, usage, async (options, workspace) => {
  const run = new Run(options, workspace, await startSite(workspace));
  await startSubjects(run);
  if (run.subjects.length === 0) {
    console.error('No subject started, so there is nothing to measure.');
    return 1;
  }
  const results = await measure(run);
  await print(report(results), results, options.json);
  return results.failures.length > 0 ? 1 : 0;
});
