import * as fs from 'node:fs';
import { join, sep } from 'node:path';
import { Ledger } from '../../core/changes/ledger';
import { change } from './edits';
import { withFault } from './faults';
import { tempWorkspace } from './temp-workspace';

export const OWNER = { id: 'set', session: 'session', task: 1 };

/** An edit, a new file in new folders, and a deletion. */
export const CHANGES = [
  change('a.txt', 'one\r\n', 'two\r\n'),
  change('new/deep/b.txt', null, 'fresh\n'),
  change('c.sh', 'run\n', null),
];
export const BEFORE = { 'a.txt': 'one\r\n', 'c.sh': 'run\n' };
export const AFTER = { 'a.txt': 'two\r\n', new: '/', 'new/deep': '/', 'new/deep/b.txt': 'fresh\n' };

/** Everything under a folder: a file as its text, a folder as `/`. */
export function treeOf(root: string): Record<string, string> {
  const paths = fs.readdirSync(root, { recursive: true, encoding: 'utf8' });
  const read = (path: string) => (fs.statSync(path).isFile() ? fs.readFileSync(path, 'utf8') : '/');
  return Object.fromEntries(paths.map((path) => [path.replaceAll(sep, '/'), read(join(root, path))]));
}

/** A write that is under way, or was cut off, has files of its own beside its targets. */
export const withoutTemporaries = (tree: Record<string, string>) =>
  Object.fromEntries(Object.entries(tree).filter(([path]) => !path.includes('.reins-')));

export async function ledgerBench(files: Record<string, string> = BEFORE) {
  const t = await tempWorkspace(files);
  const ledger = new Ledger(t.host, t.stateDir);
  const journals = () =>
    Object.keys(treeOf(t.stateDir))
      .filter((path) => path.endsWith('.json'))
      .map((path) => join(t.stateDir, path));
  const states = async () => (await ledger.outcomes(OWNER.session)).map(({ state }) => state);
  return { ...t, ledger, journals, states, tree: () => treeOf(t.root) };
}

export type LedgerBench = Awaited<ReturnType<typeof ledgerBench>>;

/** Runs `work` twice: once to find the first step that matches, and once to crash there. */
export async function crashedAt(
  step: RegExp,
  prepare: () => Promise<LedgerBench>,
  work: (t: LedgerBench) => Promise<unknown>,
) {
  const [rehearsal, t] = [await prepare(), await prepare()];
  const at = (await withFault('crash', Infinity, () => work(rehearsal))).steps.findIndex((s) => step.test(s));
  if (at < 0) throw new Error(`No step matches ${step}`);
  await withFault('crash', at, () => work(t));
  return t;
}

/** The edit and the new file are written; the deletion is not. */
export const halfApplied = () =>
  crashedAt(/^unlink .*c\.sh/, ledgerBench, (t) => t.ledger.apply(CHANGES, OWNER));
