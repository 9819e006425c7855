/** One running language server, and the documents that it has been shown. */
import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import * as lsp from 'vscode-languageclient/node';
import { type Fault, killTree, type SourceText, watchedEnvironment, watchTree } from '../../../core/internal';
import { PrivateClient } from './private-client';
import { locate, type Recipe } from './recipes';

/** A server that only publishes never says that it is done. It is, once it has told of every file and gone quiet. */
const QUIET_MS = 700;
/** Some do not repeat what is still true. */
const SILENCE_MS = 4000;
const POLL_MS = 50;

const ENVIRONMENT = {
  // A server may be the workspace's own code.
  REINS_API_KEY: undefined,
  ELECTRON_RUN_AS_NODE: '1',
  PYTHONDONTWRITEBYTECODE: '1',
  // Else the wrapper that pip installs asks the network for a newer version.
  PYRIGHT_PYTHON_IGNORE_WARNINGS: '1',
};

interface Document extends SourceText {
  readonly uri: string;
  readonly languageId: string;
}

export class Connection {
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly client: PrivateClient;
  /** Rejects, with the reason, when the process is gone. */
  private readonly gone: Promise<never>;
  private readonly open = new Set<string>();
  private readonly published = new Map<string, { diagnostics: lsp.Diagnostic[]; version: number }>();
  private version = 0;
  private heardAt = 0;
  isGone = false;

  constructor(
    private readonly recipe: Recipe,
    private readonly root: string,
  ) {
    const child = (this.child = launch(recipe.command, root));
    child.on('exit', watchTree(child.pid));
    this.gone = new Promise<never>((_resolve, reject) => {
      child.on('error', (error) => reject(new Error(`it could not be started (${error.message})`)));
      child.on('exit', (code, signal) => reject(new Error(`it ended with ${signal ?? `exit code ${code}`}`)));
    }).finally(() => (this.isGone = true));
    this.gone.catch(() => undefined);
    this.client = new PrivateClient(recipe, root, { reader: child.stdout, writer: child.stdin });
    child.stderr.on('data', (chunk: Buffer) => this.client.info(chunk.toString()));
    this.client.onNotification(lsp.PublishDiagnosticsNotification.type, ({ uri, diagnostics, version }) => {
      if ((version ?? this.version) !== this.version) return;
      this.published.set(vscode.Uri.parse(uri).toString(), { diagnostics, version: this.version });
      this.heardAt = performance.now();
    });
  }

  errorsIn(files: readonly SourceText[], signal: AbortSignal): Promise<Map<string, Fault[]>> {
    const asked = this.ask(files, signal).catch(async (error: unknown) => {
      // A broken pipe is heard of before the exit that explains it.
      if (!signal.aborted) await sleep(QUIET_MS);
      throw error;
    });
    return Promise.race([asked, this.gone]);
  }

  /** It has nothing to save, and a server that hangs would not hear a polite request. */
  stop(): void {
    if (!this.isGone) killTree(this.child);
    this.isGone = true;
  }

  private async ask(files: readonly SourceText[], signal: AbortSignal): Promise<Map<string, Fault[]>> {
    const documents = files.flatMap((file): Document[] => {
      const languageId = this.recipe.languages[path.extname(file.path).toLowerCase()];
      const uri = vscode.Uri.file(path.join(this.root, file.path)).toString();
      return languageId === undefined ? [] : [{ ...file, uri, languageId }];
    });
    await this.client.start();
    signal.throwIfAborted();
    await this.show(documents);
    while (!this.client.answersPulls && !this.hasSettled(documents) && !this.isGone)
      await sleep(POLL_MS, undefined, { signal });

    const unseen = this.recipe.seesNewFiles
      ? []
      : documents.filter((file) => !existsSync(path.join(this.root, file.path)));
    const errors = new Map<string, Fault[]>();
    for (const document of documents) {
      signal.throwIfAborted();
      const faults = (await this.diagnosticsOf(document)).flatMap(faultsOf);
      errors.set(
        document.path,
        faults.filter((fault) => !unseen.some((file) => isAboutImportOf(file, fault))),
      );
    }
    return errors;
  }

  /** Documents stay open between questions: what a server publishes on a close could pass for the next answer. */
  private async show(documents: readonly Document[]): Promise<void> {
    const version = ++this.version;
    for (const uri of this.open) {
      if (documents.some((document) => document.uri === uri)) continue;
      this.open.delete(uri);
      await this.client.sendNotification(lsp.DidCloseTextDocumentNotification.type, {
        textDocument: { uri },
      });
    }
    for (const { uri, languageId, text } of documents) {
      if (this.open.has(uri)) {
        await this.client.sendNotification(lsp.DidChangeTextDocumentNotification.type, {
          textDocument: { uri, version },
          contentChanges: [{ text }],
        });
      } else {
        this.open.add(uri);
        this.published.delete(uri);
        await this.client.sendNotification(lsp.DidOpenTextDocumentNotification.type, {
          textDocument: { uri, languageId, version, text },
        });
      }
    }
    this.heardAt = performance.now();
  }

  private hasSettled(documents: readonly Document[]): boolean {
    const versions = documents.map(({ uri }) => this.published.get(uri)?.version);
    if (versions.includes(undefined)) return false;
    return (
      performance.now() - this.heardAt >
      (versions.every((version) => version === this.version) ? QUIET_MS : SILENCE_MS)
    );
  }

  private async diagnosticsOf({ uri }: Document): Promise<lsp.Diagnostic[]> {
    if (!this.client.answersPulls) return this.published.get(uri)?.diagnostics ?? [];
    const report = await this.client.sendRequest(lsp.DocumentDiagnosticRequest.type, {
      textDocument: { uri },
    });
    return 'items' in report ? report.items : [];
  }
}

function launch([name = '', ...args]: readonly string[], cwd: string): ChildProcessWithoutNullStreams {
  const program = locate(name);
  const options = {
    cwd,
    env: { ...process.env, ...ENVIRONMENT, ...watchedEnvironment() },
    windowsHide: true,
  };
  // Only a shell runs a batch file, which is what npm installs on Windows.
  if (!/\.(?:cmd|bat)$/i.test(program)) return spawn(program, args, options);
  return spawn([program, ...args].map((word) => `"${word}"`).join(' '), { ...options, shell: true });
}

function faultsOf({ range, message, severity = lsp.DiagnosticSeverity.Error }: lsp.Diagnostic): Fault[] {
  const text = typeof message === 'string' ? message : message.value;
  return severity === lsp.DiagnosticSeverity.Error ? [{ line: range.start.line + 1, message: text }] : [];
}

/** Most servers look for a module on the disk, and so miss one that the change creates. */
function isAboutImportOf(file: SourceText, { message }: Fault): boolean {
  const { dir, name } = path.posix.parse(file.path);
  const words = message.split(/[^\p{L}\p{N}_-]+/u);
  return (
    /import|module|package|resolve/i.test(message) &&
    [name, path.posix.basename(dir)].some((part) => part !== '' && words.includes(part))
  );
}
