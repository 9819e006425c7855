/** The log, the blame of some lines, or one commit. Every text is masked before it is cut. */
import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { fineDifferences } from '../../base/differences';
import { ReinsError } from '../../base/errors';
import { linesOf } from '../../base/lines';
import { cutLines, type Excerpt, headline } from '../../context/item';
import { shorten, shortenToFit } from '../../context/tokens';
import { hunksOf } from '../../search/diff-rows';
import { numberLines } from '../../search/passages';
import { commitDiff, type FileDiff, SECRET } from '../../workspace/git';
import type { Git } from '../../workspace/git-command';
import { blameOf, type Commit, commitsNamed, logOf, openHistory } from '../../workspace/git-history';
import { missingFile } from '../../workspace/nearest';
import { maskerOf, secretsOf } from '../environment';
import { respelled } from '../file-tool';
import { type CallScope, defineTool, lineSchema } from '../tool';
import { cutNotice, page, skipping, splitOffset, withOffset } from './page';
import { rangeOf } from './read-file';

const NAME = 'read_history';
/** However large the budget: older ones are seldom wanted, and a further call gives them. */
const COMMITS_A_PAGE = 30;
const LONGEST_LINE = 400;

const parameters = z.object({
  path: z.string().optional(),
  start_line: lineSchema.optional(),
  end_line: lineSchema.optional(),
  commit: z.string().optional(),
});

interface History extends CallScope {
  readonly git: Git;
  readonly mask: (text: string) => Promise<string>;
}

export const readHistory = defineTool({
  name: NAME,
  description: 'Git log, blame of lines, or a commit.',
  effect: 'read',
  needsTrust: true,
  listedBy: 'source',
  parameters,
  plan: (_, scope) => ({ run: async () => ({ result: await read(scope) }) }),
});

/** Models fill what they do not need with an empty text or a zero. */
async function read(scope: CallScope): Promise<Excerpt> {
  const { workspace, environment, state, signal } = scope;
  const {
    path = '',
    start_line,
    end_line,
    commit = '',
  } = parameters.parse((await respelled(scope)).arguments);
  const history: History = {
    ...scope,
    git: await openHistory(workspace.root, signal),
    mask: async (text) => (await maskerOf(environment, state).text(text)).text,
  };
  if (commit.trim() !== '') return showCommit(history, commit.trim(), await workspace.resolve(path || '.'));
  return start_line || end_line ? showBlame(history, path, start_line, end_line) : showLog(history, path);
}

async function titleOf({ mask }: History, { hash, date, author, message }: Commit): Promise<string> {
  return `${hash} ${date} ${shorten(await mask(author), 60)}: ${headline(await mask(message), 120)}`;
}

/** One page of rows. `rows` holds at least one more than can be shown, if there are more. */
function pageOfRows(
  rows: readonly string[],
  most: number,
  next: { key: 'path' | 'commit'; text: string; skip: number; others?: Record<string, string | undefined> },
  budget: number,
): string {
  const notice = (count: number): string => {
    if (count === rows.length) return '';
    const value = withOffset(next.text, next.skip + count);
    const call = {
      tool: NAME,
      args: { [next.key]: value, ...next.others },
      change: `${next.key} "${value}"`,
    };
    return cutNotice('More cut', call, budget);
  };
  const body = (count: number): string => rows.slice(0, count).join('\n');
  return page({ count: Math.min(rows.length, most), body, notice }, budget).content;
}

async function showLog(history: History, written: string): Promise<Excerpt> {
  const { git, workspace, budget } = history;
  const { text, skip } = splitOffset(written);
  const path = await workspace.resolve(text || '.');
  const isFolder = (await stat(join(workspace.root, path)).catch(() => undefined))?.isDirectory() ?? false;
  const commits = await logOf(git, path, isFolder, skip + COMMITS_A_PAGE + 1);
  const label = path === '.' ? 'log' : `log of ${path}`;
  if (commits.length === 0) {
    if (!isFolder && !(await workspace.read(path))) throw await missingFile(workspace, path);
    return { label, content: shortenToFit(`No commit has changed ${path}.`, budget) };
  }
  const rows = await Promise.all(skipping(commits, skip).map((commit) => titleOf(history, commit)));
  return { label, content: pageOfRows(rows, COMMITS_A_PAGE, { key: 'path', text: path, skip }, budget) };
}

