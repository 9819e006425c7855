/** What happens next, as a pure function of the state. The runner performs it. */
import { blameFor, type CheckRecord, isOnDisk, nextCheck, redCheck } from '../changes/attempt';
import { type Agent, firstOf, sendBack, type Step, toolNamed, type Turn } from './agent';
import { ended, eventsOf, runtimeCall } from './calls';
import { endOf, outOfTurns } from './endings';
import type { SessionEvent } from './events';
import { refusalOf } from './gate';
import { modeAllows } from './modes';
import { admission } from './next-request';
import { APPLY_CHANGES, type Call, LOOK, openTask, ROLL_BACK, RUN_CHECK, type State } from './state';

export type Move =
  | { readonly kind: 'record'; readonly events: readonly SessionEvent[] }
  /** Take a released call through the gate, and run it. */
  | { readonly kind: 'call'; readonly call: Call }
  /** Leave Ready. This and a request are the two moves that stepping waits before. */
  | { readonly kind: 'release'; readonly calls: readonly Call[] }
  | { readonly kind: 'request' };

export const REPAIR = 'repair';
const MOST_OLD_FAILURES = 5;

/** `undefined`: the task has ended, waits for a person, or waits for an effect under way. */
export function nextMove(state: State, agent: Agent): Move | undefined {
  const task = openTask(state);
  if (!task || task.requesting) return undefined;
  if (task.question !== undefined) return { kind: 'request' };
  const turn = { state, task, agent };
  const record = (...events: SessionEvent[]): Move => ({ kind: 'record', events });
  const [call] = task.calls;
  const hasMessages = state.queue.length > 0;

  const step = call ? undefined : afterAnswer(turn);
  // An answer is dealt with before the next message, which would make it be forgotten.
  if (step && step.kind !== 'send_back' && hasMessages) return record(...eventsOf(state, step));
  if (hasMessages && task.looked) return record(admission(state));
  if (call?.status === 'decided') return { kind: 'release', calls: task.calls };
  if (call?.status === 'released')
    return checksStaged(turn, call) ? record(runtimeCall(state, APPLY_CHANGES)) : { kind: 'call', call };
  if (call) return undefined;
  if (hasMessages) return record(runtimeCall(state, LOOK));

  const events = step ? eventsOf(state, step) : conclude(turn);
  return events ? record(...events) : { kind: 'request' };
}

/** A check is of the files on disk, so what is staged goes through review first. */
function checksStaged({ state, task, agent }: Turn, call: Call): boolean {
  const tool = toolNamed(agent, call.name);
  const isDue = tool?.effect === 'check' && task.attempt.staged.length > 0;
  return isDue && modeAllows(state.settings.mode, 'edit') && !refusalOf(state, call, tool);
}

function afterAnswer(turn: Turn): Step | undefined {
  const { answered, direct, attempt, turns, turnLimit } = turn.task;
  if (!answered || direct || attempt.takenBack) return undefined;
  return firstOf(turn.agent, (aid) => {
    const step = aid.afterAnswer?.(turn);
    return step?.kind === 'send_back' && !step.continues && turns >= turnLimit ? undefined : step;
  });
}

/** No call is left, and no aid has a step. `undefined`: the model's turn. */
function conclude(turn: Turn): SessionEvent[] | undefined {
  const { state, task } = turn;
  const { attempt } = task;
  const red = redCheck(attempt);

  if (attempt.takenBack) {
    // With the files as they were, the same check tells whether the change was to blame.
    const unknown = red && !attempt.baseline.some(({ name }) => name === red.name);
    return [unknown ? check(state, red.name) : ended(endOf(turn))];
  }
  if (red && isBeyondRepair(turn)) {
    const keeps = task.direct || state.settings.onFailure === 'escalate' || !isOnDisk(attempt);
    return [keeps ? ended(endOf(turn)) : runtimeCall(state, ROLL_BACK)];
  }
  if (!task.answered) return beforeRequest(turn);
  if (attempt.staged.length > 0 && modeAllows(state.settings.mode, 'edit'))
    return [runtimeCall(state, APPLY_CHANGES)];

  const due = nextCheck(attempt);
  if (due !== undefined) return [check(state, due)];
  return red && attempt.staged.length === 0 ? repair(turn, red) : [ended(endOf(turn))];
}

function beforeRequest(turn: Turn): SessionEvent[] | undefined {
  const { state, task, agent } = turn;
  const next = firstOf(agent, (aid) => aid.beforeRequest?.(turn));
  if (next && 'status' in next) return [ended(next)];
  if (task.turns >= task.turnLimit) return [ended(outOfTurns(task))];
  return next && eventsOf(state, next);
}

function isBeyondRepair({ state, task }: Turn): boolean {
  const { attempt, direct, answered, turns, turnLimit } = task;
  if (attempt.staged.length > 0) return false;
  const gaveUp = answered && attempt.repairAsked;
  return direct || gaveUp || attempt.repairs >= state.settings.repairRounds || turns >= turnLimit;
}

function repair(turn: Turn, red: CheckRecord): SessionEvent[] {
  const { state, task, agent } = turn;
  const changes = firstOf(agent, (aid) => aid.beforeRepair?.(turn));
  const old = blameFor(task.attempt, red)?.old.slice(0, MOST_OLD_FAILURES) ?? [];
  const order =
    `Your change is applied, but "${red.name}" fails. Change the code so that it passes.` +
    (old.length > 0 ? ` These failed before your change too: ${old.join('; ')}.` : '');
  return [
    ...eventsOf(
      state,
      changes ? { kind: 'send_back', reason: REPAIR, drafts: [], changes } : sendBack(REPAIR, order),
    ),
    { type: 'change.advanced', actor: 'runtime', task: task.number, steps: [{ kind: 'repair_asked' }] },
  ];
}

function check(state: State, name: string): SessionEvent {
  return runtimeCall(state, RUN_CHECK, { check: name });
}
