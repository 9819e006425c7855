/** A session's settings and state: the fold of its log. */
import * as z from 'zod';
import { failureSchema } from '../base/errors';
import { attemptSchema } from '../changes/attempt';
import { amendmentSchema } from '../context/amend';
import { calibrationSchema, tallySchema } from '../context/counter';
import {
  actorSchema,
  argumentsSchema,
  type Draft,
  evidenceSchema,
  type Item,
  itemSchema,
  place,
} from '../context/item';
import { modelSetupSchema } from '../gateway/setup';
import { speedSchema, usageSchema, wireMessageSchema } from '../gateway/stream';
import { aidSchema } from '../policy/aids';
import type { Phase } from '../session/view/types';
import { grantSchema, questionSchema } from './approvals';
import { diffScopeSchema } from './diff-scope';
import { modeSchema } from './modes';

/** A session's settings. They are logged, and come back with it. */
export const settingsSchema = z.object({
  mode: modeSchema,
  model: modelSetupSchema,
  /** Requests that a task may make before a person must say "continue". */
  turnBudget: z.number().int().positive(),
  /** Offer the model `amend`. */
  introspect: z.boolean(),
  /** Offer the model `shell`, in BUILD. */
  shell: z.boolean(),
  /** Patterns to hide in this session, beside the host's. */
  secrets: z.array(z.string()).optional(),
  /** Checks of this session, a command for each name. They go before the host's, as their time limit does. */
  checks: z.record(z.string(), z.string()).optional(),
  checkTimeoutMs: z.number().positive().optional(),
  repairRounds: z.number().int().min(0),
  /** What happens to a change that is still red after its repairs. */
  onFailure: z.enum(['roll_back', 'escalate']),
  /** No folder is open, so there is nothing for the built-in tools to work on. */
  noRepository: z.boolean().optional(),
  /** Aids that are switched off. */
  without: z.array(aidSchema).optional(),
});
export type Settings = z.infer<typeof settingsSchema>;

export const DEFAULT_SETTINGS: Omit<Settings, 'model'> = {
  mode: 'ask',
  turnBudget: 12,
  introspect: false,
  shell: false,
  repairRounds: 2,
  onFailure: 'roll_back',
};

export const callSchema = z.object({
  /** Nine letters and digits, as Mistral's templates demand. */
  id: z.string(),
  name: z.string(),
  arguments: argumentsSchema,
  actor: actorSchema,
  status: z.enum(['decided', 'released', 'asking', 'running']),
  question: questionSchema.optional(),
  /** The fingerprint of the question that a person agreed to. */
  approved: z.string().optional(),
});
export type Call = Readonly<z.infer<typeof callSchema>>;

export const endSchema = z.object({
  status: z.enum(['done', 'failed', 'escalated']),
  /** Absent when done. */
  failure: failureSchema.optional(),
  /** What would set the task going again, if anything. */
  resume: z.enum(['retry', 'continue']).optional(),
});
export type End = z.infer<typeof endSchema>;

export const excerptSchema = z.object({
  label: z.string(),
  content: z.string(),
  evidence: z.array(evidenceSchema).readonly().optional(),
});

