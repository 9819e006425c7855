/** Takes one call through the gate: plan it, ask if it needs asking, run it, mask and record the outcome. */
import { failureOf } from '../base/errors';
import { scaleOf } from '../context/counter';
import type { Excerpt } from '../context/item';
import { shortenToFit } from '../context/tokens';
import { toolNamed, type Turn } from '../machine/agent';
import type { Question } from '../machine/approvals';
import { abandonCalls, ended, failedOutcome, finish, type Outcome, runtimeCall } from '../machine/calls';
import { isApproved, refusalOf, UNTRUSTED } from '../machine/gate';
import { levelOf } from '../machine/modes';
import { currentBill, freeRoom, roomOf } from '../machine/next-request';
import { APPLY_CHANGES, type Call, lastTask, LOOK, ROLL_BACK, type State, type Task } from '../machine/state';
import { isTrusted, maskerOf, modelsWorkspace } from '../tools/environment';
import type { CallScope, Plan, Tool } from '../tools/tool';
import type { Masker } from '../workspace/secrets/masker';
import { agentOf, type Environment, sourcesOf } from './agent';
import type { Recorder } from './recorder';
import { recount, syncSources } from './refresh';

export async function performCall(
  recorder: Recorder,
  environment: Environment,
  call: Call,
  signal: AbortSignal,
): Promise<void> {
  // A result's budget rests on what the last report says of this model's tokens.
  if (call.actor === 'model' && !recorder.state.lastRequest?.learned) await recount(recorder, environment);
  const opensTask = call.name === LOOK && !lastTask(recorder.state)?.looked;
  if (opensTask) {
    maskerOf(environment, recorder.state).refresh();
    // Memory comes first, so that the search leaves its lines alone.
    await Promise.all(sourcesOf(environment).flatMap((source) => source.start?.(signal) ?? []));
    await syncSources(recorder, environment);
  }
  const { state } = recorder;
  const task = lastTask(state);
  if (!task) return;
  const agent = agentOf(environment, state);
  const tool = toolNamed(agent, call.name);
  const scope = scopeOf(recorder, environment, { state, task, agent }, call, signal);
  const plan = await planOf(tool, scope).catch((error: unknown): Plan => ({
    run: () => failure(scope, error),
  }));
  // A command that came in meanwhile may have voided the plan; the runner then makes a new one.
  if (signal.aborted || isOutdated(recorder.state, scope, tool)) return;

  if (plan.writesFirst) {
    recorder.record(runtimeCall(recorder.state, APPLY_CHANGES));
  } else if (plan.revise) {
    recorder.record({
      type: 'change.advanced',
      actor: 'runtime',
      task: task.number,
      steps: [...plan.revise],
    });
  } else if (plan.question && !plan.allowedBy && !isApproved(recorder.state, call, plan.question)) {
    recorder.record({ type: 'call.asked', actor: 'runtime', id: call.id, question: plan.question });
  } else {
    const isCommand = plan.question !== undefined && tool?.effect === 'shell';
    const rule = plan.allowedBy?.label;
    recorder.record({
      type: 'call.started',
      actor: 'runtime',
      id: call.id,
      ...(isCommand && { isCommand }),
      rule,
    });
    // After a power cut the log must still say that this began, or it would be run again.
    if (plan.question || call.name === ROLL_BACK) recorder.sync();
    const outcome = bounded(await outcomeOf(plan, scope), scope.budget);
    recorder.record(...finish(recorder.state, call, outcome));
    // The passages' folders may have notes of their own, which belong ahead of the prompt.
    if (outcome.drafts?.some(({ metadata }) => metadata?.evidence?.length))
      await syncSources(recorder, environment);
  }
}

export function scopeOf(
  recorder: Recorder,
  environment: Environment,
  turn: Turn,
  call: Call,
  signal: AbortSignal,
): CallScope {
  return {
    ...turn,
    call,
    environment,
    workspace: modelsWorkspace(environment, turn.state),
    budget: resultBudget(turn.state, turn.task),
    signal,
    onOutput: (text) => recorder.tell({ kind: 'output', text }),
  };
}

