import { grammarOf, readSyntax } from '../../host/syntax-tree';
import type { Problem } from '../../policy/approvals';
import { toLf } from '../lines';
import { isJson, jsonFaults } from './json';
import { type Fault, problemAt, SYNTAX } from './problem';
import { treeFaults } from './tree';

/** What follows the first error of a file is mostly its echo. */
const MOST_A_FILE = 3;

/**
 * The syntax errors that an edit brings into a file; `before` is empty for a new one.
 * A file that did not parse before has none: the parser may not know its dialect.
 */
export async function newSyntaxErrors(path: string, before: string, after: string): Promise<Problem[]> {
  const [old, text] = [plain(before), plain(after)];
  const faults = isJson(path) ? jsonFaults(path, old, text) : await sourceFaults(path, old, text);
  const lines = text.split('\n');
  return faults
    .sort((one, other) => one.line - other.line)
    .filter(({ line }, index, sorted) => line !== sorted[index - 1]?.line)
    .slice(0, MOST_A_FILE)
    .map((fault) => problemAt(path, lines, fault, SYNTAX));
}

async function sourceFaults(path: string, before: string, after: string): Promise<Fault[]> {
  const faultsIn = (text: string): Promise<Fault[] | undefined> =>
    readSyntax(path, text, (root) => treeFaults(root, text, grammarOf(path) ?? ''));
  const faults = (await faultsIn(after)) ?? [];
  return faults.length > 0 && (await faultsIn(before))?.length === 0 ? faults : [];
}

/** Some grammars want a last line end. */
function plain(text: string): string {
  return `${toLf(text.replace(/^\uFEFF/, ''))}\n`;
}
