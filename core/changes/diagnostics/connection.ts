/** One running language server, and the documents that it has been shown. */
import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import type { Socket } from 'node:net';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath, pathToFileURL } from 'node:url';
import * as z from 'zod';
import { childEnvironment } from '../../workspace/child-environment';
import { killTree } from '../../workspace/process-tree';
import { watchedEnvironment, watchTree } from '../../workspace/watchdog';
import type { Client, ClientOptions } from './client';
import type { Fault } from './problem';
import { locate, type Recipe } from './recipes';
import type { SourceText } from './servers';

/** A server that only publishes never says that it is done. It is, once it has told of every file and gone quiet. */
const QUIET_MS = 700;
/** Some do not repeat what is still true. */
const SILENCE_MS = 4000;
const POLL_MS = 50;

const ENVIRONMENT = {
  ELECTRON_RUN_AS_NODE: '1',
  PYTHONDONTWRITEBYTECODE: '1',
  // Else the wrapper that pip installs asks the network for a newer version.
  PYRIGHT_PYTHON_IGNORE_WARNINGS: '1',
};

const CAPABILITIES = {
  workspace: { configuration: true },
  textDocument: { publishDiagnostics: { versionSupport: true }, diagnostic: { dynamicRegistration: true } },
};
const ERROR_SEVERITY = 1;

const diagnosticSchema = z.object({
  range: z.object({ start: z.object({ line: z.number().int() }) }),
  message: z.union([z.string(), z.object({ value: z.string() }).transform(({ value }) => value)]),
  severity: z.number().nullish(),
});
const publishedSchema = z.object({
  uri: z.string().startsWith('file:'),
  version: z.number().nullish(),
  diagnostics: z.array(diagnosticSchema),
});
const reportSchema = z.object({ items: z.array(diagnosticSchema).default([]) });
const configurationSchema = z.object({ items: z.array(z.object({ section: z.string().default('') })) });
type Diagnostic = z.infer<typeof diagnosticSchema>;

interface Document extends SourceText {
  readonly uri: string;
  readonly languageId: string;
}

export class Connection {
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly client: Client;
  /** Rejects, with the reason, when the process is gone. */
  private readonly gone: Promise<never>;
  private readonly open = new Set<string>();
  private readonly published = new Map<string, { diagnostics: Diagnostic[]; version: number }>();
  private version = 0;
  private heardAt = 0;
  isGone = false;

  constructor(
    private readonly recipe: Recipe,
    private readonly root: string,
    createClient: (options: ClientOptions) => Client,
    trace: (words: string) => void,
  ) {
    const child = (this.child = launch(recipe.command, root));
    child.on('exit', watchTree(child.pid));
    this.gone = new Promise<never>((_resolve, reject) => {
      child.on('error', (error) => reject(new Error(`it could not be started (${error.message})`)));
      child.on('exit', (code, signal) => reject(new Error(`it ended with ${signal ?? `exit code ${code}`}`)));
    }).finally(() => (this.isGone = true));
    this.gone.catch(() => undefined);
    child.stderr.on('data', (chunk: Buffer) => trace(chunk.toString()));
    const streams = { reader: child.stdout, writer: child.stdin };
    this.client = createClient({ recipe, root, ...streams, capabilities: CAPABILITIES });
    this.listen(trace);
    // An idle server must not keep a program alive that has finished.
    for (const handle of [child, ...(child.stdio as unknown as Socket[])]) handle.unref();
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

  /** The server may read its settings and report. It may not edit, or ask the user. */
  private listen(trace: (words: string) => void): void {
    const { client, recipe } = this;
    client.onRequest('workspace/configuration', (params) =>
      configurationSchema.parse(params).items.map(({ section }) => recipe.settings?.[section] ?? null),
    );
    client.onRequest('workspace/applyEdit', () => ({ applied: false }));
    // Pyright dies if this is refused.
    client.onRequest('workspace/diagnostic/refresh', () => null);
    client.onRequest('window/showMessageRequest', () => null);
    for (const method of ['window/showMessage', 'window/logMessage'])
      client.onNotification(method, (params) => trace(JSON.stringify(params)));
    client.onNotification('textDocument/publishDiagnostics', (params) => {
      const { uri, diagnostics, version } = publishedSchema.parse(params);
      if ((version ?? this.version) !== this.version) return;
      this.published.set(uriOf(fileURLToPath(uri)), { diagnostics, version: this.version });
      this.heardAt = performance.now();
    });
  }

  private async ask(files: readonly SourceText[], signal: AbortSignal): Promise<Map<string, Fault[]>> {
    const documents = files.flatMap((file): Document[] => {
      const languageId = this.recipe.languages[path.extname(file.path).toLowerCase()];
      const uri = uriOf(path.join(this.root, file.path));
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
      await this.client.sendNotification('textDocument/didClose', { textDocument: { uri } });
    }
    for (const { uri, languageId, text } of documents) {
      if (this.open.has(uri)) {
        await this.client.sendNotification('textDocument/didChange', {
          textDocument: { uri, version },
          contentChanges: [{ text }],
        });
      } else {
        this.open.add(uri);
        this.published.delete(uri);
        await this.client.sendNotification('textDocument/didOpen', {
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

  private async diagnosticsOf({ uri }: Document): Promise<Diagnostic[]> {
    if (!this.client.answersPulls) return this.published.get(uri)?.diagnostics ?? [];
    const report = await this.client.sendRequest('textDocument/diagnostic', { textDocument: { uri } });
    return reportSchema.parse(report).items;
  }
}

function launch([name = '', ...args]: readonly string[], cwd: string): ChildProcessWithoutNullStreams {
  const program = locate(name);
  const options = {
    cwd,
    env: childEnvironment({ ...ENVIRONMENT, ...watchedEnvironment() }),
    windowsHide: true,
  };
  // Only a shell runs a batch file, which is what npm installs on Windows.
  if (!/\.(?:cmd|bat)$/i.test(program)) return spawn(program, args, options);
  return spawn([program, ...args].map((word) => `"${word}"`).join(' '), { ...options, shell: true });
}

/** One spelling for each file: servers differ in what they escape, and in the case of a drive letter. */
function uriOf(file: string): string {
  return pathToFileURL(file.replace(/^[A-Z]:/, (drive) => drive.toLowerCase())).href;
}

function faultsOf({ range, message, severity }: Diagnostic): Fault[] {
  return (severity ?? ERROR_SEVERITY) === ERROR_SEVERITY ? [{ line: range.start.line + 1, message }] : [];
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
