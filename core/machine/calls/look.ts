import * as z from 'zod';
import type { Draft, Excerpt } from '../../context/item';
import { uses } from '../../policy/aids';
import { lookAtFailure } from '../../search/failure';
import { look, lookAgain } from '../../search/look';
import type { LookQuery, Passage } from '../../search/passages';
import { assertTrusted, maskerOf, secretsOf } from '../../tools/environment';
import { diffDraft, ended } from '../conclude';
import { freeRoom } from '../next-request';
import type { State } from '../state';
import type { CallScope, Outcome, Planner } from './plan';

/** Short and exact beats long for a weak model, but a function to change or to blame must be whole. */
const GUIDED_BUDGET = { lines: 700, functions: 1100 };
/** A stronger model gets this share of its window, within these bounds. */
const STANDARD_BUDGET = { share: 0.1, least: 2500, most: 8000 };
const PASSAGE_SHARE = 0.4;
const DIFF_SHARE = 0.6;

const lookArgumentsSchema = z.object({
  /** The first look was not enough. */
  again: z.boolean().optional(),
  /** What the model cited without having read it. */
  names: z.array(z.string()).default([]),
  /** The output of a check that failed. */
  failure: z.string().optional(),
});

/** The runtime's search before a request. The model is sent only what it finds. */
export const planLook: Planner = (scope) => ({
  run: async () => {
    const request = lookArgumentsSchema.parse(scope.call.arguments);
    const isFirst = !request.again && request.failure === undefined;
    const diff = isFirst ? await diffUnderReview(scope) : undefined;
    if (diff && !diff.isFollowUp) return diff;
    const passages = await passagesFor(scope, request);
    const fresh = passages.filter((passage) => !isListed(scope.state, passage));
    return { drafts: [...(diff?.drafts ?? []), ...fresh.map(passageDraft)] };
  },
});

async function passagesFor(
  { state, task, workspace, environment, signal }: CallScope,
  { again, names, failure }: z.infer<typeof lookArgumentsSchema>,
): Promise<Passage[]> {
  const { settings, items, queue } = state;
  if (settings.model.help === 'off' || !uses(settings, again ? 'second-look' : 'look')) return [];
  const prompt = again || failure !== undefined ? task.prompt : queue.join('\n');
  const said = items.flatMap(({ kind, content }) => (kind === 'user' ? [content] : [])).reverse();
  const query: LookQuery = {
    prompt,
    earlier: said[0] === prompt ? said.slice(1) : said,
    answer: state.tasks.at(-2)?.answer,
    budget: budgetOf(state),
    aim: ({ ask: 'answer', plan: 'plan', review: 'review', debug: 'diagnosis', build: 'change' } as const)[
      settings.mode
    ],
    broad: settings.model.help === 'standard',
    held: items.flatMap((item) => (item.state === 'active' ? (item.metadata.evidence ?? []) : [])),
    editor: environment.host.editor,
    signal,
  };
  if (again) return lookAgain(workspace, query, names);
  const suspects = failure === undefined ? [] : await lookAtFailure(workspace, query, failure);
  return suspects.length > 0 ? suspects : look(workspace, query);
}

function budgetOf(state: State): number {
  const { model, mode } = state.settings;
  const { share, least, most } = STANDARD_BUDGET;
  const guided = GUIDED_BUDGET[mode === 'build' || mode === 'debug' ? 'functions' : 'lines'];
  const wanted = model.help === 'guided' ? guided : Math.min(most, Math.max(least, model.window * share));
  return Math.floor(Math.min(wanted, freeRoom(state) * PASSAGE_SHARE));
}

function isListed({ items }: State, { content, fits }: Passage): boolean {
  return items.some((item) => (item.state === 'active' || !fits) && item.content === content);
}

function passageDraft({ label, content, evidence = [], reason, fits }: Passage): Draft {
  const draft: Draft = {
    kind: 'passage',
    source: 'search',
    label,
    content,
    metadata: { evidence: [...evidence], found: reason },
  };
  return fits
    ? draft
    : { ...draft, state: 'excluded', reason: `missed the budget (${reason})`, decidedBy: 'runtime' };
}

/** REVIEW begins with the diff, unless it is already there or the user attached something else to review. */
async function diffUnderReview({
  state,
  task,
  environment,
}: CallScope): Promise<(Outcome & { isFollowUp?: true }) | undefined> {
  if (state.settings.mode !== 'review' || task.turns > 0) return undefined;
  const attached = state.items
    .slice(state.seen)
    .some((item) => item.kind === 'attachment' && item.state === 'active');
  if (attached && !task.scope) return undefined;

  assertTrusted(environment, 'Running git');
  const { diffParts } = await import('../../search/diff-parts');
  const { parts, remarks } = await diffParts(environment.host.root, task.scope ?? { kind: 'working' }, {
    secrets: secretsOf(environment, state),
    mask: async (_, text) => (await maskerOf(environment, state).text(text)).text,
    budget: Math.floor(freeRoom(state) * DIFF_SHARE),
  });
  const [first, ...rest] = parts;
  const isReviewed = (part: Excerpt): boolean => state.items.some(({ content }) => content === part.content);
  const isFollowUp = !task.scope && state.tasks.at(-2)?.mode === 'review';
  const drafts = remarks.length > 0 ? [leftOutDraft(remarks)] : [];
  if (isFollowUp && parts.every(isReviewed)) return { drafts, isFollowUp };
  if (first) {
    const draft = diffDraft(first);
    return { drafts: [{ ...draft, metadata: { ...draft.metadata, remarks } }], parts: rest };
  }

  const failure = {
    code: 'nothing_to_review',
    cause: `There is nothing to review: the diff ${remarks.length > 0 ? 'holds nothing that can be shown' : 'is empty'}.`,
    cure: 'Change something, attach a file, or review the staged changes or a branch.',
  };
  return { drafts, after: () => [ended({ status: 'failed', failure })] };
}

/** Carries the remarks where no diff is sent. The model is not told the names of secret files. */
function leftOutDraft(remarks: string[]): Draft {
  return {
    kind: 'note',
    source: 'git',
    label: 'left out of the diff',
    content: remarks.join('\n'),
    state: 'excluded',
    reason: 'names what the review does not cover',
    decidedBy: 'runtime',
    metadata: { remarks },
  };
}
