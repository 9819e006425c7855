/** Commands for a change that has been written. */
import { ConflictError, ReinsError } from '../../core/internal';
import type { CommandTable } from '../commands/register';
import { followUp } from '../commands/task';
import type { Sessions } from '../sessions/current';
import type { Comparisons } from './comparisons';

export function appliedCommands(sessions: Sessions, comparisons: Comparisons): CommandTable {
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
    'reins.changes.undo': async () => {
      try {
        return await followUp(sessions, { type: 'changes.undo' });
      } catch (error) {
        if (error instanceof ConflictError) await comparisons.showConflicts(error.conflicts);
        throw error;
      }
    },
    'reins.changes.keep': () => sessions.keep(),
    'reins.changes.reapply': () => followUp(sessions, { type: 'changes.reapply' }),
  };
}