async function planOf(tool: Tool | undefined, scope: CallScope): Promise<Plan> {
  const { state, call, environment } = scope;
  const refusal = refusalOf(state, call, tool, isTrusted(environment));
  if (refusal || !tool) throw refusal ?? new Error(`There is no tool ${call.name}.`);
  const plan = await tool.plan(tool.parameters.parse(call.arguments), scope);
  return {
    ...plan,
    question: plan.question && (await maskedQuestion(plan.question, maskerOf(environment, state))),
  };
}

function isOutdated(now: State, { state, task, call }: CallScope, tool: Tool | undefined): boolean {
  const sameGate = refusalOf(now, call, tool)?.message === refusalOf(state, call, tool)?.message;
  return !sameGate || lastTask(now)?.calls[0] !== call || lastTask(now)?.attempt !== task.attempt;
}

async function outcomeOf(plan: Plan, scope: CallScope): Promise<Outcome> {
  return maskedOutcome(await settled(plan, scope), maskerOf(scope.environment, scope.state));
}

async function settled(plan: Plan, scope: CallScope): Promise<Outcome> {
  const { call, agent, signal } = scope;
  try {
    return await plan.run();
  } catch (error) {
    if (!signal.aborted || toolNamed(agent, call.name)?.effect !== 'read') return failure(scope, error);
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
function failure({ call, agent }: CallScope, error: unknown): Outcome {
  const cause = failureOf(error);
  const outcome = failedOutcome(call, cause);
  const tool = toolNamed(agent, call.name);
  const [lacksTrust, onlyReads, isListed] = [
    cause.code === UNTRUSTED,
    tool?.effect === 'read',
    tool?.listedBy !== 'none',
  ];
  if (lacksTrust && call.optional) return {};
  if (!lacksTrust && (call.actor !== 'runtime' || (onlyReads && isListed))) return outcome;
  const wrote = !onlyReads && cause.code !== 'apply_failed' && !lacksTrust;
  const resume = onlyReads ? undefined : 'continue';
  return {
    ...((isListed || !onlyReads) && outcome),
    after: (state) => [
      ...abandonCalls(state, lastTask(state)?.calls ?? [], 'Not run: the task stopped first.'),
      ended({ status: wrote ? 'escalated' : 'failed', failure: cause, resume }),
    ],
  };
}

const TURN_SHARE = 0.45;
const LEAST_A_CALL = 20;

/** The runtime may not elide what the model has not seen, so the results of a turn share one budget. */
function resultBudget(state: State, { calls }: Task): number {
  const finished = state.items.slice(state.seen).filter(({ kind }) => kind === 'tool_result');
  const spent = finished.reduce((sum, { size }) => sum + size.tokens, 0);
  const turn = Math.min(roomOf(state) * TURN_SHARE, levelOf(state.settings).results) - spent;
  // The calls and the wrapping of their results take room too, and a guess can be low.
  const { costs } = currentBill(state);
  const said = state.items.slice(state.seen).filter(({ kind }) => kind === 'tool_call');
  const taken = said.reduce((sum, { id }) => sum + Math.min(costs.get(id) ?? 0, 100), 0);
  const free = 0.8 * (freeRoom(state) - taken) - 10 * calls.length;
  return Math.max(LEAST_A_CALL, Math.floor(Math.min(turn, free) / scaleOf(state.calibration) / calls.length));
}

// The last stop before the log. Files and output are masked where they come in; this covers whatever else quotes them.

async function maskedOutcome(outcome: Outcome, masker: Masker): Promise<Outcome> {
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
async function maskedQuestion(question: Question, masker: Masker): Promise<Question> {
  const masked = async (text: string): Promise<string> => (await masker.text(text)).text;
  if (question.kind === 'check') {
    const { command, expansion, rule } = question;
    return {
      ...question,
      command: await masked(command),
      expansion: expansion && (await masked(expansion)),
      rule: rule && { ...rule, label: await masked(rule.label) },
    };
  }
  if (question.kind !== 'review' || !question.problems) return question;
  const problems = question.problems.map(async (problem) => ({
    ...problem,
    message: await masked(problem.message),
    text: await masked(problem.text),
  }));
  return { ...question, problems: await Promise.all(problems) };
}
