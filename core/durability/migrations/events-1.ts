/** Puts the events of log format 1 into today's vocabulary. Its words are spelled out, since they never change. */
import * as z from 'zod';
import { conforms } from '../../base/json';
import { argumentsSchema, type Evidence, evidenceSchema, headline, type NoteKind } from '../../context/item';
import { findingsIn } from './findings-1';

type Json = Record<string, unknown>;

const withheldSchema = z.looseObject({ reason: z.string().optional(), decidedBy: z.string().optional() });
const changesSchema = z.array(z.looseObject({ before: withheldSchema, after: withheldSchema }));
const itemSchema = withheldSchema.extend({
  id: z.string(),
  kind: z.string(),
  content: z.string(),
  metadata: z.looseObject({
    purpose: z.string().optional(),
    found: z.string().optional(),
    evidence: z.array(evidenceSchema.loose()).optional(),
  }),
});
const oldEventSchema = z.looseObject({
  type: z.string(),
  id: z.string().optional(),
  purpose: z.string().optional(),
  items: z.array(itemSchema).optional(),
  changes: changesSchema.or(z.array(z.unknown())).optional(),
  amendment: z.looseObject({ changes: changesSchema }).optional(),
  call: z.looseObject({ name: z.string(), arguments: argumentsSchema }).optional(),
  question: z.looseObject({ kind: z.string() }).optional(),
  settings: z
    .looseObject({ mode: z.string(), model: z.looseObject({ help: z.string(), protocol: z.string() }) })
    .optional(),
});
type OldEvent = z.infer<typeof oldEventSchema>;
type OldItem = z.infer<typeof itemSchema>;

/** Every other purpose sent the model back. */
const NOTE_KINDS: Record<string, NoteKind> = {
  reminder: 'reminder',
  repeat: 'repeat',
  stale: 'stale',
  problem: 'problem',
  remark: 'remark',
  'next part': 'follow_up',
  'invalid call': 'invalid_call',
  'tool offer': 'tool_offer',
  'run summary': 'summary',
  'edited proposal': 'user_edit',
  'rejected hunks': 'user_edit',
  'cut off': 'notice',
  undone: 'notice',
};

/** One upgrader serves one log, and sees its events in order. What is no event is left for validation to report. */
export function eventUpgrader(): (event: Json) => Json {
  const upgrader = new Upgrader();
  // Checked and not parsed, since a logged request must keep the order of its keys.
  return (event) => (conforms(oldEventSchema, event) ? upgrader.upgrade(event) : event);
}

class Upgrader {
  private settings: OldEvent['settings'];
  private prompt: OldItem | undefined;
  private readonly commands = new Set<string | undefined>();
  private readonly evidence: Evidence[] = [];
  private answers: string[] = [];

  upgrade({ purpose, missing: _missing, unread: _unread, parts, ...event }: OldEvent): Json {
    this.settings = event.settings ?? this.settings;
    const { type, items, changes, amendment, call } = event;
    if (type === 'task.started') this.answers = [];
    if (['shell', 'mcp'].includes(event.question?.kind ?? '')) this.commands.add(event.id);
    return {
      ...event,
      ...(type === 'reply.discarded' && { type: 'items.withheld' }),
      ...(purpose !== undefined && { reason: purpose }),
      ...(items && { items: items.map((item) => this.item(item)) }),
      ...(conforms(changesSchema, changes) && { changes: withCauses(changes) }),
      ...(amendment && { amendment: { ...amendment, changes: withCauses(amendment.changes) } }),
      ...(call && upgradedCall(call)),
      ...(type === 'call.started' && this.commands.has(event.id) && { isCommand: true }),
      ...(parts !== undefined && { memos: { review: { later: parts } } }),
      ...this.review(type, purpose, items ?? []),
    };
  }

  private item({ metadata: { purpose, ...metadata }, ...item }: OldItem): Json {
    const { kind, content } = item;
    if (kind === 'user') this.prompt = { ...item, metadata };
    this.evidence.push(...(metadata.evidence ?? []));
    const { help, protocol } = this.settings?.model ?? {};
    const absent = /^(.*) occurs nowhere$/.exec(metadata.found ?? '')?.[1];
    const isNote = kind === 'note' && purpose !== undefined;
    return {
      ...withCause(item),
      metadata: {
        ...metadata,
        ...(isNote && { noteKind: NOTE_KINDS[purpose] ?? 'order' }),
        ...(isNote &&
          this.prompt &&
          content.endsWith(headline(this.prompt.content, 300)) && { quotes: [this.prompt.id] }),
        ...(absent !== undefined && { absent }),
        ...(kind === 'system' && help === 'guided' && protocol !== 'native' && { defersTools: true }),
      },
    };
  }

  private review(type: string, purpose: string | undefined, items: readonly OldItem[]): Json {
    if (purpose === 'next part') {
      this.answers.push('');
      return { continues: true };
    }
    const isAnswer = type === 'reply.received' && !items.some(({ kind }) => kind === 'tool_call');
    if (!isAnswer || this.settings?.mode !== 'review') return {};
    const texts = items.flatMap(({ kind, content }) => (kind === 'assistant' ? [content] : []));
    this.answers.splice(-1, 1, texts.join('\n\n'));
    return { memos: { findings: findingsIn(this.answers.join('\n\n'), this.evidence) } };
  }
}

function withCauses(changes: z.infer<typeof changesSchema>): Json[] {
  return changes.map((change) => ({
    ...change,
    before: withCause(change.before),
    after: withCause(change.after),
  }));
}

function withCause(withheld: z.infer<typeof withheldSchema>): Json {
  const { reason = '', decidedBy } = withheld;
  if (decidedBy === 'runtime' && reason.startsWith('over budget')) return { ...withheld, cause: 'budget' };
  const isSetAside = decidedBy === 'runtime' ? reason.startsWith('set aside') : reason === 'asked again';
  return isSetAside ? { ...withheld, cause: 'set_aside' } : withheld;
}

/** One call, `look`, did the work of three, and the first check had no name. */
function upgradedCall(call: NonNullable<OldEvent['call']>): Json {
  const { name, arguments: args } = call;
  if (name === 'place_code') return { reason: 'place code' };
  if (name === 'look' && args.again)
    return { call: { ...call, name: 'look_again', arguments: { names: args.names } } };
  if (name === 'look' && 'failure' in args) return { call: { ...call, name: 'look_at_failure' } };
  const isFirstCheck = name === 'run_verification' && !('check' in args);
  return isFirstCheck ? { call: { ...call, arguments: { check: '(nearest tests)' }, optional: true } } : {};
}
