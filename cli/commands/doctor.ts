import {
  cautionsOf,
  describeDestination,
  describeFailure,
  destinationOf,
  discoverChecks,
  type Environment,
  failureOf,
  listModels,
  type ModelSetup,
  setupWarnings,
} from '../../core/internal';
import { EXIT, type ExitCode, type Flags } from '../arguments';
import { modelFrom, modelRequestFrom } from '../model';
import { withEnvironment } from '../setup';
import { out, printJson } from '../terminal';

export function doctor(flags: Flags): Promise<ExitCode> {
  return withEnvironment(flags, async (environment) => {
    const checks = await discoverChecks(environment.host, environment.checks);
    let setup: ModelSetup | undefined;
    let problem: string | undefined;
    try {
      setup = await modelFrom(flags, environment);
      await knock(environment, setup);
    } catch (error) {
      problem = describeFailure(failureOf(error));
    }
    const report = {
      workspace: environment.host.root,
      stateDir: environment.stateDir,
      server: setup?.server ?? null,
      destination: (setup && destinationOf(setup)) ?? null,
      model: setup?.model ?? null,
      window: setup?.window ?? null,
      protocol: setup?.protocol ?? null,
      assist: setup?.help ?? null,
      checks: checks.map((check) => ({
        name: check.name,
        command: check.command,
        cautions: cautionsOf(check),
      })),
      warnings: setup ? setupWarnings(setup, modelRequestFrom(flags)) : [],
      problem: problem ?? null,
    };
    if (flags.json) printJson(report);
    else {
      const { server, destination, checks: found, warnings, problem: _problem, ...facts } = report;
      out.table([
        ['server', server ? Object.values(server).join(' ') : 'none'],
        ...Object.entries(facts).map(([name, value]) => [name, String(value ?? 'unknown')]),
        [
          'checks',
          found
            .flatMap(({ name, command, cautions }) => (cautions.length > 0 ? [] : `${name} (${command})`))
            .join(', ') || 'none found',
        ],
      ]);
      for (const { name, command, cautions } of found)
        if (cautions.length > 0) out.line(`Only offered: ${name} (${command}). ${cautions.join(' ')}`);
      if (destination) out.line(describeDestination(destination), 'yellow');
      for (const warning of warnings) out.line(warning, 'yellow');
      if (problem) out.line(problem, 'red');
    }
    return problem ? EXIT.failed : EXIT.done;
  });
}

/** Flags that give everything make for a set-up that has not heard from its server. Any answer will do. */
async function knock(environment: Environment, { server }: ModelSetup): Promise<void> {
  await listModels(await environment.endpointFor(server)).catch((error: unknown) => {
    if (['server_down', 'unauthorized'].includes(failureOf(error).code)) throw error;
  });
}
