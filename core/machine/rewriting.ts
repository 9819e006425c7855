/**
 * BUILD for a weak model: it writes code, the runtime places it, and a try that fails is forgotten and drawn
 * again. Shown its own failed try, such a model only copies it.
 */
import { isOnDisk } from '../changes/attempt';
import type { Item } from '../context/item';
import { uses } from '../policy/aids';
import { taskProfile } from './evidence';
import { isDropped } from './gate';
import { heldTools } from './prefix';
import { NOTES } from './prompts';
import type { State, Task } from './state';

export const REDRAW = 'redraw';
export const REPAIR = 'repair';
export const DIAGNOSTICS = 'diagnostics';

/** Greedy decoding gives one answer to each way of asking. Later draws are sampled. */
const SAMPLED_TEMPERATURE = 0.7;

/** Left to go on, the model explains its code for as long as it took to write it. Another block may follow. */
const EXPLANATIONS = ['Th', 'In ', 'I ', 'Explanation'].map((opening) => `\n\`\`\`\n\n${opening}`);

function mayPlace(state: State, task: Task): boolean {
  const { settings } = state;
  const isOn = settings.mode === 'build' && settings.model.help === 'guided' && uses(settings, 'placing');
  return isOn && !task.direct && !isDropped(state, 'apply_patch');
}

/** Code is the model's only way to make the change that it owes: it has been offered no tool for that. */
export function isRewriting(state: State, task: Task): boolean {
  const isHeld = heldTools(state).some(({ label }) => label === 'apply_patch');
  return mayPlace(state, task) && isHeld && taskProfile(state, task).wantsChange;
}

/** Only where the model made no edit itself: then its code is the change, not an account of one. */
export function hasCodeToPlace(state: State, task: Task): boolean {
  const { answered, placed, cutOff, attempt } = task;
  const isOwed = attempt.staged.length === 0 && (!isOnDisk(attempt) || attempt.repairAsked);
  const isWanted = taskProfile(state, task).wantsChange && (isOwed || isRewriting(state, task));
  return answered && !cutOff && !placed && isWanted && mayPlace(state, task);
}

/** What is staged was sent back for its errors. */
function isMending(state: State, task: Task): boolean {
  return task.attempt.staged.length > 0 && task.sentBack.at(-1) === DIAGNOSTICS && isRewriting(state, task);
}

export function triesAfresh(state: State, task: Task): boolean {
  return isRewriting(state, task) && (task.attempt.repairAsked || isMending(state, task));
}

/** The answer was looked at, and gave no edit that changes anything and parses. */
export function drewBlank(state: State, task: Task): boolean {
  const { attempt, placed, cutOff, answered } = task;
  const isOwed = attempt.staged.length === 0 && (attempt.repairAsked || !(attempt.wrote || attempt.rejected));
  return answered && (placed || cutOff) && isOwed && isRewriting(state, task);
}

/** The model's tries in this task and the runtime's words on them, but for the latest check, which says what to mend. */
export function triesOf({ items }: State, task: Task): Item[] {
  const own = items.slice(task.firstItem);
  const recent = own.slice(own.findLastIndex(({ source }) => source === 'user') + 1);
  const lastCheck = recent.findLast(
    ({ source, metadata }) => source === 'run_verification' && metadata.failed,
  );
  return recent.filter(
    (item) =>
      item.state !== 'excluded' &&
      !item.pinned &&
      item.kind !== 'passage' &&
      !item.metadata.addition &&
      item !== lastCheck,
  );
}

function drawsOf({ sentBack }: Task): number {
  return sentBack.filter((purpose) => purpose === REDRAW || purpose === REPAIR).length;
}

/** The last words of the request. Each way of asking succeeds where the other fails, so they take turns. */
export function rewriteOrder(task: Task): string {
  const ways = NOTES.rewrite(
    /\b(?:add|create|write|implement)\b.{0,40}\b(?:function|method|file|class)\b/i.test(task.prompt),
  );
  return ways[drawsOf(task) % ways.length] ?? '';
}

/** What a request for code has beyond the model's settings. The seed keeps it a function of the state. */
export function drawFor(
  state: State,
  task: Task,
): { stop: string[]; temperature?: number; seed?: number } | undefined {
  if (!isRewriting(state, task)) return undefined;
  const seed = drawsOf(task);
  const temperature = Math.max(state.settings.model.temperature, SAMPLED_TEMPERATURE);
  return { stop: EXPLANATIONS, ...(seed >= 2 && { temperature, seed }) };
}
