import { posix } from 'node:path';
import { ReinsError } from '../../base/errors';
import { shorten } from '../../context/tokens';
import type { Check } from '../../workspace/ports';
import { depthOf, enclosing, kindOf } from './project';

const KINDS = ['test', 'typecheck', 'lint', 'format'] as const;
/** With more packages affected, one run of a root script that runs all of theirs replaces them. */
const MAX_PACKAGES = 3;
const MAX_NAMES_LISTED = 20;

const PACKAGE_MANAGER = /^(?:npm|pnpm|yarn|bun) /;
const EVERY_PACKAGE =
  /\bnpm .*(?:--workspaces|-ws)\b|\bpnpm .*(?:-r|--recursive)\b|\byarn workspaces |\b(?:turbo|lerna run|nx run-many) /;
const SOME_PACKAGES = /--(?:filter|scope|since|include|exclude|ignore|projects|affected)\b|\s-F\b/;

const LANGUAGES = [
  {
    files: /\.(?:[cm]?[jt]sx?|vue|svelte)$|(?:^|\/)package\.json$/,
    commands: /^(?:npm|pnpm|yarn|bun|deno) /,
  },
  { files: /\.pyi?$|(?:^|\/)pyproject\.toml$/, commands: /pytest|unittest|mypy|ruff|\bblack / },
  { files: /\.rs$|(?:^|\/)Cargo\.toml$/, commands: /(?:^|\s)cargo / },
  { files: /\.go$|(?:^|\/)go\.mod$/, commands: /(?:^|\s)go(?:fmt)? / },
  { files: /\.(?:java|kts?|scala|groovy|gradle)$|(?:^|\/)pom\.xml$/, commands: /\b(?:mvn|gradle)w?\b/ },
  { files: /\.(?:[cf]s|vb)(?:proj)?$/, commands: /\bdotnet / },
  { files: /\.(?:[ch]|cc|[ch]pp|rb|php|swift)$/, commands: undefined },
];

/** Why a check runs only when a person says so. Without any, Reins runs it by itself. */
export function cautionsOf({ undeclared, fixes }: Check): string[] {
  return [
    ...(undeclared ? ['The project does not declare this as a check; only its name suggests one.'] : []),
    ...(fixes === undefined ? [] : [`It rewrites files (${fixes}), and Reins cannot undo that.`]),
  ];
}

function runsUnasked(check: Check): boolean {
  return cautionsOf(check).length === 0;
}

/**
 * What to run after a change: for each file the nearest test, type check, lint and format check, innermost folder first.
 * `dependants` are the manifests of packages whose tests run too.
 */
export function checksFor(
  checks: readonly Check[],
  changedPaths: readonly string[],
  dependants: readonly string[] = [],
): Check[] {
  const chosen = KINDS.flatMap((kind) => {
    const ofKind = checks.filter((check) => check.kind === kind && runsUnasked(check));
    const nearest = new Set(
      (kind === 'test' ? [...changedPaths, ...dependants] : changedPaths).flatMap((path) => {
        const near = around(path, ofKind);
        // Tests in another language may still exercise a file; its type checker or linter never will.
        return near.find((check) => suits(check, path)) ?? (kind === 'test' ? near.slice(0, 1) : []);
      }),
    );
    const whole = ofKind.find((check) => check.cwd === '.' && runsEveryPackage(check));
    const others = [...nearest].filter(({ command }) => !PACKAGE_MANAGER.test(command));
    return whole && nearest.size - others.length > MAX_PACKAGES
      ? [...new Set([whole, ...others])]
      : [...nearest];
  });
  return chosen
    .filter((check, index) => !chosen.slice(0, index).some((earlier) => covers(earlier, check)))
    .sort((a, b) => depthOf(b.cwd) - depthOf(a.cwd));
}

/** The declared test that answers for a file. */
export function testOf(checks: readonly Check[], path: string): Check | undefined {
  return around(path, checks).find(
    (check) => check.kind === 'test' && runsUnasked(check) && suits(check, path),
  );
}

/** What a person could run for these files, where Reins has nothing of that kind to run by itself. */
export function offeredFor(checks: readonly Check[], paths: readonly string[]): Check[] {
  const offered = paths.flatMap((path) => {
    const near = around(path, checks).filter((check) => suits(check, path));
    const isReplaced = ({ kind, cwd }: Check): boolean =>
      near.some(
        (other) =>
          runsUnasked(other) && [other.kind, 'other'].includes(kind) && depthOf(other.cwd) >= depthOf(cwd),
      );
    return near.filter((check) => !isReplaced(check));
  });
  return [...new Set(offered)];
}

export function runsEveryPackage({ command, expansion = '' }: Check): boolean {
  const line = `${command}\n${expansion}`;
  return EVERY_PACKAGE.test(line) && !SOME_PACKAGES.test(line);
}

/** The checks of the folders that hold a file, innermost first. */
function around(path: string, checks: readonly Check[]): Check[] {
  return enclosing(posix.dirname(path)).flatMap((folder) => checks.filter((check) => check.cwd === folder));
}

function suits({ command, expansion = '' }: Check, path: string): boolean {
  const language = LANGUAGES.find(({ files }) => files.test(path));
  if (!language || [command, expansion].some((line) => language.commands?.test(line))) return true;
  return !LANGUAGES.some(({ commands }) => commands?.test(command));
}

/** As when the test script begins by running the lint script. */
function covers(check: Check, other: Check): boolean {
  const steps = [check.command, ...(check.expansion ?? '').split(/\n|&&/)].map((step) =>
    step.replace(/^[\w:-]+: /, '').trim(),
  );
  return (
    check.cwd === other.cwd && [other.command, other.expansion].some((line) => line && steps.includes(line))
  );
}

/** The check that a model means. It may give the name, the command, or the kind in a word or two. */
export function findCheck(checks: readonly Check[], written: string): Check {
  const wanted = written.trim().toLowerCase();
  const bare = wanted.replace(
    /^(?:(?:npm|pnpm|yarn|bun|npx|make|cargo|go|run|the|all|unit|python3? -m) +)+/,
    '',
  );
  const kind = /^(?:[a-z-]+|type check)$/.test(bare) ? kindOf(bare) : 'other';
  const ofKind = checks.filter((check) => kind !== 'other' && check.kind === kind);
  const found =
    checks.find(({ name }) => name === written) ??
    checks.find(({ name }) => name.toLowerCase() === wanted) ??
    onlyOrRoot(checks.filter(({ command }) => command.toLowerCase() === wanted)) ??
    checks.find(({ name }) => name.toLowerCase() === bare) ??
    onlyOrRoot(checks.filter(({ name }) => name.endsWith(`/${bare}`) || name === `test:${bare}`)) ??
    onlyOrRoot(ofKind.length > 1 ? ofKind.filter(runsUnasked) : ofKind);
  if (found) return found;
  if (checks.length === 0) {
    throw new ReinsError('no_checks', 'This project defines no checks.', 'Go on without one, and say so.');
  }
  const names = checks.slice(0, MAX_NAMES_LISTED).map(({ name }) => name);
  const more = checks.length > names.length ? `, or another as FOLDER:test` : '';
  throw new ReinsError(
    'unknown_check',
    `There is no check named "${shorten(written, 60)}".`,
    `Use one of: ${names.join(', ')}${more}.`,
  );
}

/** Among the checks of several packages, none is the obvious one. */
function onlyOrRoot(checks: readonly Check[]): Check | undefined {
  const [first] = checks;
  return first?.cwd === '.' || checks.every(({ cwd }) => cwd === first?.cwd) ? first : undefined;
}
