/** Whether the model is getting anywhere, read from its calls and their results. */
import { partners } from '../context/amend';
import type { Item } from '../context/item';
import { callOf } from '../context/projection';
import { uses } from '../policy/aids';
import { idleTurns, type Step } from '../policy/progress';
import { findTool } from '../tools/registry';
import { INVALID_CALL } from './reply';
import type { State, Task } from './state';

export interface Repeats {
  /** The latest turns in a row that brought nothing new. */
  readonly turns: number;
  /** What was called in them. */
  readonly calls: readonly string[];
}

/** The first idle turn earns a nudge. After that, one more is let pass. */
const IDLE_TURNS_TO_STOP = 3;

export function isStuck({ turns }: Repeats): boolean {
  return turns >= IDLE_TURNS_TO_STOP;
}

export function repeatsOf({ items, settings }: State, task: Task): Repeats {
  if (!uses(settings, 'progress')) return { turns: 0, calls: [] };
  const own = items.slice(task.resumedAt ?? task.firstItem);
  const recent = own.slice(own.findLastIndex(startsAfresh) + 1);
  const results = partners(recent);
  const turns = turnsIn(recent);
  const idle = idleTurns(turns.map((turn) => turn.map((item) => stepOf(item, results.get(item.id)))));
  const repeated = turns.slice(turns.length - idle).flat();
  return {
    turns: idle,
    calls: [...new Set(repeated.map(({ kind, label }) => (kind === 'note' ? 'a malformed call' : label)))],
  };
}

/** The user spoke, or the files changed by another hand than the model's. */
function startsAfresh({ kind, source, metadata }: Item): boolean {
  return source === 'user' || metadata.purpose === 'stale' || (kind === 'tool_result' && !metadata.callId);
}

/** Each turn's calls, and its note on calls that could not be read. */
function turnsIn(items: readonly Item[]): Item[][] {
  const turns: Item[][] = [];
  items.forEach((item, index) => {
    if (item.kind !== 'tool_call' && item.metadata.purpose !== INVALID_CALL) return;
    const before = items[index - 1];
    const isSameReply = before?.source === 'model' && before.kind === 'tool_call';
    if (isSameReply) turns.at(-1)?.push(item);
    else turns.push([item]);
  });
  return turns;
}

function stepOf(item: Item, result: Item | undefined): Step {
  if (item.kind === 'note') return { key: item.content, kind: 'look', stands: item.state === 'active' };
  const { name, arguments: args } = callOf({ ...item, state: 'active' });
  const effect = findTool(name)?.effect;
  const content = result?.content ?? '';
  // A process reports times and ids that differ from run to run.
  const outcome = effect === 'read' || effect === 'edit' ? content : content.replace(/[\d.]+/g, '');
  const looks = effect === 'read' || effect === 'check' || (result?.metadata.failed && effect !== 'shell');
  return {
    key: JSON.stringify([name, Object.entries(args).sort(), outcome]),
    kind: looks ? 'look' : effect === 'edit' ? 'edit' : 'act',
    stands: result?.state === 'active' && !result.metadata.stale,
    displaced: result?.state === 'elided' && result.decidedBy === 'runtime' && !result.metadata.stale,
  };
}
