/** The conversation as a person reads it. */
import { partners } from '../../context/amend';
import type { Item, NoteKind } from '../../context/item';
import { callOf } from '../../context/projection';
import { type Agent, toolNamed } from '../../machine/agent';
import { mainArgumentOf } from '../../machine/calls';
import { lastTask, type State, type Task } from '../../machine/state';
import { baseAgent } from '../agent';
import { resultOf, unchangedRemark } from './result';
import type { TaskResult, TranscriptRow } from './types';

const RESULT_PREVIEW = 2000;

/** The conversation as a person reads it: each prompt, then what was found, thought, called and answered. */
export function transcriptOf(state: State): TranscriptRow[] {
  const before = state.items.slice(0, state.tasks[0]?.firstItem);
  return rowsOf(before, partners(before)).concat(...state.tasks.map((task) => keptRowsOf(state, task)));
}

/** A long session is drawn many times a second, and its ended tasks seldom change. */
const kept = new WeakMap<Task, { items: readonly Item[]; rows: TranscriptRow[] }>();

function keptRowsOf(state: State, task: Task): TranscriptRow[] {
  const items = state.items.slice(task.firstItem, state.tasks[task.number]?.firstItem);
  if (task === lastTask(state)) return taskRowsOf(state, task, items);
  const last = kept.get(task);
  if (last?.items.length === items.length && last.items.every((item, at) => item === items[at]))
    return last.rows;
  const rows = taskRowsOf(state, task, items);
  kept.set(task, { items, rows });
  return rows;
}

function taskRowsOf(state: State, task: Task, items: readonly Item[]): TranscriptRow[] {
  const pairs = partners(items);
  // What the user attached after the task had ended belongs below its result.
  const end = task.end
    ? items.findLastIndex(
        (item) => item.kind === 'user' || (item.source !== 'user' && !item.metadata.addition),
      ) + 1
    : items.length;
  const waiting = task === lastTask(state) && !task.looked ? state.queue : [];
  const result = task.end && resultOf(state, task);
  const afterwards = items.slice(end).filter(({ source }) => source === 'user');
  const rows: TranscriptRow[] = task.direct
    ? [{ id: `task${task.number}`, kind: 'user', text: task.prompt }]
    : [];
  rows.push(
    ...judged(rowsOf(items.slice(0, end), pairs), items, result),
    ...waiting.map((text, index): TranscriptRow => ({ id: `queued${index}`, kind: 'user', text })),
    ...runtimeCallRows(task, baseAgent(state.settings)),
  );
  if (result)
    rows.push({ id: `result${task.number}`, kind: 'result', result, lead: unchangedRemark(result) });
  return rows.concat(rowsOf(afterwards, pairs));
}

/** Marks the rows that a reader should not take for the task's answer. */
function judged(
  rows: readonly TranscriptRow[],
  items: readonly Item[],
  result: TaskResult | undefined,
): TranscriptRow[] {
  const reasons = supersededIn(items);
  const answer = result && rows.findLast(({ kind }) => kind === 'answer');
  return rows.map((row) => {
    const superseded = reasons.get(row.id);
    if (row === answer && result?.failure?.code === 'ungrounded')
      return { ...row, ungrounded: true, unknown: result.unknown };
    if (row === answer && !superseded && result?.unknown.length) return { ...row, unknown: result.unknown };
    return superseded ? { ...row, superseded } : row;
  });
}

function rowsOf(items: readonly Item[], pairs: ReadonlyMap<string, Item>): TranscriptRow[] {
  const rows: TranscriptRow[] = [];
  for (const item of items) {
    const last = rows.at(-1);
    const row = rowOf(item, pairs.get(item.id));
    if (row?.kind === 'sources' && last?.kind === 'sources') {
      rows.splice(-1, 1, { ...last, sources: [...last.sources, ...row.sources] });
    } else if (row?.kind === 'user' && last?.kind === 'sources') {
      // The model reads the passages first; the person said the words first.
      rows.splice(-1, 0, row);
    } else if (row) {
      rows.push(row);
    }
  }
  return rows;
}

const UNSHOWN_NOTES = new Set<NoteKind | undefined>([
  'reminder',
  'tool_offer',
  'summary',
  'problem',
  'remark',
  'question',
]);

