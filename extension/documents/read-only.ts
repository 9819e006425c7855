/** An item's content and the bodies of requests, as documents that follow the session. */
import * as vscode from 'vscode';
import * as z from 'zod';
import { ReinsError, type Session } from '../../core/internal';
import type { Sessions } from '../sessions/current';
import { watchDisk } from './disk-watch';
import { fileNameOf, itemOf } from './items';

const SCHEME = 'reins';

const subjectSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('item'), item: z.string() }),
  z.object({ kind: z.literal('past'), seq: z.number().int() }),
  z.object({ kind: z.enum(['next', 'last']), indented: z.boolean().optional() }),
]);
type Subject = z.infer<typeof subjectSchema>;
const addressSchema = z.object({ session: z.string(), subject: subjectSchema });

function uriOf(session: Session, subject: Subject): vscode.Uri {
  const query = JSON.stringify({ session: session.id, subject });
  return vscode.Uri.from({ scheme: SCHEME, path: `/${nameOf(session, subject)}`, query });
}

function nameOf(session: Session, subject: Subject): string {
  if (subject.kind === 'item') return fileNameOf(itemOf(session, subject.item));
  return `${subject.kind === 'past' ? subject.seq : subject.kind}.reins-request`;
}

async function contentOf(session: Session, subject: Subject): Promise<string> {
  if (subject.kind === 'item') return itemOf(session, subject.item).content;
  if (subject.kind === 'past') return session.requestAt(subject.seq);
  const body = subject.kind === 'next' ? await session.nextRequest() : (session.lastRequest() ?? '');
  // A body is one line, which is no use to a diff.
  return subject.indented && body ? JSON.stringify(JSON.parse(body), null, 2) : body;
}

export async function openDocument(session: Session, subject: Subject): Promise<void> {
  // The editor would bury a failure's cause and cure in a message of its own.
  await contentOf(session, subject);
  await vscode.window.showTextDocument(uriOf(session, subject));
}

export async function openRequestDiff(session: Session): Promise<void> {
  if (session.lastRequest() === undefined) {
    throw new ReinsError('no_request', 'No request has been sent yet.', 'Use "Show Next Request".');
  }
  const [last, next] = (['last', 'next'] as const).map((kind) => uriOf(session, { kind, indented: true }));
  await vscode.commands.executeCommand('vscode.diff', last, next, 'Last request ↔ Next request');
}

export function registerReadOnlyDocuments(sessions: Sessions): vscode.Disposable {
  const changed = new vscode.EventEmitter<vscode.Uri>();
  const redraw = (): void => {
    for (const { uri } of vscode.workspace.textDocuments) if (uri.scheme === SCHEME) changed.fire(uri);
  };
  return vscode.Disposable.from(
    changed,
    sessions.onDidChange(redraw),
    watchDisk(redraw),
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      onDidChange: changed.event,
      async provideTextDocumentContent(uri) {
        const address = addressSchema.parse(JSON.parse(uri.query));
        const session = await sessions.restored();
        if (session?.id !== address.session) return `Resume the session ${address.session} to see this.`;
        return contentOf(session, address.subject);
      },
    }),
  );
}
