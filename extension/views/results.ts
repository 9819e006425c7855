/** What a page is told of a task that has ended. */
import {
  describeFailures,
  describeTask,
  redoableTask,
  type TranscriptRow,
  undoableTask,
} from '../../core/internal';
import type { Aftermath } from '../../webview/messages';
import type { Sessions } from '../sessions/current';

export function aftermathOf({ current, awaitsChoice, mode }: Sessions): Aftermath {
  if (!current) return { mode, awaitsChoice };
  const { state } = current;
  const [undo, redo] = [undoableTask(state), redoableTask(state)].map((task) => task && describeTask(task));
  return { mode: state.tasks.findLast(({ direct }) => !direct)?.mode ?? mode, awaitsChoice, undo, redo };
}

/** The page draws the failures as lists, so the sentences that name them go. */
export function withFailuresListed(row: TranscriptRow): TranscriptRow {
  if (row.kind !== 'result') return row;
  const { failures, failure, remarks } = row.result;
  const sentences = describeFailures(failures);
  if (sentences.length === 0) return row;
  const result = {
    ...row.result,
    failure: failure && { ...failure, cause: failure.cause.replace(` ${sentences.join(' ')}`, '') },
    remarks: remarks.filter((remark) => !sentences.includes(remark)),
  };
  return { ...row, result };
}