function rowOf(item: Item, partner: Item | undefined): TranscriptRow | undefined {
  const { id, content: text } = item;
  switch (item.kind) {
    case 'user':
    case 'reasoning':
      return { id, kind: item.kind, text };
    case 'assistant':
      return item.source === 'model' ? { id, kind: 'answer', text } : undefined;
    case 'note':
      if (item.metadata.noteKind === 'compaction' && item.state === 'excluded') return undefined;
      if (item.metadata.noteKind === 'choice')
        return {
          id,
          kind: 'note',
          text: `Asked “${item.label}?”, the model ${text ? `said “${text}”` : 'gave no answer'}`,
        };
      return UNSHOWN_NOTES.has(item.metadata.noteKind) ? undefined : { id, kind: 'note', text };
    case 'passage':
    case 'attachment':
      return { id, kind: 'sources', sources: [sourceOf(item)] };
    case 'memory':
    case 'skill':
      return wasBroughtIn(item) ? { id, kind: 'sources', sources: [sourceOf(item)] } : undefined;
    case 'tool_call': {
      const call = callOf(item.state === 'elided' ? { ...item, state: 'active' } : item);
      return {
        id,
        kind: 'call',
        ...call,
        summary: mainArgumentOf(call.arguments),
        actor: 'model',
        ...outcomeOf(partner),
      };
    }
    case 'tool_result':
      if (partner) return undefined;
      return {
        id,
        kind: 'call',
        name: item.source,
        arguments: {},
        summary: item.label,
        actor: 'runtime',
        ...outcomeOf(item),
      };
    default:
      return undefined;
  }
}

/** As against what is only listed, or was there before anything was said. */
function wasBroughtIn({ kind, source, task, state, metadata }: Item): boolean {
  if (kind === 'skill') return source === 'user';
  return task > 0 && state !== 'excluded' && !metadata.unavailable;
}

function sourceOf({
  id,
  label,
  state,
  reason,
  metadata,
}: Item): Extract<TranscriptRow, { kind: 'sources' }>['sources'][number] {
  const [first] = metadata.evidence ?? [];
  const at = first && { path: first.path, startLine: first.startLine, endLine: first.endLine };
  return {
    item: id,
    label,
    reason: reason ?? metadata.found ?? 'attached',
    sent: state !== 'excluded',
    at,
    warning: metadata.warning,
  };
}

function outcomeOf(
  result: Item | undefined,
): Pick<Extract<TranscriptRow, { kind: 'call' }>, 'status' | 'result'> {
  if (!result) return { status: 'pending' };
  return {
    status: result.metadata.failed ? 'failed' : 'ok',
    result: { item: result.id, text: result.content.slice(0, RESULT_PREVIEW) },
  };
}

function runtimeCallRows({ calls }: Task, agent: Agent): TranscriptRow[] {
  return calls
    .filter(
      ({ actor, name, status }) =>
        actor === 'runtime' && toolNamed(agent, name)?.effect !== 'read' && status === 'running',
    )
    .map(({ id, name, arguments: args, actor }) => ({
      id,
      kind: 'call',
      name,
      arguments: args,
      summary: mainArgumentOf(args),
      actor,
      status: 'pending',
    }));
}

/** Of a task's items, those that the model said and that no longer count: by id, each with the reason. */
function supersededIn(items: readonly Item[]): Map<string, string> {
  const reasons = new Map<string, string>();
  // The walk goes backwards, so it meets what became of an answer before it meets the answer.
  let fate: string | undefined;
  let spokeAgain = false;
  for (const item of items.toReversed()) {
    const { id, kind, source, metadata } = item;
    if (metadata.noteKind === 'choice') continue;
    if (source === 'model') {
      const reason =
        (item.cause === 'set_aside' ? item.reason : undefined) ?? (kind === 'assistant' ? fate : undefined);
      if (reason) reasons.set(id, reason);
      spokeAgain = true;
    } else if (kind === 'user' || metadata.callId !== undefined || metadata.noteKind === 'follow_up') {
      fate = undefined;
      if (kind === 'user') spokeAgain = false;
    } else if (metadata.noteKind === 'order') {
      fate = `sent back: ${item.label}`;
    } else if (metadata.failed && spokeAgain) {
      fate = 'sent back: its change did not go through';
    }
  }
  return reasons;
}
