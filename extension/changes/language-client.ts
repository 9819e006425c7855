/**
 * The editor's client for the core's language servers. It tells them of changes on disk, through the editor's
 * watchers, and leaves no trace: no providers, commands, problems, edits or notifications.
 */
import * as vscode from 'vscode';
import * as lsp from 'vscode-languageclient/node';
import type { ClientOptions } from '../../core/internal';
import { log } from '../log';

type Feature = Parameters<lsp.LanguageClient['registerFeature']>[0];

export class PrivateClient extends lsp.LanguageClient {
  /** A server may say so at its start, or later. */
  private registeredPull = false;
  private readonly offered: lsp.ClientCapabilities;

  constructor({
    recipe: { name, initializationOptions },
    root,
    reader,
    writer,
    capabilities,
  }: ClientOptions) {
    super(`reins.${name}`, name, () => Promise.resolve({ reader, writer }), {
      documentSelector: [],
      workspaceFolder: { uri: vscode.Uri.file(root), name, index: 0 },
      outputChannel: log(),
      revealOutputChannelOn: lsp.RevealOutputChannelOn.Never,
      initializationOptions,
      initializationFailedHandler: () => false,
      errorHandler: {
        error: () => ({ action: lsp.ErrorAction.Continue, handled: true }),
        closed: () => ({ action: lsp.CloseAction.DoNotRestart, handled: true }),
      },
      middleware: {
        handleDiagnostics: () => undefined,
        handleRegisterCapability: async ({ registrations }, next) => {
          this.registeredPull ||= registrations.some(
            ({ method }) => method === lsp.DocumentDiagnosticRequest.method,
          );
          const watchers = registrations.filter(
            ({ method }) => method === lsp.DidChangeWatchedFilesNotification.method,
          );
          await next({ registrations: watchers }, new vscode.CancellationTokenSource().token);
        },
        handleUnregisterCapability: () => Promise.resolve(),
        window: { showDocument: () => Promise.resolve({ success: false }) },
      },
    });
    this.offered = capabilities;
  }

  get answersPulls(): boolean {
    return this.registeredPull || this.initializeResult?.capabilities.diagnosticProvider !== undefined;
  }

  /** Only file watching, without which a server would go on judging by files as they once were. */
  override registerFeature(feature: Feature): void {
    const method = 'registrationType' in feature ? feature.registrationType.method : undefined;
    if (method === lsp.DidChangeWatchedFilesNotification.method) super.registerFeature(feature);
  }

  protected override fillInitializeParams(params: lsp.InitializeParams): void {
    super.fillInitializeParams(params);
    const { didChangeWatchedFiles } = params.capabilities.workspace ?? {};
    params.capabilities = {
      ...this.offered,
      workspace: { ...this.offered.workspace, didChangeWatchedFiles },
    };
  }

  /** A server's words may quote code, so they are logged only on request. Its failures are told by the caller. */
  override error(message: string): void {
    this.info(message);
  }

  override warn(message: string): void {
    this.info(message);
  }

  override info(message: string): void {
    log().trace(`${this.name}: ${message}`);
  }
}
