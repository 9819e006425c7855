/** The runtime's calls that write: applying what was staged, and rolling it back. */
import { ReinsError } from '../base/errors';
import { isTestFile } from '../base/file-kinds';
import { type Attempt, NO_GAPS, redCheck } from '../changes/attempt';
import { type ChangeSet, combine, type FileChange, type FileReview, pathsOf } from '../changes/change-set';
import { checksFor } from '../changes/checks/choose';
import { coverageOf } from '../changes/checks/coverage';
import { bytesOf } from '../changes/content';
import { diagnose, type Diagnosis } from '../changes/diagnostics';
import { describeProblem, type Problem } from '../changes/diagnostics/problem';
import type { SetOutcome } from '../changes/ledger';
import { linkCautions } from '../changes/ledger/links';
import { ConflictError } from '../changes/ledger/undo';
import { rebase } from '../changes/rebase';
import { removedSecrets } from '../changes/removed-secrets';
import { keepHunks, reviewOf } from '../changes/review';
import { type Draft, remarkNote, runtimeNote } from '../context/item';
import { sendBack, timesTaken } from '../machine/agent';
import type { Question } from '../machine/approvals';
import { abandonCalls, eventsOf, failedOutcome, type Outcome } from '../machine/calls';
import { fold } from '../machine/fold';
import { isDropped } from '../machine/gate';
import { APPLY_CHANGES, lastTask, ROLL_BACK, type State, type Task } from '../machine/state';
import type { Check } from '../workspace/ports';
import {
  assertTrusted,
  currentBytes,
  hashesOf,
  ledgerOf,
  maskerOf,
  type ToolEnvironment,
  wholeWorkspace,
} from './environment';
import { checksOf } from './run-check';
import { type CallScope, fingerprintOf, interrupted, NO_PARAMETERS, type Plan, runtimeTool } from './tool';

type ReviewQuestion = Extract<Question, { kind: 'review' }>;

export const applyChanges = runtimeTool({
  name: APPLY_CHANGES,
  effect: 'edit',
  parameters: NO_PARAMETERS,
  plan: (_, scope) => planApply(scope),
  async recover(scope) {
    const { call, state, task, environment } = scope;
    const set = (await recoveredSets(scope)).find(({ id }) => id === `${state.id}-${call.id}`);
    return set?.state === 'applied'
      ? applied(environment, state, task.attempt, set.changes, await checksOf(environment, state))
      : failedOutcome(call, interrupted('the change was not applied. It is still staged.').failure);
  },
});

export const rollBack = runtimeTool({
  name: ROLL_BACK,
  effect: 'edit',
  parameters: NO_PARAMETERS,
  plan: (_, scope) => planRollBack(scope),
  recover: async (scope) =>
    areGone(await recoveredSets(scope))
      ? rolledBack(scope.task.attempt)
      : failedOutcome(scope.call, interrupted('the rollback did not finish.').failure),
});

/** The journal says what became of a write. */
async function recoveredSets({ state, task, environment }: CallScope): Promise<SetOutcome[]> {
  assertTrusted(environment, 'Settling an interrupted change');
  await (await ledgerOf(environment)).recover();
  return setsOf(state, task, environment);
}

async function planApply(scope: CallScope): Promise<Plan> {
  const { staged } = scope.task.attempt;
  const { placed, lost } = await placeAgain(scope.environment, staged);
  if (lost.length > 0) return { run: () => conflicted(placed, lost) };
  // Somebody else has made the same edits.
  if (placed.length === 0) return { run: () => conflicted([], pathsOf(staged)) };

  const moved = placed.length !== staged.length || placed.some((change, index) => change !== staged[index]);
  if (moved) return { revise: [{ kind: 'restaged', changes: placed }], run: () => ({}) };

  const question = await reviewQuestion(scope);
  const repair = repairFirst(scope, question.problems ?? []);
  return repair ? { run: () => repair } : { question, run: () => apply(scope, question) };
}

/** The staged edits on their files as these are now, and the paths where that cannot be done. */
async function placeAgain(
  environment: ToolEnvironment,
  staged: ChangeSet,
): Promise<{ placed: ChangeSet; lost: string[] }> {
  const workspace = wholeWorkspace(environment);
  const placed: FileChange[] = [];
  const lost: string[] = [];
  for (const change of staged) {
    const now = await currentBytes(workspace, change.path);
    const again = now === change.before ? change : await rebase(change, bytesOf(now));
    if (again) placed.push(again);
    else lost.push(change.path);
  }
  // Half a move would lose the file or double it.
  const broken = staged.flatMap(({ path, movedFrom }) =>
    movedFrom !== undefined && (lost.includes(path) || lost.includes(movedFrom)) ? [path, movedFrom] : [],
  );
  return {
    placed: combine(
      [],
      placed.filter(({ path }) => !broken.includes(path)),
    ),
    lost,
  };
}

