/** Putting the session's open question to the person at the terminal. */
import {
  describeProblem,
  type Question,
  type ReviewView,
  type Session,
  type StatusView,
} from '../core/internal';
import type { Flags } from './arguments';
import { editText } from './input/editor';
import { ask } from './input/line-editor';
import { isAttended } from './setup';
import { showDiff, showFileHeading, showHunk } from './show/diff';
import { inTurn, maskedFiles } from './show/masked';
import { err } from './terminal';
import { clipped, oneLine } from './width';

type Asking = NonNullable<StatusView['asking']>;

export async function show(session: Session, { question, review }: Asking): Promise<void> {
  await inTurn(() => err.line());
  if (review) await showDiff(review.files, session.masker);
  if (question.kind === 'review' && question.written)
    err.line('These edits are written already. What you reject is taken back.', 'yellow');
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

type Choices = Record<string, string>;

const PICK = 'pick by hunk, or edit';
const CHOICES: Record<Question['kind'], Choices> = {
  review: { y: 'accept all', a: 'accept edits for this task', n: 'reject all', p: PICK },
  check: { y: 'run once', a: 'allow for this task', n: 'decline' },
  shell: { y: 'run', n: 'decline' },
  mcp: { y: 'run', r: 'read-only: never ask again', n: 'decline' },
};
const WRITTEN_CHOICES = { y: 'keep all', n: 'take all back', p: PICK };
const HUNK_CHOICES = { y: 'accept', n: 'reject', a: 'accept file', d: 'reject file', e: 'edit file' };

const REASON = 'Reason for the model (optional): ';
const REVISION = 'With a reason, the model revises the change, and nothing is dropped (optional): ';
/** A longer label is the command itself, which is shown whole above. */
const LONGEST_LABEL = 60;

function choicesFor(question: Question): Choices {
  if (question.kind === 'review' && question.written) return WRITTEN_CHOICES;
  const rule = 'rule' in question ? question.rule : undefined;
  const always = rule && `always allow "${clipped(oneLine(rule.label), LONGEST_LABEL)}" in this project`;
  return { ...CHOICES[question.kind], ...(always && { w: always }) };
}

/** False if the person left the question open. */
export async function putToPerson(session: Session, asking: Asking): Promise<boolean> {
  const { call, question, review } = asking;
  if (review) err.line('Choose, or type what should differ.', 'dim');
  const choice = await choose(choicesFor(question), review && isMessage);
  if (choice === undefined) return false;
  if (choice === 'p' && review) return pickHunks(session, review);
  if (choice === 'n') {
    const reason = await ask(review ? REVISION : REASON);
    if (reason !== undefined) await session.send({ type: 'call.drop', call, reason });
    return reason !== undefined;
  }
  if (isMessage(choice)) {
    await session.send({ type: 'prompt', text: choice });
    return true;
  }
  if (choice === 'r' && question.kind === 'mcp')
    await session.mcp?.setReadOnly(question.server, question.tool, true);
  const { fingerprint } = question;
  await session.send({ type: 'approve', fingerprint, standing: choice === 'a', always: choice === 'w' });
  return true;
}

/** One word is more likely a slip of the hand, and a command is not meant for the model. */
function isMessage(line: string): boolean {
  const pieces = [...new Intl.Segmenter(undefined, { granularity: 'word' }).segment(line)];
  return !/^[/!]/.test(line) && pieces.filter(({ isWordLike }) => isWordLike).length > 1;
}

/**
 * Only a key, "yes" or "no" chooses: a sentence that happens to begin with one approves nothing.
 * A line that `takes` accepts is returned as it is.
 */
export async function choose(
  choices: Choices,
  takes?: (line: string) => boolean,
): Promise<string | undefined> {
  const menu = Object.entries(choices).map(([key, meaning]) => `[${key}] ${meaning}`);
  for (;;) {
    const line = await ask(`${menu.join('  ')}  [q] later: `);
    if (line === undefined) return undefined;
    const key = line.toLowerCase().replace(/^(?:(y)es|(n)o)$/, '$1$2');
    if (key === 'q') return undefined;
    if (Object.hasOwn(choices, key)) return key;
    if (takes?.(line)) return line;
  }
}

/** Where a task has ended with new failures and its change on disk, asks what is to become of that change. */
export async function chooseAboutFailures(
  session: Session,
  flags: Flags,
): Promise<'keep' | 'continue' | 'roll_back'> {
  const { status, failure, changed = [] } = session.result() ?? {};
  const isOpen = status === 'escalated' && failure?.code === 'check_failed' && changed.length > 0;
  if (!isOpen || !isAttended(flags)) return 'keep';
  const canGoOn = (await session.status()).actions.includes('continue');
  const choice = await choose({
    k: 'keep the change',
    ...(canGoOn && { g: 'go on repairing' }),
    r: 'roll back',
  });
  return choice === 'g' ? 'continue' : choice === 'r' ? 'roll_back' : 'keep';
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
        await session.send({
          type: 'review.edit',
          path: file.path,
          text: await editText(file.path, file.after),
        });
        return true;
      }
      const wholeFile = choice === 'a' || choice === 'd';
      const hunks = (wholeFile ? open.slice(index) : [hunk]).map(({ id }) => id);
      const accepted = choice === 'y' || choice === 'a';
      const reason = accepted ? '' : await ask(REASON);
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
