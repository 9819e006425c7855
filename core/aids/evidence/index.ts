/**
 * The evidence gate, on facts alone. It sends back a `path:line` that does not exist or was never shown, and an answer
 * about the repository that rests on nothing. Any other name that the workspace lacks is only marked.
 */
import * as z from 'zod';
import { fencedBlocks } from '../../base/fences';
import type { Draft, Item } from '../../context/item';
import { atMost, choiceOf, quoting, sendBack, type Step, type Turn } from '../../machine/agent';
import { end } from '../../machine/endings';
import { promptOf, RUN_CHECK, type State, type Task } from '../../machine/state';
import { searchAgain } from '../../search/look';
import { memoryAnswers } from '../../sources/memory';
import { shell } from '../../tools/shell';
import { NO_PARAMETERS, runtimeTool } from '../../tools/tool';
import { type Aid, hasEdited, memoOf, withoutAnswer } from '../aid';
import { draftsOf, firstLook, queryFor } from '../first-look';
import { owesChange } from '../intent';
import { offerAll } from '../tool-offer';
import { lookUp, lookupSchema, means } from './check';
import { referencesIn } from './references';

const NAME = 'evidence';
const CHECK = 'check references';
const ABOUT_REPOSITORY = 'about the repository';
const UNGROUNDED = 'ungrounded';
const MOST_TRIES = 2;

const memoSchema = lookupSchema.extend({ turn: z.number(), namesCode: z.boolean() });

const checkReferences = runtimeTool({
  name: 'check_references',
  effect: 'read',
  parameters: NO_PARAMETERS,
  plan: (_, { state, task, workspace, signal }) => ({
    async run() {
      const references = referencesIn(task.answer);
      const { citations, paths, names } = references;
      const lookup = await lookUp(references, sourcesIn(state), workspace, signal);
      // The project's notes are a ground for an answer that names only them.
      const notes = sourcesIn(state).flatMap(({ kind, metadata }) =>
        kind === 'memory' ? (metadata.evidence ?? []) : [],
      );
      const isCode = (path: string): boolean => !notes.some((note) => means(path, note.path, workspace.root));
      const namesCode =
        [...citations.map(({ path }) => path), ...paths].some(isCode) ||
        names.some((name) => !lookup.unknown.includes(name));
      return { memos: { [NAME]: { ...lookup, turn: task.turns, namesCode } } };
    },
  }),
  recover: () => ({}),
});

const secondLook = runtimeTool({
  name: 'look_again',
  effect: 'read',
  parameters: z.object({ names: z.array(z.string()) }),
  plan: ({ names }, scope) => ({
    async run() {
      const { state, task, workspace } = scope;
      return {
        drafts: draftsOf(state, await searchAgain(workspace, queryFor(scope, promptOf(state, task)), names)),
      };
    },
  }),
  recover: () => ({}),
});

export const evidence: Aid = {
  name: NAME,
  tools: [checkReferences, secondLook],
  afterAnswer(turn) {
    const { task } = turn;
    // A change is judged by its review and its checks, not by the words around it.
    if (hasEdited(task) || owesChange(turn) || task.cutOff || task.looped) return undefined;
    const { citations, ambiguous, paths, names } = referencesIn(task.answer);
    if (citations.length + ambiguous.length + paths.length + names.length === 0) return undefined;
    if (!lookupOf(task)) return { kind: 'call', reason: CHECK, name: checkReferences.name };
    const flaw = flawIn(turn);
    if (flaw?.kind === 'baseless' && choiceOf(turn, ABOUT_REPOSITORY) === undefined) {
      const text = "Is your answer about this repository's own files or code? Answer yes or no.";
      return { kind: 'question', reason: ABOUT_REPOSITORY, text };
    }
    return flaw && (search(turn, flaw) ?? atMost(MOST_TRIES, task, correction(turn, flaw)));
  },
  verdict(turn) {
    const flaw = flawIn(turn);
    const cure = 'Do not rely on it. Ask again, naming a file or a symbol, or attach the code.';
    return flaw && end('escalated', UNGROUNDED, `The answer is ungrounded: ${describe(flaw)}.`, cure);
  },
  report({ task }) {
    const { unknown = [] } = lookupOf(task) ?? {};
    const remark = `Named in the answer, but not found in the workspace: ${unknown.join(', ')}.`;
    return { unknown, remarks: unknown.length > 0 ? [remark] : [] };
  },
};