function conflicted(placed: ChangeSet, lost: readonly string[]): Outcome {
  const content = `Nothing was written: ${lost.join(', ')} changed where you edited. Read it again, then make the edit again.`;
  return {
    failed: true,
    result: { label: `${lost.join(', ')} changed meanwhile`, content },
    steps: [
      { kind: 'restaged', changes: placed },
      ...lost.map((path) => ({ kind: 'edit_failed' as const, path })),
    ],
  };
}

async function reviewQuestion(scope: CallScope): Promise<ReviewQuestion> {
  const { attempt } = scope.task;
  const paths = pathsOf(attempt.staged);
  const buffers = scope.environment.host.files.unsaved();
  const unsaved = paths.filter((path) => buffers.has(path));
  const fingerprint = fingerprintOf([attempt.staged, unsaved]);
  const { problems = [], unchecked = [] } = await diagnosisOf(scope, fingerprint);
  return {
    kind: 'review',
    fingerprint,
    unsaved,
    tests: paths.filter(isTestFile),
    cautions: [
      ...attempt.failedEdits.map(
        (path) => `An edit to ${path || 'a file'} failed, so this change may be incomplete.`,
      ),
      ...unsaved.map((path) => `${path} has unsaved edits, which are saved first.`),
      ...(await linkCautions(scope.environment.host.root, attempt.staged)),
      ...(await removedSecrets(attempt.staged, maskerOf(scope.environment, scope.state))),
      ...cautionsFor(problems),
    ],
    ...(problems.length > 0 && { problems }),
    ...(unchecked.length > 0 && { unchecked }),
  };
}

/** The call is planned again once it is approved, and must not wait for a server a second time. */
async function diagnosisOf(
  { call: { question }, task, environment, workspace, signal }: CallScope,
  fingerprint: string,
): Promise<Partial<Diagnosis>> {
  if (question?.kind === 'review' && question.fingerprint === fingerprint) return question;
  return diagnose(task.attempt.staged, { workspace, servers: environment.languageServers, signal });
}

async function apply(
  { task, state, call, environment }: CallScope,
  { unsaved, unchecked = [] }: ReviewQuestion,
): Promise<Outcome> {
  const { attempt } = task;
  const files = await reviewOf(attempt.staged);
  const ids = files.flatMap(({ hunks }) => hunks.map(({ id }) => id));
  const accepted = new Set(ids.filter((id) => attempt.verdicts[id] !== 'rejected'));
  const kept = accepted.size === ids.length ? attempt.staged : await keepHunks(attempt.staged, accepted);
  if (kept.length === 0) return rejection(attempt);

  const known = await checksOf(environment, state);
  await environment.host.files.save(unsaved.filter((path) => kept.some((change) => change.path === path)));
  const ledger = await ledgerOf(environment);
  await ledger.apply(kept, { id: `${state.id}-${call.id}`, session: state.id, task: task.number });
  const outcome = await applied(environment, state, attempt, kept, known);
  const drafts = [...rejectedHunks(files, accepted), ...unchecked.map(remarkNote)];
  return withObjections({ ...outcome, drafts }, attempt.objections);
}

/** What is recorded of a change set that is on disk. `known`: the project's checks before it was written. */
async function applied(
  environment: ToolEnvironment,
  state: State,
  attempt: Attempt,
  changes: ChangeSet,
  known: readonly Check[],
): Promise<Outcome> {
  const paths = pathsOf(changes).join(', ');
  const all = pathsOf(combine(attempt.applied, changes));
  // The write must be recorded whatever happens now.
  const { due: now, gaps } = await checksOf(environment, state)
    .then((checks) => coverageOf(environment.host, checks, all))
    .catch(() => ({ due: checksFor(known, all), gaps: NO_GAPS }));
  // Deleting the tests' script is no way to pass them.
  const removed = checksFor(known, all).filter(({ kind }) => !now.some((check) => check.kind === kind));
  const due = [...now, ...removed].map(({ name }) => name);
  return {
    result: { label: paths, content: `The user approved the change. Written: ${paths}.` },
    steps: [
      { kind: 'applied', changes, due },
      { kind: 'left_out', gaps },
    ],
  };
}

function rejectedHunks(files: readonly FileReview[], accepted: ReadonlySet<string>): Draft[] {
  const rejected = files.flatMap(({ path, hunks }) =>
    hunks
      .filter(({ id }) => !accepted.has(id))
      .map(({ oldStart, lines }) =>
        [`${path}:${oldStart}`, ...lines.filter((line) => /^[-+]/.test(line)).slice(0, 6)].join('\n'),
      ),
  );
  if (rejected.length === 0) return [];
  return [
    runtimeNote(
      'user_edit',
      'rejected hunks',
      `The user rejected these parts, which were not written:\n${rejected.join('\n')}`,
    ),
  ];
}

