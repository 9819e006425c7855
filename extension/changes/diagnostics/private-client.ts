/** A language client that leaves no trace in the editor: no providers, commands, problems, edits or notifications. */
import * as vscode from 'vscode';
import * as lsp from 'vscode-languageclient/node';
import { log } from '../../log';
import type { Recipe } from './recipes';

type Feature = Parameters<lsp.LanguageClient['registerFeature']>[0];

export class PrivateClient extends lsp.LanguageClient {
  /** A server may say so at its start, or later. */
  private registeredPull = false;

  constructor({ name, initializationOptions, settings = {} }: Recipe, root: string, streams: lsp.StreamInfo) {
    super(`reins.${name}`, name, () => Promise.resolve(streams), {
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
    this.onRequest(lsp.ConfigurationRequest.type, ({ items }) =>
      items.map(({ section = '' }) => settings[section] ?? null),
    );
    this.onRequest(lsp.ApplyWorkspaceEditRequest.type, () => ({ applied: false }));
    // Pyright dies if this is refused.
    this.onRequest(lsp.DiagnosticRefreshRequest.type, () => undefined);
    this.onRequest(lsp.ShowMessageRequest.type, () => null);
    this.onNotification(lsp.ShowMessageNotification.type, ({ message }) => this.info(message));
    this.onNotification(lsp.LogMessageNotification.type, ({ message }) => this.info(message));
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
    const { workspace, textDocument } = params.capabilities;
    params.capabilities = {
      workspace: { configuration: true, didChangeWatchedFiles: workspace?.didChangeWatchedFiles },
      textDocument: {
        publishDiagnostics: { ...textDocument?.publishDiagnostics, versionSupport: true },
        diagnostic: { dynamicRegistration: true },
      },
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
