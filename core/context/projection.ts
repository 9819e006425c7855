import * as z from 'zod';
import { type Arguments, argumentsSchema, includedItems, type Item, sieve } from './item';

/** What one item puts into a request. Filler that keeps a request well formed has no item. */
export interface Part {
  readonly item?: Item;
  readonly text: string;
}

export interface Exchange {
  readonly id: string;
  readonly name: string;
  readonly arguments: Arguments;
  readonly call: Part;
  readonly result: Part;
}

export interface UserTurn {
  readonly role: 'user';
  readonly parts: Part[];
}

export interface ModelTurn {
  readonly role: 'model';
  readonly reasoning: Part[];
  readonly parts: Part[];
  readonly exchanges: Exchange[];
}

export type ConversationTurn = UserTurn | ModelTurn;

/** The context as it will be sent, before a protocol gives it a wire form. */
export interface Conversation {
  readonly system: Part[];
  readonly tools: Part[];
  /** They begin with the user's, and no two of the user's are neighbours. */
  readonly turns: ConversationTurn[];
}

export interface ProjectionOptions {
  /** List the tools after the note that offers them, and not at all before it. */
  readonly deferTools: boolean;
  /** A reply is wanted, so the last word cannot be the model's. */
  readonly awaitsReply: boolean;
}

/** The content of a `tool_call` item, as JSON. */
export const callContentSchema = z.object({ name: z.string(), arguments: argumentsSchema });
type CallContent = Readonly<z.infer<typeof callContentSchema>>;

const LONG_ARGUMENT = 120;

export function project(items: readonly Item[], options: ProjectionOptions): Conversation {
  const sent = inOrderSaid(items).filter(({ metadata }) => !metadata.unavailable);
  const tools = sent.filter((item) => item.kind === 'tool').map(partOf);
  const isSummary = ({ metadata }: Item): number => Number(metadata.noteKind === 'compaction');
  const turns = turnsOf(
    sent.toSorted((a, b) => isSummary(b) - isSummary(a)),
    options.deferTools ? tools : [],
  );

  if (turns[0]?.role === 'model')
    turns.unshift({ role: 'user', parts: [{ text: '(Earlier messages removed.)' }] });
  const last = turns.at(-1);
  if (options.awaitsReply && (!last || (last.role === 'model' && last.exchanges.length === 0))) {
    turns.push({ role: 'user', parts: [{ text: 'Continue.' }] });
  }
  return {
    system: sent.filter((item) => item.kind === 'system').map(partOf),
    tools: options.deferTools ? [] : tools,
    turns,
  };
}

const overtakers = sieve(({ metadata }) => Boolean(metadata.ahead));

/** Those that are not excluded. */
function inOrderSaid(items: readonly Item[]): Item[] {
  if (overtakers(items).length === 0) return includedItems(items);
  const ordered: Item[] = [];
  for (const item of items) {
    const { ahead } = item.metadata;
    if (ahead) ordered.splice(-ahead, 0, item);
    else ordered.push(item);
  }
  return ordered.filter(({ state }) => state !== 'excluded');
}

function turnsOf(sent: readonly Item[], deferredTools: readonly Part[]): ConversationTurn[] {
  const results = new Map(sent.filter(isResultOfModel).map((item) => [item.metadata.callId, item]));
  const unlisted = new Set(deferredTools);
  const turns: ConversationTurn[] = [];
  let answered = false;

  for (const item of sent) {
    if (item.kind === 'system' || item.kind === 'tool') continue;
    const last = turns.at(-1);
    if (isResultOfModel(item)) {
      answered = true;
    } else if (item.kind === 'reasoning' || item.kind === 'assistant' || item.kind === 'tool_call') {
      const continues = last?.role === 'model' && !(answered && last.exchanges.length > 0);
      const turn: ModelTurn = continues ? last : { role: 'model', reasoning: [], parts: [], exchanges: [] };
      if (!continues) turns.push(turn);
      if (item.kind === 'tool_call') turn.exchanges.push(exchangeOf(item, results.get(item.metadata.callId)));
      else (item.kind === 'reasoning' ? turn.reasoning : turn.parts).push(partOf(item));
      answered = false;
    } else {
      const parts = [partOf(item), ...takeOffered(item, unlisted)];
      if (last?.role === 'user') last.parts.push(...parts);
      else turns.push({ role: 'user', parts });
    }
  }
  return turns;
}

