import type { CommitDraft } from '../../webview/messages';
import { draftCommit } from '../changes/commit';
import type { Sessions } from '../sessions/current';
import { type CommandTable, givenText } from './register';
import { followUp } from './task';

export function commitCommands(
  sessions: Sessions,
  show: (draft: CommitDraft) => Promise<void>,
): CommandTable {
  return {
    'reins.changes.commit': async (text: unknown) => {
      const [message, draft] = [givenText(text), await draftCommit(sessions)];
      if (message === undefined) return show(draft);
      return followUp(sessions, { type: 'commit', task: draft.task, message });
    },
  };
}
