/** Answering a review. Lenses pass what they stand for, the title bar passes an address, the palette nothing. */
import * as vscode from 'vscode';
import { type Command, ReinsError, toLf } from '../../../core/internal';
import { askText, confirm, pickOne } from '../../commands/pickers';
import { type CommandTable, givenText } from '../../commands/register';
import { outcome, type TaskStatus } from '../../commands/task';
import type { Sessions } from '../../sessions/current';
import { saveAsItIs } from '../files/buffers';
import { activeTab, isSame, uriOfTab } from '../tabs';
import { firstToSee, isUndecided, showDiff } from './diffs';
import { editedProposals } from './documents';
import { type OpenReview, proposalAt, type Review } from './open-review';
import type { Proposal, Verdict } from './proposal';

export function reviewCommands(open: OpenReview, sessions: Sessions): CommandTable {
  const answer = (command: Command): Promise<TaskStatus | undefined> =>
    outcome(sessions, sessions.send(command));

  const judge = async (proposal: Proposal, hunks: string[], verdict: Verdict): Promise<unknown> => {
    const status = await answer({ type: 'review.judge', hunks, verdict });
    await moveOn(proposal, await open.latest());
    return status;
  };
  const judgeHunk = async (verdict: Verdict, id: unknown): Promise<unknown> => {
    const review = await open.required();
    const hunk = named(id) ?? hunkAtCursor(review);
    const proposal = review.proposals.find(({ hunks }) => hunks.some((each) => each.id === hunk));
    if (!proposal) throw changedMeanwhile();
    return judge(proposal, [hunk], verdict);
  };
  const judgeFile = async (verdict: Verdict, path: unknown, fingerprint?: unknown): Promise<unknown> => {
    const review = await asSeen(open, fingerprint);
    const proposal = await chosenFile(review, path);
    // A hunk that was rejected is not in the diff, so accepting the file leaves it out.
    const hunks = proposal.hunks.filter((hunk) => verdict === 'rejected' || hunk.verdict !== 'rejected');
    return judge(
      proposal,
      hunks.map(({ id }) => id),
      verdict,
    );
  };
  const accept = async (fingerprint: unknown, standing: boolean): Promise<unknown> => {
    const seen = await asSeen(open, fingerprint);
    // A lens says "Save and apply" itself. The title bar and the palette have one name for both.
    if (seen.unsaved.length > 0 && named(fingerprint) === undefined) {
      await confirm('Save your unsaved edits first?', seen.unsaved.join('\n'), 'Save and apply');
    }
    const review = await withEditsSaved(seen, open);
    return answer({ type: 'approve', fingerprint: review.fingerprint, standing });
  };

  return {
    'reins.changes.open': async (path: unknown) => {
      const review = await open.required();
      const first = firstToSee(review)?.file.path;
      await showDiff(review, await chosenFile(review, named(path) ?? first), {});
    },
    'reins.changes.acceptHunk': (id: unknown) => judgeHunk('accepted', id),
    'reins.changes.rejectHunk': (id: unknown) => judgeHunk('rejected', id),
    'reins.changes.acceptFile': (path: unknown, fingerprint: unknown) =>
      judgeFile('accepted', path, fingerprint),
    'reins.changes.rejectFile': (path: unknown) => judgeFile('rejected', path),
    'reins.changes.accept': (fingerprint: unknown) => accept(fingerprint, false),
    'reins.changes.acceptEdits': (fingerprint: unknown) => accept(fingerprint, true),
    'reins.changes.reject': async (why: unknown) => {
      const { call, written } = await open.required();
      const [title, end] = written
        ? ['Revise or take back', 'take it all back']
        : ['Revise or reject', 'reject them all'];
      const prompt = `Say what should change: the edits are kept, and the model revises them. Leave it empty to ${end}.`;
      const reason =
        named(why) ?? (await askText(`${title} the change`, { prompt, placeHolder: 'What should change' }));
      return answer({ type: 'call.drop', call, reason });
    },
  };
}