const taskSchema = z.object({
  number: z.number().int(),
  /** The user's latest words in it. */
  prompt: z.string(),
  mode: modeSchema,
  scope: diffScopeSchema.optional(),
  /** The user proposed its change, so there is nothing to ask the model and nothing to roll back. */
  direct: z.boolean(),
  /** The index of its first item. */
  firstItem: z.number().int(),
  /** The runtime has searched for the messages in the queue. */
  looked: z.boolean(),
  /** Parts of a diff that are still to be reviewed. */
  parts: z.array(excerptSchema).readonly(),
  requesting: z.boolean(),
  /** Decided and not finished. The first one runs next. */
  calls: z.array(callSchema).readonly(),
  /** The model has stopped calling, and has been told nothing since. */
  answered: z.boolean(),
  answer: z.string(),
  /** Answers to the earlier parts of a diff. */
  earlierAnswers: z.array(z.string()),
  cutOff: z.boolean(),
  /** The runtime has looked for edits in the code of the answer. */
  placed: z.boolean(),
  /** The reply was stopped because it had begun to loop. */
  looped: z.boolean().optional(),
  /** Paths, lines and symbols that the answer says are there, and the workspace lacks. */
  missing: z.array(z.string()),
  /** Files that the answer cites, and the model has not seen. */
  unread: z.array(z.string()).optional(),
  /** The purposes for which the model was sent back, and those of the steps that the runtime took for it. */
  sentBack: z.array(z.string()),
  /** How many items there were when a person last set it going. Repeats before that are forgiven. */
  resumedAt: z.number().int().optional(),
  ranShell: z.boolean(),
  turns: z.number().int(),
  turnLimit: z.number().int(),
  usage: usageSchema,
  attempt: attemptSchema,
  end: endSchema.optional(),
  /** Fixed at its end, so that later changes to the context do not rewrite what it rested on. */
  evidence: z.array(evidenceSchema).optional(),
});
export type Task = Readonly<z.infer<typeof taskSchema>>;

export const freshSchema = z.array(
  tallySchema.pick({ messages: true, calls: true, preambles: true }).extend({ id: z.string() }),
);

const lastRequestSchema = z.object({
  body: z.looseObject({ model: z.string(), messages: z.array(wireMessageSchema).readonly() }),
  /** How many items there were. */
  items: z.number().int(),
  estimated: z.number(),
  /** As in its bill. */
  fresh: freshSchema,
  rest: tallySchema,
  reported: z.number().optional(),
  before: z.object({ reported: z.number().optional(), learned: z.boolean() }).optional(),
  cached: z.number().optional(),
  learned: z.boolean(),
});

/** `position`: how many items there were when it was made. */
const placedAmendmentSchema = amendmentSchema.extend({ position: z.number().int() });

/** The fold of a session's log. */
export const stateSchema = z.object({
  id: z.string(),
  title: z.string(),
  workspace: z.string(),
  /** Of the last event. */
  seq: z.number().int(),
  settings: settingsSchema,
  items: z.array(itemSchema),
  /** How many of the items the model has replied to. */
  seen: z.number().int(),
  amendments: z.array(placedAmendmentSchema),
  undone: z.array(placedAmendmentSchema),
  /** Messages that wait for a place: behind the first look, or behind the reply under way. */
  queue: z.array(z.string()),
  /** For each file that the model was shown, its hash at the time. */
  hashes: z.record(z.string(), z.string()),
  /** Files that changed behind the model's back, until it is told. */
  changedFiles: z.array(z.string()),
  tasks: z.array(taskSchema),
  callCount: z.number().int(),
  grants: z.array(grantSchema),
  calibration: calibrationSchema,
  speed: speedSchema,
  lastRequest: lastRequestSchema.optional(),
});
export type State = Readonly<z.infer<typeof stateSchema>>;

export function lastTask(state: State): Task | undefined {
  return state.tasks.at(-1);
}

export function openTask(state: State): Task | undefined {
  const task = lastTask(state);
  return task?.end ? undefined : task;
}

export function phaseOf(state: State): Phase {
  const task = lastTask(state);
  if (task?.end) return task.end.status;
  if (task?.requesting) return 'requesting';
  const [call] = task?.calls ?? [];
  if (!call) return 'idle';
  if (call.status === 'decided') return 'ready';
  if (call.status === 'asking') return 'deciding';
  return call.name === 'run_verification' ? 'verifying' : 'executing';
}

export function newItems(state: State, drafts: readonly Draft[]): Item[] {
  return place(drafts, state.items.length, state.tasks.length);
}

export function callId(number: number): string {
  return `call${number.toString(36).padStart(5, '0')}`;
}
