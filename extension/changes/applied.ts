/** Commands for a change that has been written. */
import * as vscode from 'vscode';
import { ConflictError, ReinsError, undoOrRedo, type UndoWay } from '../../core/internal';
import type { CommandTable } from '../commands/register';
import { followUp, outcome, type TaskStatus } from '../commands/task';
import { plain } from '../escape';
import type { Sessions } from '../sessions/current';
import type { Comparisons } from './comparisons';

export function appliedCommands(sessions: Sessions, comparisons: Comparisons): CommandTable {
  const move = async (way: UndoWay): Promise<void> => {
    try {
      const { task, message } = await undoOrRedo(await sessions.existing(), way);
      if (task === undefined) throw new ReinsError('not_now', message, '');
      void vscode.window.showInformationMessage(plain(message));
    } catch (error) {
      if (error instanceof ConflictError) await comparisons.showConflicts(error.conflicts);
      throw error;
    }
  };
  const goBy = (way: UndoWay): Promise<TaskStatus | undefined> => outcome(sessions, move(way));

  return {
    'reins.changes.showAttempt': async () => {
      const files = await (await sessions.existing()).attempt();
      if (files.length === 0) {
        throw new ReinsError(
          'no_attempt',
          'This session has written no change.',
          'Ask for one in BUILD mode.',
        );
      }
      await comparisons.showAttempt(files);
    },
    'reins.changes.undo': () => goBy('undo'),
    'reins.changes.redo': () => goBy('redo'),
    'reins.changes.keep': () => sessions.keep(),
    'reins.changes.reapply': () => followUp(sessions, { type: 'changes.reapply' }),
  };
}