/** Whoever sends it, no answer is taken while the editor shows other text than the session holds. */
export function assertAnswerable(review: Review | undefined, { type }: Command): void {
  const [edited] = review && (type === 'approve' || type === 'review.judge') ? editedProposals(review) : [];
  if (!edited) return;
  throw new ReinsError(
    'unsaved_proposal',
    `Your edits to the proposal for ${edited.proposal.file.path} are not saved.`,
    'Save or revert them, then answer the review.',
  );
}

/** A menu passes its editor's address, and more, in place of the arguments. */
function named(value: unknown): string | undefined {
  return typeof value === 'object' ? undefined : givenText(value);
}

function changedMeanwhile(): ReinsError {
  return new ReinsError('review_changed', 'The change under review has changed.', 'Look at it again.');
}

/** The open review, provided that it is the one that was in front of the user. */
async function asSeen(open: OpenReview, seen: unknown): Promise<Review> {
  const review = await open.required();
  // A tab with unsaved edits outlives its review, and its title bar must not answer the next.
  const isOther =
    seen instanceof vscode.Uri
      ? !proposalAt(review, seen)
      : (named(seen) ?? review.fingerprint) !== review.fingerprint;
  if (isOther) throw changedMeanwhile();
  return review;
}

/** Takes unsaved edits into the proposal, and makes sure that nothing else changed on the way. */
async function withEditsSaved(review: Review, open: OpenReview): Promise<Review> {
  const edited = editedProposals(review);
  if (edited.length === 0) return review;
  const seen = new Map(review.proposals.map(({ file, text }) => [file.path, { before: file.before, text }]));
  for (const { proposal, document } of edited) {
    const text = document.getText();
    seen.set(proposal.file.path, { before: proposal.file.before, text });
    if (!isSame(uriOfTab(activeTab()), document.uri))
      await showDiff(review, proposal, { preserveFocus: true });
    await saveAsItIs(document, text);
  }
  const saved = await open.latest();
  // Edits that took back the whole change have ended the review.
  if (!saved) throw new vscode.CancellationError();
  const wasSeen = ({ file, text }: Proposal): boolean => {
    const shown = seen.get(file.path);
    return shown?.before === file.before && toLf(shown.text) === toLf(text);
  };
  if (!saved.proposals.every(wasSeen) || String(saved.unsaved) !== String(review.unsaved))
    throw changedMeanwhile();
  return saved;
}

async function chosenFile(review: Review, wanted: unknown): Promise<Proposal> {
  const path = named(wanted);
  const proposal =
    path === undefined
      ? proposalAt(review, wanted instanceof vscode.Uri ? wanted : uriOfTab(activeTab()))
      : review.proposals.find(({ file }) => file.path === path);
  if (proposal) return proposal;
  if (path !== undefined)
    throw new ReinsError('no_such_file', `${path} is not under review.`, 'Check the path.');
  return pickOne(
    'File under review',
    review.proposals.map((value) => ({ label: value.file.path, value })),
  );
}

/** The last hunk that starts at or above the cursor, or else the first. */
function hunkAtCursor(review: Review): string {
  const uri = uriOfTab(activeTab());
  const hunks = proposalAt(review, uri)?.hunks ?? [];
  const cursor = vscode.window.visibleTextEditors.find(({ document }) => isSame(document.uri, uri))?.selection
    .active;
  const hunk = hunks.findLast(({ line }) => line <= (cursor?.line ?? 0)) ?? hunks[0];
  if (hunk) return hunk.id;
  throw new ReinsError('no_hunk', 'The cursor is not in a proposal.', 'Run "Reins: Open Review" first.');
}

/** Once the file in front is decided, the next one that is not comes forward. */
async function moveOn({ file }: Proposal, review: Review | undefined): Promise<void> {
  const front = proposalAt(review, uriOfTab(activeTab()));
  const next = review?.proposals.find(isUndecided);
  if (review && next && front?.file.path === file.path && !isUndecided(front))
    await showDiff(review, next, {});
}
