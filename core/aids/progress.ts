/** Tells work from going round in circles, and stops the circles. */
import { partners } from '../context/amend';
import type { Item } from '../context/item';
import { callOf } from '../context/projection';
import { INVALID_CALL } from '../machine/reply';
import type { State, Task } from '../machine/state';
import { uses } from '../policy/aids';
import { findTool } from '../tools/registry';

// Whether the model is getting anywhere, read from its calls and their results.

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

// Telling work from going round in circles.

/** Characters. A strong model may mean its repeats, as in a table or test data, so it is given longer. */
const LEAST_LOOP = { weak: 200, strong: 3000 };
const LEAST_ROUNDS = 3;
const LONGEST_ROUND = 500;

/** A text that ends by saying the same thing over and over, cut after the first time; else `undefined`. */
export function withoutLoop(text: string, model: keyof typeof LEAST_LOOP = 'weak'): string | undefined {
  for (let round = 1; round <= LONGEST_ROUND && round * LEAST_ROUNDS <= text.length; round++) {
    let start = text.length - round;
    while (start > 0 && text[start - 1] === text[start - 1 + round]) start -= 1;
    if (text.length - start >= Math.max(LEAST_LOOP[model], LEAST_ROUNDS * round))
      return text.slice(0, start + round);
  }
  return undefined;
}

const LEAST_ECHO = 150;

/** The opening of a text that only copies the message that it answers; else `undefined`. */
export function echoOf(text: string, message: string): string | undefined {
  const opening = text.trimStart().slice(0, LEAST_ECHO);
  return opening.length === LEAST_ECHO && message.trimStart().startsWith(opening) ? opening : undefined;
}

/** One call of the model's, or one attempt at a call, with what came of it. */
export interface Step {
  /** The same for the same call with the same result. */
  readonly key: string;
  /** An `act`, such as a shell command, may change anything. A call that failed only `looks`. */
  readonly kind: 'look' | 'edit' | 'act';
  /** Its result is still sent, and still holds. */
  readonly stands: boolean;
  /** Its result has made room for later ones, so the turn right after it still had it. */
  readonly displaced?: boolean;
}

/** How many of the latest turns in a row only did again what had been done. `turns` are oldest first. */
export function idleTurns(turns: readonly (readonly Step[])[]): number {
  const sinceLastChange = new Set<string>();
  // An edit that can be made a second time was undone in between, which is a cycle.
  const edits = new Set<string>();
  // Two commands in turn, each with the result that it had before, change nothing either.
  const acts = new Set<string>();
  let idle = 0;
  for (const [index, turn] of turns.entries()) {
    const justSeen = turns[index - 1]?.flatMap(({ key, displaced }) => (displaced ? [key] : [])) ?? [];
    idle += 1;
    for (const { key, kind, stands } of turn) {
      if (sinceLastChange.has(key) || edits.has(key)) continue;
      if (!justSeen.includes(key)) idle = 0;
      if (kind !== 'look' && !acts.has(key)) sinceLastChange.clear();
      if (kind === 'act') acts.add(key);
      if (kind === 'edit') edits.add(key);
      else if (stands) sinceLastChange.add(key);
    }
  }
  return idle;
}
