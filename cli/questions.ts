/** Putting the session's open question to the person at the terminal. */
import { spawnSync } from 'node:child_process';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import type { Command, FileReview, Question, ReviewView, Session, StatusView } from '../core/internal';
import { ask, err } from './terminal';

type Asking = NonNullable<StatusView['asking']>;

export function show({ question, review }: Asking): void {
  if (review) err.diff(review.files);
  if (question.kind === 'review' && question.tests.length > 0)
    err.line(`This changes tests: ${question.tests.join(', ')}`, 'yellow');
  if (question.kind !== 'review') err.line(`$ ${question.command}`, 'bold');
  if (question.kind === 'check' && question.cwd !== '.') err.line(`  in ${question.cwd}`);
  if (question.kind === 'check' && question.expansion) err.line(`  which runs: ${question.expansion}`);
  for (const caution of question.cautions) err.line(caution, 'yellow');
}

/** False if the person left the question open. */
export async function putToPerson(session: Session, asking: Asking): Promise<boolean> {
  const { call, question, review } = asking;
  const choice = await choose(choicesFor(question));
  if (choice === undefined) return false;
  if (choice === 'y' || choice === 'a') {
    await session.send({ type: 'approve', fingerprint: question.fingerprint, standing: choice === 'a' });
  } else if (choice === 'n') {
    await session.send({ type: 'call.drop', call, reason: await ask('Reason for the model (optional): ') });
  } else if (review) {
    return pickHunks(session, review);
  }
  return true;
}

function choicesFor({ kind }: Question): Record<string, string> {
  if (kind === 'review') return { y: 'accept all', n: 'reject all', p: 'pick by hunk or file, or edit' };
  return kind === 'check'
    ? { y: 'run once', a: 'allow for this task', n: 'decline' }
    : { y: 'run', n: 'decline' };
}

async function choose(choices: Record<string, string>): Promise<string | undefined> {
  const menu = Object.entries(choices).map(([key, meaning]) => `[${key}] ${meaning}`);
  for (;;) {
    const answer = await ask(`${menu.join('  ')}  [q] later: `);
    const key = answer?.slice(0, 1).toLowerCase();
    if (key === undefined || key === 'q') return undefined;
    if (key in choices) return key;
  }
}

async function pickHunks(session: Session, { files, verdicts }: ReviewView): Promise<boolean> {
  for (const file of files) {
    const open = file.hunks.filter(({ id }) => !(id in verdicts));
    for (const [index, hunk] of open.entries()) {
      err.fileHeading(file);
      err.hunk(hunk);
      const choice = await choose({
        y: 'accept',
        n: 'reject',
        a: 'accept file',
        d: 'reject file',
        e: 'edit file',
      });
      if (choice === undefined) return false;
      if (choice === 'e') {
        await session.send(await edited(file));
        return true;
      }
      const wholeFile = choice === 'a' || choice === 'd';
      const hunks = (wholeFile ? open.slice(index) : [hunk]).map(({ id }) => id);
      const accepted = choice === 'y' || choice === 'a';
      const reason = accepted ? undefined : await ask('Reason for the model (optional): ');
      await session.send({
        type: 'review.judge',
        hunks,
        verdict: accepted ? 'accepted' : 'rejected',
        reason,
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
    spawnSync(`${editor} "${file}"`, { shell: true, stdio: 'inherit' });
    return { type: 'review.edit', path, text: await readFile(file, 'utf8') };
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
