import * as vscode from 'vscode';
import {
  type Check,
  type CheckPort,
  type CheckRun,
  plainTextStream,
  type RunOptions,
} from '../../../core/internal';

const CTRL_C = '\x03';
const BOLD = '\x1b[1m';
const PLAIN = '\x1b[0m';
/** Output kept for a terminal that has not opened yet. */
const BACKLOG_LENGTH = 512 * 1024;

const ENDINGS: Record<CheckRun['outcome'], string> = {
  passed: '\x1b[32m✓ Passed',
  failed: '\x1b[31m✗ Failed',
  not_started: '\x1b[33mCould not start',
  timed_out: '\x1b[33mStopped at its time limit',
  cancelled: '\x1b[33mCancelled',
};

/** A check that runs at once and is shown here, so that its outcome never depends on a terminal opening. */
export class CheckTerminal implements vscode.Pseudoterminal {
  private readonly written = new vscode.EventEmitter<string>();
  readonly onDidWrite = this.written.event;
  private readonly closed = new vscode.EventEmitter<number>();
  readonly onDidClose = this.closed.event;
  readonly run: Promise<CheckRun>;
  private readonly interrupt = new AbortController();
  private backlog: string | undefined = '';
  private reportsExit = false;

  constructor(runner: CheckPort, check: Check, options: RunOptions) {
    this.run = this.follow(runner, check, options);
  }

  /** For a task, whose terminal stays open after its exit. Any other would vanish with its output. */
  reportingExit(): this {
    this.reportsExit = true;
    return this;
  }

  open(): void {
    const { backlog = '' } = this;
    this.backlog = undefined;
    this.write(backlog);
    if (!this.reportsExit) return;
    void this.run.then(({ outcome, exitCode }) => this.closed.fire(exitCode ?? Number(outcome !== 'passed')));
  }

  close(): void {
    this.interrupt.abort();
  }

  handleInput(data: string): void {
    if (data.includes(CTRL_C)) this.interrupt.abort();
  }

  private async follow(runner: CheckPort, check: Check, options: RunOptions): Promise<CheckRun> {
    const show = plainTextStream((text) => this.write(text));
    this.write(BOLD);
    show(`$ ${check.command}`);
    this.write(`${PLAIN}\n`);
    const run = await runner.run(check, {
      timeoutMs: options.timeoutMs,
      signal: AbortSignal.any([options.signal, this.interrupt.signal]),
      onOutput(text) {
        show(text);
        options.onOutput?.(text);
      },
    });
    // With no process there was no stream, and the output says why.
    if (run.outcome === 'not_started' && run.exitCode === undefined) show(run.output);
    this.write(`\n${ENDINGS[run.outcome]}${PLAIN}\n`);
    return run;
  }

  private write(text: string): void {
    if (this.backlog === undefined) this.written.fire(text.replaceAll('\n', '\r\n'));
    else this.backlog = (this.backlog + text).slice(-BACKLOG_LENGTH);
  }
}