export function rejection({ staged, objections }: Attempt, reasons: readonly string[] = []): Outcome {
  const result = { label: 'rejected', content: 'The user rejected the change. None of it was written.' };
  return withObjections(
    { failed: true, result, steps: [{ kind: 'rejected' }], hashes: hashesOf(staged, 'before') },
    [...objections, ...reasons],
  );
}

/** A rejection with a reason asks for another try; one without does not. */
function withObjections(outcome: Outcome, objections: readonly string[]): Outcome {
  if (objections.length === 0) return outcome;
  const content = `The user's reason: ${objections.join(' ')}`;
  return {
    ...outcome,
    after: (state) =>
      eventsOf(state, sendBack('objection', { kind: 'note', source: 'user', label: 'objection', content })),
  };
}

function planRollBack({ environment, state, task }: CallScope): Plan {
  return {
    async run() {
      const ledger = await ledgerOf(environment);
      await ledger.revert(state.id, task.number).catch((error: unknown) => {
        throw error instanceof ConflictError ? notRolledBack(task.attempt, error) : error;
      });
      return rolledBack(task.attempt);
    },
  };
}

function notRolledBack(attempt: Attempt, { failure, conflicts }: ConflictError): ReinsError {
  const newer = conflicts.map(({ path }) => path).join(', ');
  return new ReinsError(
    failure.code,
    `"${redCheck(attempt)?.name ?? 'A check'}" fails with the change, which is still applied: rolling it back would overwrite newer work in ${newer}.`,
    'Fix it, or take it back by hand.',
  );
}

function rolledBack({ applied: changes }: Attempt): Outcome {
  const paths = pathsOf(changes).join(', ');
  return {
    result: { label: paths, content: `The change was rolled back. As they were before it: ${paths}.` },
    steps: [{ kind: 'taken_back', how: 'rolled_back' }],
  };
}

// Whether the errors that a staged change brings go back to the model, and in what words.

export const DIAGNOSTICS = 'diagnostics';
const MOST_TOLD = 5;
/** One to edit, one to answer. With fewer left, the task would end before anybody saw the change. */
const TURNS_A_REPAIR = 2;

/** `undefined` if the user should be asked now. */
function repairFirst({ call, state, task }: CallScope, problems: readonly Problem[]): Outcome | undefined {
  const isUsers = task.direct || call.question !== undefined;
  const hasRound = timesTaken(task, DIAGNOSTICS) < state.settings.repairRounds;
  const canEdit = task.turns + TURNS_A_REPAIR <= task.turnLimit && !isDropped(state, 'apply_patch');
  if (problems.length === 0 || isUsers || !hasRound || !canEdit) return undefined;

  const content = requestFor(problems);
  // It has been told just this, and changed none of it.
  if (state.items.slice(task.firstItem).some((item) => item.content === content)) return undefined;
  return {
    failed: true,
    result: { label: `${countOf(problems)}, sent back`, content },
    after(now) {
      // A check that waits behind this call would only send the change here again.
      const dropped = abandonCalls(now, lastTask(now)?.calls ?? [], 'Not run: the change has errors.');
      return [
        ...dropped,
        ...eventsOf(fold(now, dropped), { kind: 'send_back', reason: DIAGNOSTICS, drafts: [] }),
      ];
    },
  };
}

function requestFor(problems: readonly Problem[]): string {
  return [
    `Your edits are staged, not written: they bring ${countOf(problems)}.`,
    ...problems.slice(0, MOST_TOLD).map((problem) => `${describeProblem(problem)}\n    ${problem.text}`),
    'Fix that with another edit, to the files as your edits left them.',
  ].join('\n');
}

function cautionsFor(problems: readonly Problem[]): string[] {
  const paths = new Set(problems.map(({ path }) => path));
  return problems.length > 0 ? [`The change brings ${countOf(problems)}, in ${[...paths].join(', ')}.`] : [];
}

function countOf({ length }: readonly Problem[]): string {
  return length === 1 ? '1 new error' : `${length} new errors`;
}

export async function setsOf(
  { id }: State,
  { number }: Task,
  environment: ToolEnvironment,
): Promise<SetOutcome[]> {
  return (await (await ledgerOf(environment)).outcomes(id)).filter(({ task }) => task === number);
}

export function areGone(sets: readonly SetOutcome[]): boolean {
  return sets.length > 0 && sets.every(({ state }) => state === 'reverted' || state === 'dropped');
}
