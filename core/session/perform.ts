/** Takes one call through the gate: plan it, ask if it needs asking, run it, mask and record the outcome. */
import { failureOf, ReinsError } from '../base/errors';
import { scaleOf } from '../context/counter';
import type { Excerpt } from '../context/item';
import { shortenToFit } from '../context/tokens';
import type { Question } from '../machine/approvals';
import { abandonCalls, failedOutcome, finish } from '../machine/calls';
import { planLook } from '../machine/calls/look';
import type { CallScope, Outcome, Plan, Planner } from '../machine/calls/plan';
import { ended } from '../machine/conclude';
import { effectOf, isApproved, mcpToolOf, refusalOf, UNTRUSTED } from '../machine/gate';
import { currentBill, freeRoom, roomOf } from '../machine/next-request';
import { type Call, lastTask, type State, type Task } from '../machine/state';
import { planAmend } from '../tools/amend';
import { type Environment, isTrusted, maskerOf, modelsWorkspace } from '../tools/environment';
import { FILE_PLANNERS } from '../tools/file-tool';
import type { Masker } from '../workspace/secrets/masker';
import type { Recorder } from './recorder';
import { recount, startServers, syncAdditions } from './refresh';

// Takes one call through the gate: plan it, ask if it needs asking, run it, record the outcome.

const PLANNERS: Record<string, Planner> = {
  ...FILE_PLANNERS,
  amend: planAmend,
  look: planLook,
  load_skill: async (scope) => (await import('../machine/calls/additions')).planSkill(scope),
  run_verification: async (scope) => (await import('../tools/run-check')).planCheck(scope),
  shell: async (scope) => (await import('../tools/run-check')).planShell(scope),
  apply_changes: async (scope) => (await import('../tools/apply-changes')).planApply(scope),
  roll_back: async (scope) => (await import('../tools/apply-changes')).planRollBack(scope),
};

export async function performCall(
  recorder: Recorder,
  environment: Environment,
  call: Call,
  signal: AbortSignal,
): Promise<void> {
  // A result's budget rests on what the last report says of this model's tokens.
  if (call.actor === 'model' && !recorder.state.lastRequest?.learned) await recount(recorder, environment);
  const opensTask = call.name === 'look' && !lastTask(recorder.state)?.looked;
  if (opensTask) {
    maskerOf(environment, recorder.state).refresh();
    // Memory comes first, so that the search leaves its lines alone.
    await startServers(environment, signal);
    await syncAdditions(recorder, environment);
  }
  const { state } = recorder;
  const task = lastTask(state);
  if (!task) return;
  const scope: CallScope = {
    call,
    state,
    task,
    environment,
    workspace: modelsWorkspace(environment, state),
    budget: resultBudget(state, task),
    signal,
    onOutput: (text) => recorder.tell({ kind: 'output', text }),
  };
  const plan = await planOf(scope).catch((error: unknown): Plan => ({
    run: () => failure(call, error),
  }));
  // A command that came in meanwhile may have voided the plan; the runner then makes a new one.
  if (signal.aborted || isOutdated(recorder.state, scope)) return;

  if (plan.revise) {
    recorder.record({
      type: 'change.advanced',
      actor: 'runtime',
      task: task.number,
      steps: [...plan.revise],
    });
  } else if (plan.question && !isApproved(recorder.state, call, plan.question)) {
    recorder.record({ type: 'call.asked', actor: 'runtime', id: call.id, question: plan.question });
  } else {
    recorder.record({ type: 'call.started', actor: 'runtime', id: call.id });
    // After a power cut the log must still say that this began, or it would be run again.
    if (plan.question || call.name === 'roll_back') recorder.sync();
    const outcome = bounded(await outcomeOf(plan, scope), scope.budget);
    recorder.record(...finish(recorder.state, call, outcome));
    // The passages' folders may have notes of their own, which belong ahead of the prompt.
    if (call.name === 'look' && outcome.drafts?.length) await syncAdditions(recorder, environment);
  }
}

async function planOf(scope: CallScope): Promise<Plan> {
  const { state, call, environment } = scope;
  const refusal = refusalOf(state, call, isTrusted(environment));
  if (refusal) throw refusal;
  if (mcpToolOf(state, call.name)) return (await import('../machine/calls/additions')).planMcp(scope);
  const planner = PLANNERS[call.name];
  if (!planner) throw new ReinsError('refused', `There is no tool ${call.name}.`, '');
  const plan = await planner(scope);
  return {
    ...plan,
    question: plan.question && (await maskedQuestion(plan.question, maskerOf(environment, state))),
  };
}

function isOutdated(now: State, { state, task, call }: CallScope): boolean {
  const sameGate = refusalOf(now, call)?.message === refusalOf(state, call)?.message;
  return !sameGate || lastTask(now)?.calls[0] !== call || lastTask(now)?.attempt !== task.attempt;
}

