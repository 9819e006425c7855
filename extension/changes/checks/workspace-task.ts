/** An entry of tasks.json, run by the editor: with its own shell, problem matchers and presentation. */
import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import * as z from 'zod';
import {
  BoundedOutput,
  type CheckRun,
  failureOf,
  killTree,
  plainTextStream,
  type RunOptions,
  verdict,
  watchTree,
} from '../../../core/internal';
import { explain } from '../../log';

type Ending = 'not_started' | 'timed_out' | 'cancelled' | number;

/** How long output may still arrive after the exit. A terminal that closes with its task never ends its stream. */
const DRAIN_MS = 1000;
/** On a busy machine the editor may say nothing at all of a task that fails to launch. */
const LAUNCH_MS = 30_000;

const entriesSchema = z.array(z.object({ label: z.unknown().optional(), dependsOn: z.unknown().optional() }));

/** `undefined` where the editor would not report on one run of it; its command line is then run instead. */
export async function findTask(
  folder: vscode.WorkspaceFolder,
  label: string,
): Promise<vscode.Task | undefined> {
  const entries = entriesSchema.safeParse(
    vscode.workspace.getConfiguration('tasks', folder).get('tasks'),
  ).data;
  const entry = entries?.find((each) => each.label === label);
  // The editor says nothing about a task whose dependency failed.
  if (!entry || entry.dependsOn !== undefined) return undefined;
  const isIt = ({ source, name, scope }: vscode.Task): boolean =>
    source === 'Workspace' && name === label && typeof scope === 'object' && scope.index === folder.index;
  if (vscode.tasks.taskExecutions.some(({ task }) => isIt(task))) return undefined;
  return (await vscode.tasks.fetchTasks().then(undefined, () => [])).find(isIt);
}

export async function runTask(task: vscode.Task, options: RunOptions): Promise<CheckRun> {
  const run = new TaskRun(task, options);
  try {
    return await run.result();
  } catch (error) {
    return { outcome: 'not_started', output: failureOf(error).cause };
  } finally {
    run.dispose();
  }
}

class TaskRun {
  private readonly output = new BoundedOutput();
  private readonly subscriptions: vscode.Disposable[] = [];
  private readonly streams: Promise<void>[] = [];
  private readonly processId: Promise<number>;
  private execution: Thenable<vscode.TaskExecution> | undefined;
  private pid: number | undefined;

  constructor(
    private readonly task: vscode.Task,
    private readonly options: RunOptions,
  ) {
    this.processId = new Promise((resolve) => {
      this.on(vscode.tasks.onDidStartTaskProcess, ({ execution, processId }) => {
        if (!this.isOurs(execution) || processId <= 0) return;
        this.subscriptions.push({ dispose: watchTree(processId) });
        resolve((this.pid = processId));
      });
    });
    this.on(vscode.window.onDidStartTerminalShellExecution, (event) => this.streams.push(this.read(event)));
  }

  async result(): Promise<CheckRun> {
    const ending = await this.ending();
    if (ending === 'timed_out' || ending === 'cancelled') this.stop();
    else await Promise.race([Promise.all(this.streams), sleep(DRAIN_MS)]);
    const output = this.output.text();
    return typeof ending === 'number' ? verdict(ending, output) : { outcome: ending, output };
  }

  dispose(): void {
    vscode.Disposable.from(...this.subscriptions).dispose();
  }

  private ending(): Promise<Ending> {
    const { signal, timeoutMs } = this.options;
    return new Promise((resolve, reject) => {
      const cancel = (): void => resolve('cancelled');
      const timer = setTimeout(resolve, timeoutMs, 'timed_out');
      const launch = setTimeout(() => {
        resolve('not_started');
        this.stop();
      }, LAUNCH_MS);
      signal.addEventListener('abort', cancel);
      this.subscriptions.push(
        new vscode.Disposable(() => {
          clearTimeout(timer);
          clearTimeout(launch);
          signal.removeEventListener('abort', cancel);
        }),
      );
      this.on(vscode.tasks.onDidStartTaskProcess, ({ execution }) => {
        if (this.isOurs(execution)) clearTimeout(launch);
      });
      this.on(vscode.tasks.onDidEndTaskProcess, ({ execution, exitCode }) => {
        // There is no code when the user ends the task, or when its program is missing.
        if (this.isOurs(execution)) resolve(exitCode ?? (this.pid ? 'cancelled' : 'not_started'));
      });
      this.execution = vscode.tasks.executeTask(this.task);
      this.execution.then(undefined, reject);
    });
  }

  /** A stream holds only what comes after `read()`, so it is opened before it is known whose it is. */
  private async read({ terminal, execution }: vscode.TerminalShellExecutionStartEvent): Promise<void> {
    const stream = execution.read();
    if ((await this.processId) !== (await terminal.processId)) return;
    const collect = plainTextStream((text) => {
      this.output.append(text);
      this.options.onOutput?.(text);
    });
    for await (const chunk of stream) collect(chunk);
  }

  private stop(): void {
    // `terminate` spares children that ignore its signal.
    killTree({ pid: this.pid, kill: () => true });
    this.execution?.then((execution) => execution.terminate(), explain);
    if (this.pid === undefined) this.stopOnceStarted();
  }

  /** The editor may drop a `terminate` that comes while it is still launching the task. */
  private stopOnceStarted(): void {
    const listeners = vscode.Disposable.from(
      vscode.tasks.onDidStartTaskProcess(({ execution, processId }) => {
        if (!this.isOurs(execution) || processId <= 0) return;
        listeners.dispose();
        this.pid = processId;
        this.stop();
      }),
      vscode.tasks.onDidEndTask(({ execution }) => {
        if (this.isOurs(execution)) listeners.dispose();
      }),
    );
    setTimeout(() => void listeners.dispose(), LAUNCH_MS);
  }

  private isOurs({ task }: vscode.TaskExecution): boolean {
    return task.source === this.task.source && task.name === this.task.name;
  }

  private on<T>(event: vscode.Event<T>, listener: (value: T) => unknown): void {
    event(listener, undefined, this.subscriptions);
  }
}
