/** Opens a review's diff when it arrives, and closes its diffs when it ends. */
import { posix } from 'node:path';
import * as vscode from 'vscode';
import { explain } from '../../log';
import { allTabs, closeClean, isSame, uriOfTab } from '../tabs';
import type { Typist } from '../typist';
import { type OpenReview, PROPOSAL_SCHEME, proposalAt, type Review, sidesOf } from './open-review';
import type { Proposal } from './proposal';

const KINDS = { changed: 'proposed', created: 'new', deleted: 'to delete', moved: 'moved' };
const WRITTEN_KINDS = { ...KINDS, changed: 'written', deleted: 'deleted' };

export async function showDiff(
  review: Review,
  proposal: Proposal,
  options: vscode.TextDocumentShowOptions,
): Promise<void> {
  const { base, proposed } = sidesOf(review, proposal);
  const title = `${posix.basename(proposal.file.path)} (${(review.written ? WRITTEN_KINDS : KINDS)[proposal.file.kind]})`;
  const own = allTabs().find((tab) => isSame(uriOfTab(tab), proposed));
  const line = (proposal.hunks.find(({ verdict }) => !verdict) ?? proposal.hunks[0])?.line ?? 0;
  await vscode.commands.executeCommand('vscode.diff', base, proposed, title, {
    viewColumn: (own ?? reviewTabs()[0])?.group.viewColumn,
    selection: own ? undefined : new vscode.Range(line, 0, line, 0),
    preview: false,
    ...options,
  });
}

export function isUndecided({ hunks }: Proposal): boolean {
  return hunks.some(({ verdict }) => !verdict);
}

/** Every file can be decided while the review still waits for "Save and apply". */
export function firstToSee({ proposals }: Review): Proposal | undefined {
  return proposals.find(isUndecided) ?? proposals[0];
}

function reviewTabs(): vscode.Tab[] {
  return allTabs().filter((tab) => uriOfTab(tab)?.scheme === PROPOSAL_SCHEME);
}

export function registerDiffs(open: OpenReview, typist: Typist): vscode.Disposable {
  let shownKey = '';

  const follow = async (review: Review | undefined): Promise<void> => {
    void vscode.commands.executeCommand('setContext', 'reins.reviewOpen', review !== undefined);
    const isNew = review?.key !== shownKey;
    shownKey = review?.key ?? '';
    await closeClean(reviewTabs().filter((tab) => !proposalAt(review, uriOfTab(tab))));
    const first = review && firstToSee(review);
    if (!review || !first || !isNew || reviewTabs().some((tab) => proposalAt(review, uriOfTab(tab)))) return;
    await showDiff(review, first, typist.outOfTheWay());
  };

  return vscode.Disposable.from(
    open.onDidChange((review) => follow(review).catch(explain)),
    { dispose: () => follow(undefined).catch(explain) },
  );
}
