/**
 * A language server that only reports TypeScript's errors, in a process of its own. Its arguments are the
 * compilers to try, in order. tsserver will not do: a file that is not on disk is in none of its projects.
 */
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import type TypeScript from 'typescript';
import * as lsp from 'vscode-languageserver-protocol/node';
import { Projects } from './projects';

const OLDEST_MAJOR_VERSION = 5;

function loadCompiler(candidates: readonly string[]): typeof TypeScript {
  for (const candidate of candidates) {
    const ts = createRequire(__filename)(candidate) as Partial<typeof TypeScript>;
    if (ts.createProgram && parseInt(ts.version ?? '') >= OLDEST_MAJOR_VERSION)
      return ts as typeof TypeScript;
  }
  throw new Error(`None of these is TypeScript ${OLDEST_MAJOR_VERSION} or later: ${candidates.join(', ')}`);
}

function withSlashes(path: string): string {
  return path.replaceAll('\\', '/');
}

function serve(ts: typeof TypeScript): void {
  const projects = new Projects(ts, withSlashes(process.cwd()));
  const fileOf = ({ uri }: lsp.TextDocumentIdentifier): string => withSlashes(fileURLToPath(uri));
  const diagnosticOf = ({ file, start = 0, messageText }: TypeScript.Diagnostic): lsp.Diagnostic => {
    const at = file?.getLineAndCharacterOfPosition(start) ?? { line: 0, character: 0 };
    const message = ts.flattenDiagnosticMessageText(messageText, '\n');
    return { range: { start: at, end: at }, message, severity: lsp.DiagnosticSeverity.Error };
  };

  const connection = lsp.createProtocolConnection(
    new lsp.StreamMessageReader(process.stdin),
    new lsp.StreamMessageWriter(process.stdout),
  );
  connection.onRequest(lsp.InitializeRequest.type, (): lsp.InitializeResult => ({
    capabilities: {
      textDocumentSync: lsp.TextDocumentSyncKind.Full,
      diagnosticProvider: { interFileDependencies: true, workspaceDiagnostics: false },
    },
  }));
  connection.onNotification(lsp.DidOpenTextDocumentNotification.type, ({ textDocument }) =>
    projects.propose(fileOf(textDocument), textDocument.text),
  );
  connection.onNotification(lsp.DidChangeTextDocumentNotification.type, ({ textDocument, contentChanges }) =>
    projects.propose(fileOf(textDocument), contentChanges[0]?.text),
  );
  connection.onNotification(lsp.DidCloseTextDocumentNotification.type, ({ textDocument }) =>
    projects.propose(fileOf(textDocument), undefined),
  );
  connection.onRequest(lsp.DocumentDiagnosticRequest.type, ({ textDocument }) => ({
    kind: lsp.DocumentDiagnosticReportKind.Full,
    items: projects.errorsIn(fileOf(textDocument)).map(diagnosticOf),
  }));
  connection.listen();
}

serve(loadCompiler(process.argv.slice(2)));
