/** What the runtime adds to the end of a request, unasked. */
import { repeatsOf } from '../aids/progress';
import { type Draft, headline, type Item, runtimeNote } from '../context/item';
import { TOOL_OFFER } from '../context/projection';
import { isDenial } from '../search/absence';
import { calledFor, memoryAnswers } from '../sources/memory';
import { taskProfile } from './evidence';
import { heldTools, offerFor } from './prefix';
import { NOTES } from './prompts';
import { isRewriting, rewriteOrder } from './rewriting';
import type { State, Task } from './state';

export const SUMMARY = 'run summary';
const REMINDER = 'reminder';
const REPEAT = 'repeat';
const STALE = 'stale';
/** Notes that tell the model something, and ask nothing of it. */
const ASIDES = new Set([SUMMARY, REPEAT, STALE, TOOL_OFFER]);

export function notesFor(state: State, task: Task): Draft[] {
  const notes: Draft[] = [];
  if (task.cutOff && state.items.at(-1)?.source === 'model') notes.push(runtimeNote('cut off', NOTES.cutOff));
  if (state.changedFiles.length > 0) notes.push(runtimeNote(STALE, NOTES.stale(state.changedFiles)));
  notes.push(...repeatNotes(state, task));
  if (state.settings.model.help !== 'guided' || task.cutOff) return notes;

  const offer = needsToolsNow(state, task) ? offerFor(state, task) : [];
  const words = lastWords(state, task, offer.length > 0);
  return [...notes, ...offer, ...(words === undefined ? [] : [runtimeNote(REMINDER, words)])];
}

/** One nudge, at the first turn that brings nothing new. */
function repeatNotes(state: State, task: Task): Draft[] {
  const latest = state.items.findLast((item) => isSpoken(item) || item.metadata.purpose === REPEAT);
  if (!latest || !isSpoken(latest) || task.calls.length > 0) return [];
  const { turns, calls } = repeatsOf(state, task);
  return turns === 1 ? [runtimeNote(REPEAT, NOTES.repeat(calls))] : [];
}

function isSpoken({ kind }: Item): boolean {
  return kind === 'tool_call' || kind === 'assistant' || kind === 'user';
}

function hasExcerpts(state: State): boolean {
  const isExcerpt = ({ kind, state: sent }: Item): boolean =>
    (kind === 'passage' || kind === 'attachment') && sent === 'active';
  return state.items.some(isExcerpt) || memoryAnswers(state);
}

/** The prompt asks for a tool, or there is nothing to answer from. A user who withdrew an offer meant it. */
function needsToolsNow(state: State, task: Task): boolean {
  const held = heldTools(state);
  if (calledFor(state).some((tool) => held.includes(tool))) return true;
  const wasOffered = state.items.some(({ metadata }) => metadata.purpose === TOOL_OFFER);
  return !wasOffered && !hasExcerpts(state) && taskProfile(state, task).evidence !== 'none';
}

/** A weak model does what it heard last, so a request ends on what is wanted. */
function lastWords(state: State, task: Task, offersTools: boolean): string | undefined {
  const { items, settings } = state;
  const latest = items.findLast((item) => (isSpoken(item) || isOrder(item)) && !isSetAside(item));
  if (!latest || latest.kind === 'note' || latest.state === 'excluded') return undefined;
  const prompt = headline(task.prompt, 300);
  if (latest.kind === 'tool_call') return NOTES.reminder(prompt);
  if (offersTools || !hasExcerpts(state)) return undefined;
  if (isRewriting(state, task)) return rewriteOrder(task);
  if (latest.kind !== 'user' || taskProfile(state, task).evidence === 'none') return undefined;

  if (settings.mode === 'debug' && task.turns === 0) return NOTES.diagnose;
  const [before, last] = items
    .slice(task.firstItem)
    .filter(({ metadata }) => !metadata.addition)
    .slice(-2);
  if (last?.kind === 'passage') return prompt;
  const onlyDenied = before?.state === 'active' && isDenial(before.metadata.found);
  return settings.mode === 'ask' && last === latest && onlyDenied ? NOTES.falsePremise : undefined;
}

function isOrder({ kind, source, metadata }: Item): boolean {
  return kind === 'note' && source === 'runtime' && !ASIDES.has(metadata.purpose ?? '');
}

function isSetAside({ state, decidedBy }: Item): boolean {
  return state === 'excluded' && decidedBy === 'runtime';
}
