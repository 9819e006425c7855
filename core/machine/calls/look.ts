import type { Draft, Excerpt } from '../../context/item';
import { ReinsError } from '../../errors';
import { look } from '../../retrieval/look';
import type { Passage } from '../../retrieval/passage';
import { diffDraft } from '../conclude';
import { secretsOf } from '../environment';
import { freeRoom } from '../next-request';
import type { State } from '../state';
import type { CallScope, Outcome, Planner } from './plan';

/** Short and exact beats long for a weak model; a strong one can use more. */
const PASSAGE_BUDGET = { guided: 700, standard: 2500 };
const PASSAGE_SHARE = 0.4;
const DIFF_SHARE = 0.6;

/** The runtime's search before a request. The model is sent only what it finds. */
export const planLook: Planner = (scope) => ({
  run: async () => (await diffUnderReview(scope)) ?? { drafts: await passagesFor(scope) },
});

async function passagesFor({ state, workspace, signal }: CallScope): Promise<Draft[]> {
  const { help } = state.settings.model;
  if (help === 'off') return [];
  const passages = await look(workspace, {
    prompt: state.queue.join('\n'),
    earlier: state.items.flatMap(({ kind, content }) => (kind === 'user' ? [content] : [])).reverse(),
    budget: Math.min(PASSAGE_BUDGET[help], Math.floor(freeRoom(state) * PASSAGE_SHARE)),
    signal,
  });
  return passages.filter((passage) => !isListed(state, passage)).map(passageDraft);
}

function isListed({ items }: State, { content, fits }: Passage): boolean {
  return items.some((item) => item.content === content && (item.state === 'active' || !fits));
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
async function diffUnderReview({ state, task, environment }: CallScope): Promise<Outcome | undefined> {
  if (state.settings.mode !== 'review' || task.turns > 0) return undefined;
  const attached = state.items
    .slice(state.seen)
    .some((item) => item.kind === 'attachment' && item.state === 'active');
  if (attached && !task.scope) return undefined;

  const { diffParts } = await import('../../retrieval/diff-parts');
  const budget = Math.floor(freeRoom(state) * DIFF_SHARE);
  const parts = await diffParts(
    environment.host.root,
    secretsOf(environment, state),
    task.scope ?? { kind: 'working' },
    budget,
  );
  const [first, ...rest] = parts;
  const isReviewed = (part: Excerpt): boolean => state.items.some(({ content }) => content === part.content);
  const isFollowUp = !task.scope && state.tasks.at(-2)?.mode === 'review';
  if (isFollowUp && parts.every(isReviewed)) return undefined;
  if (!first) {
    const cure = 'Change something, attach a file, or review the staged changes or a branch.';
    throw new ReinsError('nothing_to_review', 'There is nothing to review: the diff is empty.', cure);
  }
  return { drafts: [diffDraft(first)], parts: rest };
}
