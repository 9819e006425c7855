/** What the runtime does about an answer that will not do, and what it does ahead of a weak model's first. */
import { type Arguments, type Draft, headline, type Item, runtimeNote } from '../context/item';
import { uses } from '../policy/aids';
import { admitsIgnorance } from '../policy/claims';
import { NO_EDIT } from './endings';
import { claimsChange, type Flaw, flawIn, hasRead, taskProfile } from './evidence';
import { isDropped } from './gate';
import { offerFor } from './prefix';
import { NOTES } from './prompts';
import { drewBlank, REDRAW, triesOf } from './rewriting';
import type { State, Task } from './state';

/** A call of the runtime's own or, without one, the model's next turn. */
export interface Remedy {
  readonly purpose: string;
  readonly call?: { readonly name: string; readonly arguments: Arguments };
  readonly drafts?: readonly Draft[];
  /** Taken out of the context first. */
  readonly discard?: readonly Item[];
}

type Rule = (state: State, task: Task) => Remedy | false | undefined;

const SECOND_LOOK = 'second look';
const UNGROUNDED = 'ungrounded';
const LOOK_FURTHER = 'look further';
/** How often a remedy is tried in one task, where that is more than once. */
const TRIES: Record<string, number> = { [UNGROUNDED]: 2, [REDRAW]: 5 };

/** A long function is drawn fewer times: on a laptop, this many tokens take a minute or two. */
const MOST_TOKENS_DRAWN = 800;

function firstOf(rules: readonly Rule[], state: State, task: Task): Remedy | undefined {
  for (const rule of rules) {
    const remedy = rule(state, task);
    if (!remedy) continue;
    const tried = task.sentBack.filter((purpose) => purpose === remedy.purpose).length;
    if (tried < (TRIES[remedy.purpose] ?? 1)) return remedy;
  }
  return undefined;
}

function note(purpose: string, text: string, first: readonly Draft[] = []): Remedy {
  return { purpose, drafts: [...first, runtimeNote(purpose, text)] };
}

function secondLook({ settings }: State, names: readonly string[] = []): Remedy | false {
  const isOn = settings.model.help !== 'off' && uses(settings, 'second-look');
  return isOn && { purpose: SECOND_LOOK, call: { name: 'look', arguments: { again: true, names } } };
}

function hasEdited({ attempt }: Task): boolean {
  return attempt.staged.length > 0 || attempt.wrote || attempt.rejected;
}

/** The runtime has found more since the model spoke. */
function foundMore({ items, seen }: State): boolean {
  return items.slice(seen).some(({ kind, state }) => kind === 'passage' && state === 'active');
}

/** A weak model that is left to run the tests itself seldom does. */
function startsFromFailure(state: State, task: Task): boolean {
  const isOn = state.settings.model.help === 'guided' && !isDropped(state, 'run_verification');
  return isOn && task.turns === 0 && taskProfile(state, task).evidence === 'failure';
}

const PREPARATIONS: readonly Rule[] = [
  (state, task) =>
    startsFromFailure(state, task) && {
      purpose: 'first check',
      call: { name: 'run_verification', arguments: {} },
    },
  (state, task) => {
    const own = state.items.slice(task.firstItem);
    const failure = own.findLast(({ source }) => source === 'run_verification')?.content;
    const isRed = task.attempt.baseline.some(({ outcome }) => outcome === 'failed');
    if (!startsFromFailure(state, task) || !isRed || !uses(state.settings, 'look')) return undefined;
    // The failure says more of where to look than the prompt did.
    const discard = own.filter(
      ({ kind, state: sent, pinned }) => kind === 'passage' && sent === 'active' && !pinned,
    );
    return { purpose: 'look at the failure', discard, call: { name: 'look', arguments: { failure } } };
  },
  (state, task) =>
    task.turns === 0 &&
    taskProfile(state, task).evidence === 'reading' &&
    !hasRead(state, task) &&
    !foundMore(state) &&
    secondLook(state),
];

