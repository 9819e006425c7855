/** A real commit as a workspace at its parent, and as the calls that make it. */
import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import path from 'node:path';
import { structuredPatch } from 'diff';
import { parse } from 'yaml';
import * as z from 'zod';
import { call, create, patch } from '../../test/support/scripted';
import { tempFolder } from '../../test/support/temp-workspace';

const repositorySchema = z.object({
  name: z.string(),
  checks: z.array(z.string()),
  planted: z.object({ path: z.string(), text: z.string() }),
  break: z.object({ path: z.string(), after: z.string(), line: z.string() }),
  commits: z.array(z.object({ hash: z.string(), planted: z.boolean().default(false) })),
});

export interface Case {
  readonly id: string;
  readonly repository: z.infer<typeof repositorySchema>;
  readonly hash: string;
  readonly planted: boolean;
  readonly broken: boolean;
}

/** A file's text before and after; `undefined` where there is no such file. */
export interface Edit {
  readonly path: string;
  readonly before: string | undefined;
  readonly after: string | undefined;
}

/** Each commit twice: as it is, and with the break. */
export function loadCases(): Case[] {
  const text = fs.readFileSync(path.join(__dirname, 'repositories.yaml'), 'utf8');
  return z
    .array(repositorySchema)
    .parse(parse(text))
    .flatMap((repository) =>
      repository.commits.flatMap((commit) =>
        [false, true].map((broken) => {
          const id = `${path.basename(repository.name)}@${commit.hash.slice(0, 8)}${broken ? '+break' : ''}`;
          return { id, repository, ...commit, broken };
        }),
      ),
    );
}

export function git(root: string, ...args: string[]): string {
  return execFileSync('git', args, { cwd: root, encoding: 'utf8', maxBuffer: Infinity });
}

export function textOf(root: string, file: string): string | undefined {
  return fs.existsSync(path.join(root, file)) ? fs.readFileSync(path.join(root, file), 'utf8') : undefined;
}

/** A checkout of the commit's parent that borrows the clone's dependencies. The clone itself is left alone. */
export function workspaceOf({ repository, hash, planted }: Case, clones: string): string {
  const clone = path.resolve(clones, path.basename(repository.name));
  if (!fs.existsSync(clone)) throw new Error(`There is no ${clone}. Clone ${repository.name} there.`);
  const root = tempFolder();
  git(root, 'clone', '--quiet', '--shared', '--no-checkout', clone, '.');
  git(root, 'checkout', '--quiet', `${hash}~1`);
  for (const name of ['node_modules', '.venv'].filter((each) => fs.existsSync(path.join(clone, each)))) {
    fs.symlinkSync(path.join(clone, name), path.join(root, name));
    fs.appendFileSync(path.join(root, '.git/info/exclude'), `/${name}\n`);
  }
  if (planted) fs.writeFileSync(path.join(root, repository.planted.path), repository.planted.text);
  return root;
}

export function editsOf({ repository, hash, broken }: Case, root: string): Edit[] {
  const names = (...filter: string[]): string[] =>
    git(root, 'diff', '--name-only', '--no-renames', '-z', ...filter, 'HEAD', hash)
      .split('\0')
      .filter(Boolean);
  const deleted = names('--diff-filter=D');
  const { path: target, after: heading, line } = repository.break;
  return [...new Set([...names(), ...(broken ? [target] : [])])].map((file) => {
    const before = textOf(root, file);
    const after = deleted.includes(file) ? undefined : git(root, 'show', `${hash}:${file}`);
    if (!broken || file !== target) return { path: file, before, after };
    const lines = after?.split('\n') ?? [];
    const at = lines.findIndex((each) => each.startsWith(heading));
    if (at < 0) throw new Error(`${file} has no line "${heading}" at ${hash}.`);
    return { path: file, before, after: lines.toSpliced(at + 1, 0, line).join('\n') };
  });
}

/** One call for each hunk, with as much context as makes every hunk unique. */
export function callsOf({ path: file, before, after }: Edit): ReturnType<typeof call>[] {
  if (after === undefined) return [call('delete_file', { path: file })];
  if (before === undefined) return [create(file, after)];
  for (let context = 3; context <= 2 * before.length; context *= 2) {
    const hunks: { from: string; to: string }[] = structuredPatch(file, file, before, after, '', '', {
      context,
    }).hunks.map(({ lines }) => ({
      from: side(lines, '-'),
      to: side(lines, '+'),
    }));
    const result: string | undefined = hunks.reduce<string | undefined>((text, { from, to }) => {
      const isUnique = text?.includes(from) && text.indexOf(from) === text.lastIndexOf(from);
      return isUnique ? text?.replace(from, () => to) : undefined;
    }, before);
    if (result === after) return hunks.map(({ from, to }) => patch(file, from, to));
  }
  throw new Error(`The change to ${file} cannot be written as patches.`);
}

function side(lines: readonly string[], mark: string): string {
  return lines
    .filter((line) => line.startsWith(' ') || line.startsWith(mark))
    .map((line) => line.slice(1))
    .join('\n');
}
