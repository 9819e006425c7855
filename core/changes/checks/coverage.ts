/** The checks that a change calls for, and what they leave out. */
import { posix } from 'node:path';
import { isTestFile } from '../../base/file-kinds';
import type { Check, Host } from '../../workspace/ports';
import type { Gaps } from '../attempt';
import { checksFor, offeredFor, runsEveryPackage, testOf } from './choose';
import { dependantsOf } from './dependants';
import { enclosing, Project } from './project';

/** The tests of further dependants are named, not run. */
const MAX_DEPENDANTS = 10;
const PROSE = /\.(?:md|markdown|rst|adoc)$/i;

export interface Coverage {
  readonly due: readonly Check[];
  readonly gaps: Gaps;
}

export async function coverageOf(
  host: Host,
  checks: readonly Check[],
  paths: readonly string[],
): Promise<Coverage> {
  const project = await Project.open(host);
  const packages = project.foldersWith('package.json');
  const hasTest = (path: string): boolean => {
    const test = testOf(checks, path);
    const owner = enclosing(posix.dirname(path)).find((folder) => packages.includes(folder));
    // A script that only runs each package's own has nothing to run for a package without one.
    return test !== undefined && (owner === test.cwd || !runsEveryPackage(test));
  };

  const code = paths.filter((path) => !PROSE.test(path));
  const dependants = await dependantsOf(
    project,
    code.filter((path) => !isTestFile(path)),
  );
  const testable = dependants.flatMap(({ manifest, linked }) =>
    linked && hasTest(manifest) ? manifest : [],
  );
  const chosen = testable.slice(0, MAX_DEPENDANTS);
  const due = checksFor(checks, code, chosen);
  const tested = due.some(runsEveryPackage)
    ? [...chosen, ...testable.filter((path) => path.endsWith('package.json'))]
    : chosen;
  const untested = paths.filter((path) => !hasTest(path));
  return {
    due,
    gaps: {
      untested: untested.filter((path) => code.includes(path)),
      prose: untested.filter((path) => !code.includes(path)),
      dependants: dependants.flatMap(({ manifest }) =>
        tested.includes(manifest) ? [] : posix.dirname(manifest),
      ),
      passedOver: checks.flatMap((check) =>
        check.configured && code.length > 0 && !due.includes(check) ? check.name : [],
      ),
      offered: offersOf(offeredFor(checks, code)),
    },
  };
}

/** Only a script's command is given. A task's or a setting's may hold a token, and its name is enough. */
export function offersOf(checks: readonly Check[]): Gaps['offered'] {
  return checks.map(({ name, command, expansion, undeclared, cwd, fixes }) => ({
    name,
    command: undeclared && expansion !== undefined ? command : undefined,
    cwd,
    fixes,
  }));
}
