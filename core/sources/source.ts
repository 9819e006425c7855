/**
 * A source is what a project brings: items that mirror something outside the log, with their tools and commands.
 * It says what it wishes the context to hold, and `reconcile` gets there with the least change.
 * To add one, write its module and list it in `session/agent.ts`.
 */
import { isRevised, rebased } from '../context/amend';
import { addedItems, type Draft, type Item, itemIndex, place } from '../context/item';
import { roughSize } from '../context/tokens';
import { answerRoom } from '../gateway/protocols';
import { isAvailable } from '../machine/gate';
import { levelOf } from '../machine/modes';
import { toolDraft } from '../machine/prefix';
import { lastTask, openTask, promptOf, type Settings, type State } from '../machine/state';
import type { Tool } from '../tools/tool';
import type { Workspace } from '../workspace/ports';
import { hashOf } from '../workspace/text';

export interface Source {
  /** Before a task's first request. Stopping the task ends the wait, not the start. */
  start?(signal: AbortSignal): Promise<void>;
  /** Reads the disk or asks its servers, and starts nothing. `workspace` is without the staged edits. */
  discover(state: State, workspace: Workspace): Promise<Discovery>;
  /** The tools behind its items. */
  tools?(state: State): readonly Tool[];
  /** The items of those tools under new settings. It cannot wait for a reading: a protocol sends only its own form. */
  toolWishes?(state: State): Wish[];
}

/** The state may have moved on during the reading, so these take it as it is then. */
export interface Discovery {
  wishes(state: State): Wish[];
  /** Why a passage of the first look is not to be sent beside this source's items. */
  covers?(state: State, passage: Item): string | undefined;
}

/** Tools that are no part of the prefix, listed in the modes that allow them: an aid's, or the library caller's own. */
export function toolSource(tools: readonly Tool[]): Source {
  const wishes = ({ settings }: State): Wish[] =>
    tools
      .filter((tool) => isAvailable(tool, settings))
      .map((tool) => ({ ...toolDraft(tool, settings), key: `tool ${tool.name}` }));
  return { discover: () => Promise.resolve({ wishes }), tools: () => tools, toolWishes: wishes };
}

/** Of the room for a request. */
const SHARES = {
  wholeMemory: 0.15,
  memorySections: 0.1,
  nestedMemory: 0.08,
  skillList: 0.08,
  loadedSkill: 0.4,
  mcpTools: 0.25,
};

/** It depends on the settings alone, so that what fits does not change from one request to the next. */
export function budgetFor(kind: keyof typeof SHARES, settings: Settings): number {
  const room = settings.model.window - answerRoom(settings.model);
  return Math.floor(Math.min(room * SHARES[kind], levelOf(settings).additions[kind]));
}

export interface Wish extends Pick<Draft, 'kind' | 'source' | 'label' | 'content' | 'metadata'> {
  /** What it stands for, from one refresh to the next. */
  readonly key: string;
  /** Why it is not to be sent. */
  readonly withheld?: string;
}

/** Something that a person should put right. It is listed, and costs nothing. */
export function problemWish(source: string, text: string): Wish {
  const metadata = { noteKind: 'problem' as const };
  return {
    key: `problem ${text}`,
    kind: 'note',
    source,
    label: `${source} problem`,
    content: text,
    withheld: text,
    metadata,
  };
}

export function problemsOf({ items }: State): string[] {
  return addedItems(items).flatMap(({ content, metadata }) =>
    metadata.noteKind === 'problem' && !metadata.addition?.gone ? [content] : [],
  );
}

export function additionsOf({ items }: State): Map<string, Item> {
  const additions = new Map<string, Item>();
  for (const item of addedItems(items))
    if (item.metadata.addition) additions.set(item.metadata.addition.key, item);
  return additions;
}

/** The user's word, or the model's, stands whatever the source wishes. */
export function isDecided({ decidedBy, pinned, metadata }: Item): boolean {
  return (pinned && !metadata.addition?.gone) || decidedBy === 'user' || decidedBy === 'model';
}

export function isWithheld(item: Item | undefined): boolean {
  return item !== undefined && item.state !== 'active' && isDecided(item);
}

