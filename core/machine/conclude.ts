/** What happens when no call is left to run: end, send the model back, call, or ask the model. */
import { isStuck, repeatsOf } from '../aids/progress';
import { blameFor, type CheckRecord, isOnDisk, nextCheck, redCheck } from '../changes/attempt';
import { changeOf } from '../context/amend';
import { type Arguments, type Draft, type Excerpt, runtimeNote } from '../context/item';
import { endOf, outOfTurns, stuck } from './endings';
import type { EventOf, SessionEvent } from './events';
import { NEXT_PART } from './fold-task';
import { NOTES } from './prompts';
import { preparationFor, redrawFor, type Remedy, remedyFor } from './remedies';
import { hasCodeToPlace, isRewriting, REPAIR, triesOf } from './rewriting';
import { callId, type End, newItems, type State, type Task } from './state';

/** `undefined`: the model's turn. */
export function conclude(state: State, task: Task): SessionEvent[] | undefined {
  const { attempt } = task;
  const red = redCheck(attempt);
  const hasTurns = task.turns < task.turnLimit;

  if (attempt.takenBack) {
    // With the files as they were, the same check tells whether the change was to blame.
    const unknown = red && !attempt.baseline.some(({ name }) => name === red.name);
    return unknown ? [check(state, red.name)] : [ended(endOf(state, task))];
  }
  if (hasCodeToPlace(state, task)) return [runtimeCall(state, 'place_code')];
  const redraw = hasTurns ? redrawFor(state, task) : undefined;
  if (redraw) return eventsOf(state, redraw);
  if (red && isBeyondRepair(state, task)) {
    const keeps = task.direct || state.settings.onFailure === 'escalate' || !isOnDisk(attempt);
    return [keeps ? ended(endOf(state, task)) : runtimeCall(state, 'roll_back')];
  }
  if (!task.answered) return beforeRequest(state, task);

  const remedy = hasTurns && !task.direct ? remedyFor(state, task) : undefined;
  if (remedy) return eventsOf(state, remedy);
  const [part] = task.parts;
  if (part) return nextPart(state, part);

  if (attempt.staged.length > 0 && state.settings.mode === 'build')
    return [runtimeCall(state, 'apply_changes')];
  const due = nextCheck(attempt);
  if (due !== undefined) return [check(state, due)];
  if (red && attempt.staged.length === 0) return repair(state, task, red);
  return [ended(endOf(state, task))];
}

function beforeRequest(state: State, task: Task): SessionEvent[] | undefined {
  const repeats = repeatsOf(state, task);
  if (isStuck(repeats)) return [ended(stuck(task, repeats))];
  if (task.turns >= task.turnLimit) return [ended(outOfTurns(task))];
  const preparation = preparationFor(state, task);
  return preparation && eventsOf(state, preparation);
}

function eventsOf(state: State, { purpose, call, drafts = [], discard = [] }: Remedy): SessionEvent[] {
  const changes = discard.map((item) =>
    changeOf(item, { state: 'excluded', reason: `set aside: ${purpose}`, decidedBy: 'runtime' }),
  );
  return [
    ...(changes.length > 0 ? [{ type: 'reply.discarded', actor: 'runtime', changes } as const] : []),
    call ? { ...runtimeCall(state, call.name, call.arguments), purpose } : sendBack(state, purpose, drafts),
  ];
}

function isBeyondRepair({ settings }: State, { attempt, ...task }: Task): boolean {
  if (attempt.staged.length > 0) return false;
  const gaveUp = task.answered && attempt.repairAsked;
  return task.direct || gaveUp || attempt.repairs >= settings.repairRounds || task.turns >= task.turnLimit;
}

function repair(state: State, task: Task, red: CheckRecord): SessionEvent[] {
  const note = runtimeNote(REPAIR, NOTES.repair(red.name, blameFor(task.attempt, red)?.old ?? []));
  return [
    ...eventsOf(state, {
      purpose: REPAIR,
      ...(isRewriting(state, task) ? { discard: triesOf(state, task) } : { drafts: [note] }),
    }),
    { type: 'change.advanced', actor: 'runtime', task: task.number, steps: [{ kind: 'repair_asked' }] },
  ];
}

function nextPart(state: State, part: Excerpt): SessionEvent[] {
  const reviewed = state.items.filter(
    ({ metadata, state: sent, pinned }) => metadata.purpose === 'diff' && sent === 'active' && !pinned,
  );
  const changes = reviewed.map((item) =>
    changeOf(item, {
      state: 'elided',
      reason: 'reviewed; the next part needs the room',
      decidedBy: 'runtime',
    }),
  );
  return [
    { type: 'context.prepared', actor: 'runtime', items: [], changes },
    sendBack(state, NEXT_PART, [diffDraft(part), runtimeNote(NEXT_PART, NOTES.nextPart)]),
  ];
}

export function diffDraft({ label, content, evidence = [] }: Excerpt): Draft {
  const metadata = { purpose: 'diff', found: 'the change under review', evidence: [...evidence] };
  return { kind: 'attachment', source: 'git', label, content, metadata };
}

export function sendBack(state: State, purpose: string, drafts: readonly Draft[]): SessionEvent {
  return { type: 'task.sent_back', actor: 'runtime', purpose, items: newItems(state, drafts) };
}

export function runtimeCall(
  state: State,
  name: string,
  args: Arguments = {},
  last = false,
): EventOf<'call.decided'> {
  const id = callId(state.callCount + 1);
  return {
    type: 'call.decided',
    actor: 'runtime',
    call: { id, name, arguments: args, actor: 'runtime', status: 'released' },
    last,
  };
}

function check(state: State, name: string): SessionEvent {
  return runtimeCall(state, 'run_verification', { check: name });
}

export function ended(end: End): SessionEvent {
  return { type: 'task.ended', actor: 'runtime', end };
}
