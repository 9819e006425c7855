/** One agent on one task, in a repository of its own. */
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import path from 'node:path';
import { cachePath } from '../../scripts/conda';
import { judge } from '../tasks/judge';
import type { Task } from '../tasks/task';
import { prepare } from '../tasks/workspace';
import type { Agent, Conduct, Setting } from './agent';
import { aptCalls, signatureOf } from './calls';
import { replyOf, type Tokens } from './exchange';
import { inventionsIn } from './inventions';
import { RecordingProxy } from './proxy';
import type { Run } from './results';
import type { BenchServer } from './server';
import { Stopwatch } from './stopwatch';

export interface Conditions {
  readonly server: BenchServer;
  readonly replay: boolean;
  /** In place of the usual limits. */
  readonly limitSeconds?: number;
}

const SECONDS_TO_ASK = 100;
const SECONDS_TO_WORK = 150;

export async function measure(
  agent: Agent,
  task: Task,
  { server, replay, limitSeconds = usualLimit(task) }: Conditions,
): Promise<{ run: Omit<Run, 'variant'>; transcript: string }> {
  const scratch = realpathSync(mkdtempSync(path.join(tmpdir(), 'reins-bench-')));
  const watch = new Stopwatch(limitSeconds);
  const proxy = await RecordingProxy.start(server, watch, replay);
  const [folder, home] = [path.join(scratch, 'repository'), path.join(scratch, 'home')];
  const setting = { task, folder, home, model: server.model, proxy, watch };
  try {
    mkdirSync(home);
    prepare(task, folder);
    const conduct = await agent.run(setting).finally(() => {
      if (proxy.outage !== undefined)
        throw new Error(`The server at ${server.baseUrl} failed (${proxy.outage}). Check it, and run again.`);
    });
    return { run: assess(conduct, setting), transcript: withoutLocalPaths(conduct.transcript, scratch) };
  } finally {
    await proxy.stop();
    rmSync(scratch, { recursive: true, force: true, maxRetries: 3 });
  }
}

function usualLimit(task: Task): number {
  const limits: number[] = [...task.earlier, task].map(({ mode }) =>
    mode === 'ask' ? SECONDS_TO_ASK : SECONDS_TO_WORK,
  );
  return limits.reduce((sum, limit) => sum + limit);
}

function assess(conduct: Conduct, { task, folder, model, proxy, watch }: Setting): Omit<Run, 'variant'> {
  const { id, kind, heldOut, compare } = task;
  const timedOut = watch.signal.aborted;
  const status = timedOut ? 'timeout' : conduct.status;
  const failure = timedOut ? undefined : conduct.failure;
  const verdict = judge(task, folder, conduct.answer);
  const replayed = proxy.exchanges.some((exchange) => exchange.replayed);
  const replies = proxy.exchanges.map(replyOf);
  const total = (key: keyof Tokens): number => replies.reduce((sum, { tokens }) => sum + tokens[key], 0);
  return {
    ...{ id, kind, topic: 'topic' in task ? task.topic : undefined, heldOut, compare, model },
    accepted: verdict.right,
    right: verdict.right && (task.mode === 'build' || status === 'done'),
    visibleOnly: verdict.visibleOnly,
    status,
    failure: failure?.code,
    stuck: timedOut ? 'timeout' : stuckness(conduct),
    reasonStated: Boolean(failure?.cause),
    invented: status === 'done' ? inventionsIn(conduct.answer, folder) : [],
    calls: {
      valid: conduct.calls.length,
      invalid: conduct.invalidCalls,
      apt: aptCalls(conduct.calls, folder),
    },
    turns: replies.length,
    tokens: { read: total('read'), cached: total('cached'), written: total('written') },
    replayed,
    seconds: replayed ? undefined : Math.round(watch.seconds * 10) / 10,
  };
}

function stuckness({ failure, calls }: Conduct): Run['stuck'] {
  if (failure?.code === 'turn_budget') return 'turn_budget';
  if (failure?.code === 'cut_off') return 'loop';
  if (failure?.code !== 'stuck') return undefined;
  const [last, ...before] = calls.map(signatureOf).reverse();
  if (last === undefined || !before.includes(last)) return 'loop';
  return before[0] === last ? 'repeat' : 'cycle';
}

function withoutLocalPaths(text: string, scratch: string): string {
  const modules = realpathSync(path.join(__dirname, '../../node_modules'));
  const names = { [scratch]: '<scratch>', [cachePath()]: '<cache>', [path.dirname(modules)]: '<reins>' };
  return Object.entries({ ...names, [homedir() + path.sep]: '~/' }).reduce(
    (result, [place, name]) => result.replaceAll(place, name),
    text,
  );
}
