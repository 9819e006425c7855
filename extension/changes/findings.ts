/** REVIEW's findings as comments in the editor. They stay while they are being fixed, until the next REVIEW. */
import * as vscode from 'vscode';
import type { TaskResult } from '../../core/internal';
import { registerCommands } from '../commands/register';
import { explain } from '../log';
import type { Sessions } from '../sessions/current';
import type { Typist } from './typist';

type Finding = TaskResult['findings'][number];

const ENDS = new Set(['done', 'failed', 'escalated']);

class Findings {
  private controller: vscode.CommentController | undefined;
  private threads: vscode.CommentThread[] = [];
  private seen: { session?: string; ended?: boolean } = {};

  constructor(
    private readonly sessions: Sessions,
    private readonly folder: vscode.WorkspaceFolder,
    private readonly typist: Typist,
  ) {}

  follow(): void {
    const session = this.sessions.current;
    const [before, ended] = [this.seen, ENDS.has(session?.phase ?? '')];
    this.seen = { session: session?.id, ended };
    const switched = before.session !== session?.id;
    if (switched) this.clear();
    if (!session || !ended || (before.ended && !switched)) return;

    const findings = session.result()?.findings ?? [];
    if (findings.length === 0 && session.settings.mode !== 'review') return;
    this.clear();
    this.threads = findings.map((finding) => this.threadOf(finding));
    const [first] = this.threads;
    if (!first || switched) return;
    vscode.window
      .showTextDocument(first.uri, { ...this.typist.outOfTheWay(), selection: first.range })
      .then(undefined, explain);
  }

  dismiss(thread: unknown): void {
    const one = this.threads.find((each) => each === thread);
    if (one) one.dispose();
    else this.clear();
  }

  /** The editor shows its Comments panel for as long as there is a controller. */
  clear(): void {
    for (const thread of this.threads.splice(0)) thread.dispose();
    this.controller?.dispose();
    this.controller = undefined;
  }

  private threadOf({ path, line, text }: Finding): vscode.CommentThread {
    this.controller ??= vscode.comments.createCommentController('reins.findings', 'Reins');
    // A string, unlike a MarkdownString, is shown as it is: no links, images or commands.
    const comment = { body: text, mode: vscode.CommentMode.Preview, author: { name: 'Reins' } };
    const uri = vscode.Uri.joinPath(this.folder.uri, path);
    const thread = this.controller.createCommentThread(uri, new vscode.Range(line - 1, 0, line - 1, 0), [
      comment,
    ]);
    thread.label = 'Finding';
    thread.canReply = false;
    thread.collapsibleState = vscode.CommentThreadCollapsibleState.Expanded;
    return thread;
  }
}

export function registerFindings(
  sessions: Sessions,
  folder: vscode.WorkspaceFolder,
  typist: Typist,
): vscode.Disposable {
  const findings = new Findings(sessions, folder, typist);
  return vscode.Disposable.from(
    sessions.onDidChange(() => findings.follow()),
    registerCommands({ 'reins.changes.dismissFindings': (thread: unknown) => findings.dismiss(thread) }),
    new vscode.Disposable(() => findings.clear()),
  );
}