interface Flaw {
  readonly kind: 'nonexistent' | 'unseen' | 'baseless';
  readonly citations: readonly string[];
}

function lookupOf(task: Task): z.infer<typeof memoSchema> | undefined {
  const memo = memoOf(task, NAME, memoSchema);
  return memo?.turn === task.turns ? memo : undefined;
}

function flawIn(turn: Turn): Flaw | undefined {
  const lookup = lookupOf(turn.task);
  if (!lookup) return undefined;
  if (lookup.nonexistent.length > 0) return { kind: 'nonexistent', citations: lookup.nonexistent };
  if (lookup.unseen.length > 0) return { kind: 'unseen', citations: lookup.unseen };
  const isBaseless = lookup.namesCode && !hasRead(turn) && choiceOf(turn, ABOUT_REPOSITORY) !== 'no';
  return isBaseless ? { kind: 'baseless', citations: [] } : undefined;
}

function describe({ kind, citations }: Flaw): string {
  if (kind === 'baseless') return 'the model read nothing of the workspace';
  return `it cites ${citations.join(', ')}, which ${kind === 'unseen' ? 'the model was never shown' : 'the workspace does not have'}`;
}

/** Fetching the lines saves the model a turn. */
function search({ task, agent }: Turn, { kind, citations }: Flaw): Step | undefined {
  if (kind === 'nonexistent' || !agent.aids.includes(firstLook) || task.turns >= task.turnLimit)
    return undefined;
  return atMost(1, task, {
    kind: 'call',
    reason: 'second look',
    name: secondLook.name,
    arguments: { names: citations },
  });
}

function correction(turn: Turn, { kind, citations }: Flaw): Step {
  const { state } = turn;
  const order = (lead: string): Draft => quoting(turn, 'order', UNGROUNDED, lead);
  const cited = citations.join(', ');
  if (kind === 'nonexistent') {
    const step = sendBack(
      UNGROUNDED,
      order(`There is no ${cited}. Cite only lines that you were shown. Answer again: `),
    );
    return { ...step, changes: withoutAnswer(state, UNGROUNDED) };
  }
  if (hasNewPassages(state)) return sendBack(UNGROUNDED, order('With these excerpts too, answer again: '));
  const lead =
    kind === 'unseen'
      ? `You cite ${cited} without having read it. Read it, then answer: `
      : 'Search the repository, then answer: ';
  return sendBack(UNGROUNDED, order(lead), offerAll(turn));
}

function hasNewPassages({ items, seen }: State): boolean {
  return items.slice(seen).some(({ kind, state }) => kind === 'passage' && state === 'active');
}

/** The items that told the model something of the workspace before it answered. An error only repeats a name. */
function sourcesIn({ items, seen }: State): Item[] {
  return items.slice(0, seen).filter(({ kind, state, source, metadata }) => {
    if (state === 'excluded' && !metadata.wasRead) return false;
    if (kind === 'tool_result') return !metadata.failed || source === RUN_CHECK || source === shell.name;
    return kind === 'user' || kind === 'passage' || kind === 'attachment' || metadata.evidence !== undefined;
  });
}

/** In this task, or before it if that is still sent and still holds. A search that found nothing counts; of a prompt, only a code block. */
function hasRead({ state, task }: Turn): boolean {
  const isCurrent = (item: Item): boolean =>
    item.task === task.number || (item.state === 'active' && !item.metadata.stale);
  const holdsCode = ({ kind, content }: Item): boolean =>
    kind === 'user' ? fencedBlocks(content).some(({ code }) => code.trim() !== '') : kind !== 'memory';
  return memoryAnswers(state) || sourcesIn(state).some((item) => isCurrent(item) && holdsCode(item));
}