/** The step to take before the model's next turn. */
export function preparationFor(state: State, task: Task): Remedy | undefined {
  return firstOf(PREPARATIONS, state, task);
}

/** For code that changes nothing, has no place or does not parse. */
export function redrawFor(state: State, task: Task): Remedy | undefined {
  const rule: Rule = () =>
    task.usage.completionTokens < MOST_TOKENS_DRAWN && { purpose: REDRAW, discard: triesOf(state, task) };
  const isDue = uses(state.settings, 'redraw') && drewBlank(state, task) && !admitsIgnorance(task.answer);
  return isDue ? firstOf([rule], state, task) : undefined;
}

function lacksPassages(state: State, task: Task): boolean {
  return admitsIgnorance(task.answer) && offerFor(state, task).length > 0;
}

/** In BUILD a change is judged by its review and its checks, not by the words around it. */
function flawToMend(state: State, task: Task): Flaw | undefined {
  return hasEdited(task) || task.cutOff || task.looped ? undefined : flawIn(state, task);
}

/** A weak model copies its last answer, whatever it is told of it. */
function copied({ items, seen, settings }: State): Item[] {
  const reply = items.slice(seen).filter(({ kind, state }) => kind === 'assistant' && state === 'active');
  return settings.model.help === 'guided' ? reply : [];
}

const REMEDIES: readonly Rule[] = [
  (state, { looped, prompt }) => {
    const { model, mode } = state.settings;
    if (model.help !== 'guided' || mode === 'build') return looped && note('loop', NOTES.loop);
    return looped && { ...note('loop', NOTES.briefly(headline(prompt, 300))), discard: copied(state) };
  },
  ({ settings }, { attempt }) =>
    settings.mode === 'build' &&
    attempt.failedEdits.length > 0 &&
    !attempt.rejected &&
    note('failed edit', NOTES.failedEdits(attempt.failedEdits)),
  (state, task) => lacksPassages(state, task) && secondLook(state),
  (state, task) =>
    lacksPassages(state, task) &&
    foundMore(state) &&
    note('found more', NOTES.foundMore(headline(task.prompt, 300))),
  (state, task) =>
    lacksPassages(state, task) &&
    note(LOOK_FURTHER, NOTES.lookFurther(headline(task.prompt, 300)), offerFor(state, task)),
  (_state, task) =>
    task.answer.trim() === '' && !hasEdited(task) && !task.cutOff && note('empty reply', NOTES.empty),
  (state, task) => {
    // A model that could not write the change does harm with tools.
    if (task.sentBack.includes(REDRAW)) return undefined;
    const isOwed = state.settings.model.help === 'guided' && taskProfile(state, task).wantsChange;
    const isDue =
      state.settings.mode === 'build' && !hasEdited(task) && (isOwed || claimsChange(state, task));
    return isDue && note(NO_EDIT, NOTES.noEdit, offerFor(state, task));
  },
  (state, task) => {
    const flaw = flawToMend(state, task);
    return flaw && flaw.kind !== 'missing' && secondLook(state, flaw.names);
  },
  (state, task) => {
    const flaw = flawToMend(state, task);
    if (!flaw || task.sentBack.includes(NO_EDIT)) return undefined;
    const question = headline(task.prompt, 300);
    if (flaw.kind === 'missing')
      return { ...note(UNGROUNDED, NOTES.missing(flaw.names, question)), discard: copied(state) };
    if (foundMore(state)) return note(UNGROUNDED, NOTES.foundMore(question));
    const step = flaw.kind === 'unread' ? NOTES.unread(flaw.names, question) : NOTES.lookFurther(question);
    return note(UNGROUNDED, step, offerFor(state, task));
  },
];

/** For the first thing wrong with the answer that has not been tried out yet. */
export function remedyFor(state: State, task: Task): Remedy | undefined {
  return firstOf(REMEDIES, state, task);
}
