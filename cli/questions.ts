/** Putting the session's open question to the person at the terminal. */
import { spawnSync } from 'node:child_process';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import {
  type Command,
  describeProblem,
  type FileReview,
  type Question,
  type ReviewView,
  type Session,
  type StatusView,
} from '../core/internal';
import { keyboard } from './input/keyboard';
import { ask } from './input/line-editor';
import { showDiff, showFileHeading, showHunk } from './show/diff';
import { inTurn, maskedFiles } from './show/masked';
import { err } from './terminal';

type Asking = NonNullable<StatusView['asking']>;

export async function show(session: Session, { question, review }: Asking): Promise<void> {
  await inTurn(() => err.line());
  if (review) await showDiff(review.files, session.masker);
  if (question.kind === 'review' && question.tests.length > 0)
    err.line(`This changes tests: ${question.tests.join(', ')}`, 'yellow');
  if (question.kind !== 'review')
    err.line(`${question.kind === 'mcp' ? 'MCP' : '$'} ${question.command}`, 'bold');
  if (question.kind === 'check' && question.cwd !== '.') err.line(`  in ${question.cwd}`);
  if (question.kind === 'check' && question.expansion) err.line(`  which runs: ${question.expansion}`);
  for (const caution of question.cautions) err.line(caution, 'yellow');
  if (question.kind !== 'review') return;
  for (const problem of question.problems ?? []) {
    err.line(describeProblem(problem), 'red');
    if (problem.text) err.line(`  ${problem.text}`, 'dim');
  }
  for (const reason of question.unchecked ?? []) err.line(reason, 'dim');
}

const CHOICES: Record<Question['kind'], Record<string, string>> = {
  review: { y: 'accept all', n: 'reject all', p: 'pick by hunk, or edit' },
  check: { y: 'run once', a: 'allow for this task', n: 'decline' },
  shell: { y: 'run', n: 'decline' },
  mcp: { y: 'run', r: 'read-only: never ask again', n: 'decline' },
};
const HUNK_CHOICES = { y: 'accept', n: 'reject', a: 'accept file', d: 'reject file', e: 'edit file' };

/** False if the person left the question open. */
export async function putToPerson(session: Session, asking: Asking): Promise<boolean> {
  const { call, question, review } = asking;
  const choice = await choose(CHOICES[question.kind]);
  if (choice === undefined) return false;
  if (choice === 'p' && review) return pickHunks(session, review);
  if (choice === 'n') {
    const reason = await askReason();
    if (reason !== undefined) await session.send({ type: 'call.drop', call, reason });
    return reason !== undefined;
  }
  if (choice === 'r' && question.kind === 'mcp')
    await session.mcp?.setReadOnly(question.server, question.tool, true);
  await session.send({ type: 'approve', fingerprint: question.fingerprint, standing: choice === 'a' });
  return true;
}

function askReason(): Promise<string | undefined> {
  return ask('Reason for the model (optional): ');
}

/** Only a key, "yes" or "no" chooses: a sentence that happens to begin with one approves nothing. */
export async function choose(choices: Record<string, string>): Promise<string | undefined> {
  const menu = Object.entries(choices).map(([key, meaning]) => `[${key}] ${meaning}`);
  for (;;) {
    const key = (await ask(`${menu.join('  ')}  [q] later: `))
      ?.toLowerCase()
      .replace(/^(?:(y)es|(n)o)$/, '$1$2');
    if (key === undefined || key === 'q') return undefined;
    if (Object.hasOwn(choices, key)) return key;
  }
}

async function pickHunks(session: Session, review: ReviewView): Promise<boolean> {
  const { verdicts } = review;
  const files = await maskedFiles(review.files, session.masker);
  const all = files.flatMap(({ hunks }) => hunks);
  for (const file of files) {
    const open = file.hunks.filter(({ id }) => !(id in verdicts));
    for (const [index, hunk] of open.entries()) {
      err.line();
      showFileHeading(file, `, hunk ${all.indexOf(hunk) + 1} of ${all.length}`);
      showHunk(hunk);
      const choice = await choose(HUNK_CHOICES);
      if (choice === undefined) return false;
      if (choice === 'e') {
        await session.send(await edited(file));
        return true;
      }
      const wholeFile = choice === 'a' || choice === 'd';
      const hunks = (wholeFile ? open.slice(index) : [hunk]).map(({ id }) => id);
      const accepted = choice === 'y' || choice === 'a';
      const reason = accepted ? '' : await askReason();
      if (reason === undefined) return false;
      await session.send({
        type: 'review.judge',
        hunks,
        verdict: accepted ? 'accepted' : 'rejected',
        reason: reason || undefined,
      });
      if (wholeFile) break;
    }
  }
  return true;
}

async function edited({ path, after }: FileReview): Promise<Command> {
  const folder = await mkdtemp(join(tmpdir(), 'reins-'));
  // The model chose the name, and it goes through a shell.
  const file = join(folder, basename(path).replace(/[^\w.-]/g, '_'));
  try {
    await writeFile(file, after);
    const editor =
      process.env.VISUAL || process.env.EDITOR || (process.platform === 'win32' ? 'notepad' : 'vi');
    keyboard.lending(() => spawnSync(`${editor} "${file}"`, { shell: true, stdio: 'inherit' }));
    return { type: 'review.edit', path, text: await readFile(file, 'utf8') };
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