/** The items to put, each in place of the one with its id. An addition that is not wished for is gone. */
export function reconcile(state: State, wishes: readonly Wish[], known = additionsOf(state)): Item[] {
  const unwished = new Map(known);
  const changed: Item[] = [];
  const fresh: Draft[] = [];
  for (const wish of new Map(wishes.map((each) => [each.key, each])).values()) {
    const item = known.get(wish.key);
    unwished.delete(wish.key);
    const draft = draftOf(wish);
    if (!item) {
      fresh.push(draft);
    } else if (isLeftAlone(state, item)) {
      changed.push(...updated(state, item, draft, false));
    } else if (movesToEnd(state, item, wish)) {
      changed.push({ ...item, state: 'excluded', metadata: { unavailable: true } });
      fresh.push(draft);
    } else {
      changed.push(...updated(state, item, draft, true));
    }
  }
  return [
    ...changed,
    ...[...unwished.values()].flatMap((item) => gone(state, item)),
    ...place(fresh, state.items.length, state.tasks.length),
  ];
}

function draftOf({ key, withheld, ...draft }: Wish): Draft {
  const version = hashOf(Buffer.from(draft.content)).slice(0, 16);
  return {
    ...draft,
    metadata: { ...draft.metadata, addition: { key, version } },
    ...(withheld !== undefined && { state: 'excluded', reason: withheld, decidedBy: 'runtime' }),
  };
}

/** What made way for other things gets its next chance when a task begins. */
function isLeftAlone(state: State, item: Item): boolean {
  return isDecided(item) || (item.cause === 'budget' && openTask(state)?.looked !== false);
}

/** Coming back in its old place, it would make the server read everything after it again. */
function movesToEnd({ lastRequest, tasks, amendments }: State, item: Item, { withheld }: Wish): boolean {
  if (isRevised(amendments, item)) return false;
  const isBehind = item.task < tasks.length || itemIndex(item.id) < (lastRequest?.items ?? 0);
  return item.kind !== 'tool' && item.state !== 'active' && withheld === undefined && isBehind;
}

/** A revision stands until it is undone, and is marked stale once its file has changed. A tool's belongs to its protocol. */
function updated({ amendments }: State, item: Item, draft: Draft, decides: boolean): Item[] {
  const { label, content, metadata = {}, state = 'active', reason, decidedBy } = draft;
  const isNew = metadata.addition?.version !== item.metadata.addition?.version;
  const stands = item.kind !== 'tool' && isRevised(amendments, item);
  const decided: Item = {
    ...item,
    label,
    ...(decides && { state, reason, decidedBy, cause: undefined }),
    metadata: {
      ...metadata,
      // Why it came in stays as it was said then.
      ...(item.state === 'active' && { found: item.metadata.found ?? metadata.found }),
      ...(stands && (isNew || item.metadata.stale) && { stale: true }),
    },
  };
  let next = decided;
  if (item.kind === 'tool' && (isNew || item.metadata.builtIn !== undefined))
    next = rebased(amendments, decided, content);
  else if (item.kind !== 'tool' && !stands && content !== item.content)
    next = { ...decided, content, size: roughSize(content) };
  return next.content === item.content && standingOf(next) === standingOf(item) ? [] : [next];
}

/** What is worth a line in the log. The hash of a file matters only to what is sent of it. */
function standingOf({ label, state, reason, metadata }: Item): string {
  const { stale, addition, unavailable, evidence, mcp, parameters } = metadata;
  return JSON.stringify([
    label,
    state,
    reason,
    stale,
    addition,
    unavailable,
    mcp,
    parameters,
    state === 'active' && evidence,
  ]);
}

/** What the model was being sent leaves with a reason. The rest just leaves the list. */
function gone({ amendments }: State, item: Item): Item[] {
  const { kind, state, pinned, metadata: before } = item;
  if (!before.addition || (before.unavailable && before.addition.gone)) return [];
  const metadata = { ...before, addition: { ...before.addition, gone: true } };
  const unlisted = [{ ...item, metadata: { ...metadata, unavailable: true } }];
  // The user may keep or put back a text, but a tool that is gone could not be called.
  if (before.addition.gone) return kind === 'tool' && state === 'active' ? unlisted : [];
  if (state === 'excluded') return unlisted;
  if ((pinned || isRevised(amendments, item)) && kind !== 'tool') return [];
  const reason =
    kind === 'tool' ? 'no longer available' : 'no longer in its file, or now sent in other parts';
  return [{ ...item, state: 'excluded', reason, decidedBy: 'runtime', metadata }];
}

/** What the items are chosen for: the words that are about to be searched for, or else the task's latest. */
export function subjectPromptOf(state: State): string {
  const task = lastTask(state);
  return (task?.looked === false && state.queue.join('\n')) || (task ? promptOf(state, task) : '');
}
