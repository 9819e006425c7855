/** Narrows a check to some test files, or to the tests of a name. */
import { posix } from 'node:path';
import { Minimatch } from 'minimatch';
import { quote } from './command-line';
import type { Edit } from './rewrite';
import type { Narrowing, Place } from './runners';

/** Keeps a command line within what every system allows. */
export const MOST_FILES = 50;
const LONGEST_NAME = 500;
const SUBCOMMAND = /^(?:run|test)$/;
/** Options whose value may be a path among the tests, and is none to run. */
const VALUE_OPTION = /^(?:-[rcp]|--(?:require|import|file|config|ignore|exclude|cov|rootdir))$/;
const EXCLUDES = /--(?:ignore(?:-glob)?|exclude)[= ]["']?([^\s"',\]]+)/g;

export interface Selection {
  /** Test files, or folders of them, relative to the workspace. */
  readonly paths?: readonly string[];
  readonly name?: string;
}

/** The test files that the command would run, as far as the command and its settings say. */
export function testFilesOf(narrowing: Narrowing, place: Place): string[] {
  const { project, step, settings } = place;
  const targets = targetsOf(narrowing, place)?.map((index) => step.args[index] ?? '');
  const usual = narrowing.scope ? narrowing.scope(place) : ['.'];
  if (!targets || !usual) return [];
  const scope = (targets.length > 0 ? targets : usual).map((target) => coveredBy(target, step.cwd));
  const excluded = [...`${step.args.join(' ')}\n${settings}`.matchAll(EXCLUDES)].map(([, target = '']) =>
    coveredBy(target, step.cwd),
  );
  return project.files.filter(
    (path) =>
      narrowing.files.test(path) && scope.some((has) => has(path)) && !excluded.some((has) => has(path)),
  );
}

/** `undefined` where the runner would not run just that. */
export async function narrowed(
  narrowing: Narrowing,
  place: Place,
  { paths = [], name: written }: Selection,
): Promise<Edit['words'] | undefined> {
  const { project, step } = place;
  const name = written?.trim() || undefined;
  if (paths.length === 0 && name === undefined) return undefined;
  if (name !== undefined && (name.length > LONGEST_NAME || /\p{Cc}/u.test(name))) return undefined;
  if (step.args.some((word) => narrowing.selects.test(word))) return undefined;

  const known = paths.length > 0 ? testFilesOf(narrowing, place) : [];
  const groups = paths.map((path) => {
    const wanted = project.pathOf('.', path)?.replace(/\/$/, '');
    return known.filter((file) => file === wanted || file.startsWith(`${wanted}/`));
  });
  const files = [...new Set(groups.flat())].map((file) => `./${posix.relative(step.cwd, file)}`);
  if (groups.some((group) => group.length === 0) || files.length > MOST_FILES) return undefined;
  const args = await narrowing.args(files, name, place);
  if (!args) return undefined;

  const first = step.words.length - step.args.length;
  const targets = (targetsOf(narrowing, place) ?? []).map((index) => first + index);
  return (words) => [
    ...words.filter((_, index) => !targets.includes(index)),
    ...args.map((word) => quote(word)),
    // node takes no option after a file, so with a name alone the command's own files move to the end.
    ...(files.length > 0 ? [] : words.filter((_, index) => targets.includes(index))),
  ];
}

/** The indexes of the arguments that name tests to run. `undefined` if one may as well be an option's value. */
function targetsOf({ files, switches }: Narrowing, { project, step }: Place): number[] | undefined {
  const tests = project.files.filter((path) => files.test(path));
  const targets: number[] = [];
  for (const [index, word] of step.args.entries()) {
    const before = step.args[index - 1] ?? '';
    const isSubcommand = index === 0 && SUBCOMMAND.test(word) && !/mocha|pytest|jest/.test(step.program);
    if (word.startsWith('-') || isSubcommand || !switches || word.includes('node_modules/')) continue;
    if (!before.startsWith('-') || before.includes('=') || switches.test(before)) targets.push(index);
    else if (!VALUE_OPTION.test(before) && tests.some(coveredBy(word, step.cwd))) return undefined;
  }
  return targets;
}

/** A target is a file, a folder, a glob, or Go's `./...`. */
function coveredBy(target: string, cwd: string): (path: string) => boolean {
  const whole = posix.join(cwd, target.replace(/\.\.\.$/, '')).replace(/\/$/, '');
  const glob = new Minimatch(whole, { dot: true });
  return (path) => whole === '.' || path.startsWith(`${whole}/`) || path === whole || glob.match(path);
}