async function outcomeOf(plan: Plan, scope: CallScope): Promise<Outcome> {
  return maskedOutcome(await settled(plan, scope), maskerOf(scope.environment, scope.state));
}

async function settled(plan: Plan, { call, signal }: CallScope): Promise<Outcome> {
  try {
    return await plan.run();
  } catch (error) {
    if (!signal.aborted || effectOf(call) !== 'read') return failure(call, error);
    return call.actor === 'runtime'
      ? {}
      : failedOutcome(call, { cause: 'The user stopped this call.', cure: '' });
  }
}

/** The sentence or two of an error, beyond the lines that it may quote. */
const ERROR_ALLOWANCE = 60;

/** Tools bound what they return, but an error repeats the model's own arguments, however long. */
function bounded(outcome: Outcome, budget: number): Outcome {
  const { result, failed } = outcome;
  if (!result || !failed) return outcome;
  return {
    ...outcome,
    result: { ...result, content: shortenToFit(result.content, budget + ERROR_ALLOWANCE) },
  };
}

/** The model can learn from a failed call. If the runtime's own fails, or only trust is lacking, a person must look. */
function failure(call: Call, error: unknown): Outcome {
  const cause = failureOf(error);
  const outcome = failedOutcome(call, cause);
  const lacksTrust = cause.code === UNTRUSTED;
  // The check that the runtime runs unasked, ahead of a diagnosis, is a help that the task can do without.
  const isFirstCheck =
    call.actor === 'runtime' && call.name === 'run_verification' && !('check' in call.arguments);
  if (lacksTrust && isFirstCheck) return {};
  if (!lacksTrust && (call.actor !== 'runtime' || call.name === 'read_file')) return outcome;

  const wrote = effectOf(call) !== 'read' && cause.code !== 'apply_failed' && !lacksTrust;
  const resume = effectOf(call) === 'read' ? undefined : 'continue';
  return {
    ...(call.name === 'look' ? {} : outcome),
    after: (state) => [
      ...abandonCalls(state, lastTask(state)?.calls ?? [], 'Not run: the task stopped first.'),
      ended({ status: wrote ? 'escalated' : 'failed', failure: cause, resume }),
    ],
  };
}

const TURN_SHARE = 0.45;
const MOST_A_TURN = { guided: 1500, standard: 12_000, off: 12_000 };
const LEAST_A_CALL = 20;

/** The runtime may not elide what the model has not seen, so the results of a turn share one budget. */
function resultBudget(state: State, { calls }: Task): number {
  const finished = state.items.slice(state.seen).filter(({ kind }) => kind === 'tool_result');
  const spent = finished.reduce((sum, { size }) => sum + size.tokens, 0);
  const turn = Math.min(roomOf(state) * TURN_SHARE, MOST_A_TURN[state.settings.model.help]) - spent;
  // The calls and the wrapping of their results take room too, and a guess can be low.
  const { costs } = currentBill(state);
  const said = state.items.slice(state.seen).filter(({ kind }) => kind === 'tool_call');
  const taken = said.reduce((sum, { id }) => sum + Math.min(costs.get(id) ?? 0, 100), 0);
  const free = 0.8 * (freeRoom(state) - taken) - 10 * calls.length;
  return Math.max(LEAST_A_CALL, Math.floor(Math.min(turn, free) / scaleOf(state.calibration) / calls.length));
}

// The last stop before the log. Files and output are masked where they come in; this covers whatever else quotes them.

export async function maskedOutcome(outcome: Outcome, masker: Masker): Promise<Outcome> {
  const { result, drafts } = outcome;
  return {
    ...outcome,
    result: result && (await maskedExcerpt(result, masker)),
    drafts: drafts && (await Promise.all(drafts.map((draft) => maskedExcerpt(draft, masker)))),
  };
}

export async function maskedExcerpt<Each extends Excerpt>(excerpt: Each, masker: Masker): Promise<Each> {
  const [label, content] = await Promise.all([masker.text(excerpt.label), masker.text(excerpt.content)]);
  return { ...excerpt, label: label.text, content: content.text };
}

/** A question quotes a project's script, or the lines of a change that have errors. */
export async function maskedQuestion(question: Question, masker: Masker): Promise<Question> {
  const masked = async (text: string): Promise<string> => (await masker.text(text)).text;
  if (question.kind === 'check') {
    const { command, expansion } = question;
    return { ...question, command: await masked(command), expansion: expansion && (await masked(expansion)) };
  }
  if (question.kind !== 'review' || !question.problems) return question;
  const problems = question.problems.map(async (problem) => ({
    ...problem,
    message: await masked(problem.message),
    text: await masked(problem.text),
  }));
  return { ...question, problems: await Promise.all(problems) };
}
