import { posix } from 'node:path';
import { ReinsError } from '../../errors';
import { shorten } from '../../host/fit';
import type { Check } from '../../host/ports';
import { depthOf, enclosing, kindOf } from './project';

const KINDS = ['test', 'typecheck', 'lint'] as const;
/** With more packages affected, one run of the root's check replaces theirs. */
const MAX_PACKAGES = 3;
const MAX_NAMES_LISTED = 20;

const LANGUAGES = [
  { files: /\.(?:[cm]?[jt]sx?|vue|svelte)$/, commands: /^(?:npm|pnpm|yarn|bun) / },
  { files: /\.pyi?$/, commands: /pytest|mypy|ruff/ },
  { files: /\.rs$/, commands: /^cargo / },
  { files: /\.go$/, commands: /^go / },
  { files: /\.(?:[ch]|cc|[ch]pp|java|kt|cs|rb|php|swift)$/, commands: undefined },
];

/** What to run after a change: for each file the nearest test, type check and lint, innermost folder first. */
export function checksFor(checks: readonly Check[], changedPaths: readonly string[]): Check[] {
  const chosen = KINDS.flatMap((kind) => {
    const ofKind = checks.filter((check) => check.kind === kind);
    const nearest = new Set(changedPaths.flatMap((path) => nearestTo(path, ofKind, kind === 'test') ?? []));
    const whole = ofKind.find((check) => check.cwd === '.');
    return nearest.size > MAX_PACKAGES && whole ? [whole] : [...nearest];
  });
  return chosen
    .filter((check, index) => !chosen.slice(0, index).some((earlier) => covers(earlier, check)))
    .sort((a, b) => depthOf(b.cwd) - depthOf(a.cwd));
}

/** Tests written in another language may still exercise a file; its type checker or linter never will. */
function nearestTo(path: string, checks: readonly Check[], anyLanguage: boolean): Check | undefined {
  const around = enclosing(posix.dirname(path)).flatMap((folder) =>
    checks.filter((check) => check.cwd === folder),
  );
  const language = LANGUAGES.find(({ files }) => files.test(path));
  const suits = ({ command }: Check): boolean =>
    !language ||
    language.commands?.test(command) ||
    !LANGUAGES.some(({ commands }) => commands?.test(command));
  return around.find(suits) ?? (anyLanguage ? around[0] : undefined);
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
  const found =
    checks.find(({ name }) => name === written) ??
    checks.find(({ name }) => name.toLowerCase() === wanted) ??
    onlyOrRoot(checks.filter(({ command }) => command.toLowerCase() === wanted)) ??
    checks.find(({ name }) => name.toLowerCase() === bare) ??
    onlyOrRoot(checks.filter(({ name }) => name.endsWith(`/${bare}`) || name === `test:${bare}`)) ??
    onlyOrRoot(checks.filter((check) => kind !== 'other' && check.kind === kind));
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
