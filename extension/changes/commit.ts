/** Committing a task's files, once the person has seen them and the message. */
import { isDeepStrictEqual } from 'node:util';
import * as vscode from 'vscode';
import { ReinsError } from '../../core/internal';
import type { CommitDraft } from '../../webview/messages';
import { plain } from '../escape';
import { assertGitRuns } from '../place';
import type { Sessions } from '../sessions/current';

export async function draftCommit(sessions: Sessions): Promise<CommitDraft> {
  assertGitRuns(sessions.folder, 'Committing');
  const session = await sessions.existing();
  return { session: session.id, ...(await session.proposeCommit()) };
}

/** A draft may lie open for long. If it would now commit something else, it is shown again, with its message. */
export async function makeCommit(
  sessions: Sessions,
  seen: CommitDraft,
  show: (draft: CommitDraft | null) => void,
): Promise<void> {
  const now = { ...(await draftCommit(sessions)), message: seen.message };
  if (!isDeepStrictEqual(now, seen)) {
    show(now);
    throw new ReinsError('not_now', 'Nothing was committed: the files have changed.', 'Look at them again.');
  }
  await sessions.send({ type: 'commit', task: seen.task, message: seen.message });
  show(null);
  void vscode.window.showInformationMessage(plain(`Committed: ${seen.paths.join(', ')}.`));
}