/** Each tool is listed once, after the first note that offers it. */
function takeOffered({ metadata }: Item, unlisted: Set<Part>): Part[] {
  if (metadata.noteKind !== 'tool_offer') return [];
  const offered = [...unlisted].filter(({ item }) => metadata.tools?.includes(item?.label ?? '') ?? true);
  for (const tool of offered) unlisted.delete(tool);
  return offered;
}

/** The runtime's own calls are not the model's words, so their results come on the user's side. */
function isResultOfModel(item: Item): boolean {
  return item.kind === 'tool_result' && item.metadata.callId !== undefined;
}

function exchangeOf(item: Item, result: Item | undefined): Exchange {
  const call = callOf(item);
  const outcome = result
    ? partOf(result)
    : { text: `[Placeholder: the result of ${call.name} is still to come.]` };
  return {
    id: item.metadata.callId ?? item.id,
    ...call,
    call: { item, text: JSON.stringify(call) },
    // A call has no room for prose, so its note travels with its result.
    result: item.note ? { ...outcome, text: withNote(outcome.text, item.note) } : outcome,
  };
}

/** Every bill and every request asks for each call again. */
const calls = new WeakMap<Item, CallContent>();

export function callOf(item: Item): CallContent {
  const call = calls.get(item) ?? parseCall(item);
  calls.set(item, call);
  return call;
}

function parseCall(item: Item): CallContent {
  const call = callContentSchema.parse(JSON.parse(item.content));
  if (item.state !== 'elided') return call;
  const shortened = Object.entries(call.arguments).map(([key, value]): [string, unknown] => [
    key,
    JSON.stringify(value).length > LONG_ARGUMENT ? '[elided]' : value,
  ]);
  return { name: call.name, arguments: Object.fromEntries(shortened) };
}

function partOf(item: Item): Part {
  return { item, text: textOf(item) };
}

/** What an item that is not excluded is sent as. */
export function textOf(item: Item): string {
  if (item.kind === 'tool_call') return JSON.stringify(callOf(item));
  return withNote(item.state === 'elided' ? markerOf(item) : item.content, item.note);
}

export function withNote(text: string, note: string | undefined): string {
  return note ? `${text}\n[Note: ${note}]` : text;
}

function markerOf(item: Item): string {
  if (item.kind === 'tool_result') {
    return `[Elided: ${item.label}, already read. Call ${item.source} again to get it back.]`;
  }
  if (item.kind === 'passage' || item.kind === 'attachment') {
    const cure = item.metadata.evidence?.length ? 'Call read_file' : 'Ask the user';
    return `[Elided: ${item.label}, already read. ${cure} to get it back.]`;
  }
  if (item.kind === 'memory')
    return `[Elided: the project notes ${item.metadata.evidence?.[0]?.path ?? item.label}. Call read_file to get them back.]`;
  if (item.kind === 'skill') return `[Elided: the skill ${item.label}. Call load_skill to get it back.]`;
  // The label of a message is its first line, which would give the content away.
  return `[Elided: an earlier ${item.kind} message, already read. The user can restore it.]`;
}

/** Every part, in the order sent. */
export function partsOf({ system, tools, turns }: Conversation): Part[] {
  return [...system, ...tools, ...turns.flatMap(partsOfTurn)];
}

export function partsOfTurn(turn: ConversationTurn): Part[] {
  if (turn.role === 'user') return turn.parts;
  return [...turn.reasoning, ...turn.parts, ...turn.exchanges.flatMap(({ call, result }) => [call, result])];
}