/** Of the file as the model reads it, with its edits, so that the numbers are those of `read_file`. */
async function showBlame(history: History, written: string, first?: number, last?: number): Promise<Excerpt> {
  const { git, workspace, budget } = history;
  if (written === '')
    throw new ReinsError('bad_range', 'Lines need a file.', 'Give its path, or leave them out.');
  const file = await workspace.read(written);
  if (!file) throw await missingFile(workspace, written);
  const { path, hash, text } = file;
  if (text === undefined)
    throw new ReinsError('binary', `${path} is not a text file.`, 'Leave out the lines.');
  const all = linesOf(text);
  const { start, end } = rangeOf({ path, lines: all }, first, last);
  const lines = all.slice(start - 1, Math.min(end, start + budget));
  const blame = await blameOf(git, file, start, start + lines.length - 1);
  const rows: string[] = [];
  for (const [at, line] of lines.entries()) {
    const commit = blame.get(start + at);
    const row = numberLines([shorten(line, LONGEST_LINE)], start + at);
    if (at > 0 && commit === blame.get(start + at - 1)) rows.push(row);
    else rows.push(`${commit ? await titleOf(history, commit) : 'Not committed:'}\n${row}`);
  }
  const body = (count: number): string => rows.slice(0, count).join('\n');
  const notice = (count: number): string => {
    const next = start + count;
    const call = {
      tool: NAME,
      args: { path, start_line: next, end_line: end },
      change: `start_line ${next}`,
    };
    return next > end ? '' : cutNotice(`Lines ${next}-${end} cut`, call, budget);
  };
  const { content, shown } = page({ count: rows.length, body, notice }, budget);
  const isCrammed = !content.startsWith(body(shown));
  const cut = lines
    .slice(0, shown)
    .flatMap((line, at) => (isCrammed || line.length > LONGEST_LINE ? [start + at] : []));
  const endLine = start + shown - 1;
  return {
    label: `blame of ${path}:${start}-${endLine}`,
    content,
    evidence: [{ path, startLine: start, endLine, hash, ...cutLines(cut) }],
  };
}

async function showCommit(history: History, written: string, path: string): Promise<Excerpt> {
  const { git, mask, environment, state, budget } = history;
  const { text: name, skip } = splitOffset(written);
  const full = await git.commitOf(name);
  const [commit] = await commitsNamed(git, full ? [full] : []);
  if (!commit)
    throw new ReinsError(
      'unknown_commit',
      `There is no commit "${name}".`,
      'Give one hash from the log, or HEAD.',
    );
  const { hash, date, author, message } = commit;
  const rows = linesOf(await mask(`${hash} ${date} ${author}: ${message}`)).map((line) =>
    shorten(line, LONGEST_LINE),
  );
  const heading = rows.length;
  // A row takes a token at least, so later files need not be read.
  for await (const file of commitDiff(git, full, secretsOf(environment, state), path)) {
    for (const row of await rowsOf(file, mask)) rows.push(row);
    if (rows.length > skip + budget) break;
  }
  if (rows.length === heading) rows.push(`It changes nothing in ${path === '.' ? 'this workspace' : path}.`);
  const others = { path: path === '.' ? undefined : path };
  return {
    label: `commit ${hash}`,
    content: pageOfRows(skipping(rows, skip), budget, { key: 'commit', text: hash, skip, others }, budget),
  };
}

async function rowsOf(
  { path, before, after, notes, leftOut }: FileDiff,
  mask: History['mask'],
): Promise<string[]> {
  if (leftOut === SECRET) return [`(A file that ${SECRET} is left out.)`];
  const said = [...notes, ...(leftOut ? [`left out: ${leftOut}`] : [])].join('; ');
  // Compared before masking, or a change from one secret to another would vanish.
  const changes = fineDifferences(linesOf(before), linesOf(after));
  const hunks = hunksOf(path, linesOf(await mask(before)), linesOf(await mask(after)), changes);
  return [said ? `${path} (${said})` : path, ...hunks.flat().map(({ text }) => text)];
}
