/** What happens when no call is left to run: end, send the model back, call, or ask the model. */
import { blameFor, type CheckRecord, isOnDisk, nextCheck, redCheck } from '../changes/attempt';
import { changeOf } from '../context/amend';
import { type Arguments, type Draft, type Excerpt, headline, runtimeNote } from '../context/item';
import { claimsEdit } from '../policy/claims';
import { endOf, NO_EDIT, outOfTurns } from './endings';
import type { SessionEvent } from './events';
import { NEXT_PART } from './fold-task';
import { isDropped } from './gate';
import { toolOffer, toolsAreHeld } from './next-request';
import { admitsIgnorance, NOTES } from './prompts';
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
  if (red && isBeyondRepair(state, task)) {
    const keeps = task.direct || state.settings.onFailure === 'escalate' || !isOnDisk(attempt);
    return [keeps ? ended(endOf(state, task)) : runtimeCall(state, 'roll_back')];
  }
  if (!task.answered) return hasTurns ? undefined : [ended(outOfTurns(task))];

  const [part] = task.parts;
  if (part) return nextPart(state, part);
  const nudge = hasTurns && !task.direct ? nudgeFor(state, task) : undefined;
  if (nudge) return [nudge];

  if (attempt.staged.length > 0 && state.settings.mode === 'build')
    return [runtimeCall(state, 'apply_changes')];
  const due = nextCheck(attempt);
  if (due !== undefined) return [check(state, due)];
  if (red && attempt.staged.length === 0) return repair(state, task, red);
  return [ended(endOf(state, task))];
}

/** Only where the model made no edit itself: then its code is the change, not an account of one. */
function hasCodeToPlace(state: State, { answered, placed, cutOff, attempt }: Task): boolean {
  const { mode, model } = state.settings;
  const isWanted = attempt.staged.length === 0 && (!isOnDisk(attempt) || attempt.repairAsked);
  const isAllowed = mode === 'build' && model.help === 'guided' && !isDropped(state, 'apply_patch');
  return answered && !cutOff && !placed && isWanted && isAllowed;
}

function isBeyondRepair({ settings }: State, { attempt, ...task }: Task): boolean {
  if (attempt.staged.length > 0) return false;
  const gaveUp = task.answered && attempt.repairAsked;
  return task.direct || gaveUp || attempt.repairs >= settings.repairRounds || task.turns >= task.turnLimit;
}

/** The first thing wrong with the answer that the model has not been told of yet. */
function nudgeFor(state: State, task: Task): SessionEvent | undefined {
  const { attempt, answer } = task;
  const edited = attempt.staged.length > 0 || attempt.wrote || attempt.rejected;
  const builds = state.settings.mode === 'build';
  const guided = state.settings.model.help === 'guided';
  const nudges: [wanted: boolean, purpose: string, text: string, ...first: Draft[]][] = [
    [
      builds && attempt.failedEdits.length > 0 && !attempt.rejected,
      'failed edit',
      NOTES.failedEdits(attempt.failedEdits),
    ],
    [
      toolsAreHeld(state) && admitsIgnorance(answer),
      'look further',
      NOTES.lookFurther(headline(task.prompt, 300)),
      toolOffer(),
    ],
    [answer.trim() === '' && !edited && !task.cutOff, 'empty reply', NOTES.empty],
    [
      builds && !edited && (guided || claimsEdit(answer)),
      NO_EDIT,
      NOTES.noEdit,
      ...(toolsAreHeld(state) ? [toolOffer()] : []),
    ],
  ];
  const nudge = nudges.find(([wanted, purpose]) => wanted && !task.sentBack.includes(purpose));
  if (!nudge) return undefined;
  const [, purpose, text, ...first] = nudge;
  return sendBack(state, purpose, [...first, runtimeNote(purpose, text)]);
}

function repair(state: State, task: Task, red: CheckRecord): SessionEvent[] {
  const note = runtimeNote('repair', NOTES.repair(red.name, blameFor(task.attempt, red)?.old ?? []));
  return [
    sendBack(state, 'repair', [note]),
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

export function runtimeCall(state: State, name: string, args: Arguments = {}, last = false): SessionEvent {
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
