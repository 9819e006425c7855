/** The client's end of the language server protocol, on a server's standard input and output. */
import type { Readable, Writable } from 'node:stream';
import { pathToFileURL } from 'node:url';
import * as lsp from 'vscode-languageserver-protocol/node';
import type { Recipe } from './recipes';

export interface Client {
  /** The server gives diagnostics on request. It may say so at its start, or later. */
  readonly answersPulls: boolean;
  /** Initializes the server, once. */
  start(): Promise<void>;
  sendRequest(method: string, params: object): Promise<unknown>;
  sendNotification(method: string, params: object): Promise<void>;
  onRequest(method: string, handler: (params: unknown) => unknown): void;
  onNotification(method: string, handler: (params: unknown) => void): void;
}

export interface ClientOptions {
  readonly recipe: Recipe;
  readonly root: string;
  readonly reader: Readable;
  readonly writer: Writable;
  readonly capabilities: lsp.ClientCapabilities;
}

/** For a host that watches no files. */
export function plainClient({ recipe, root, reader, writer, capabilities }: ClientOptions): Client {
  const connection = lsp.createProtocolConnection(reader, writer);
  const uri = pathToFileURL(root).href;
  let answersPulls = false;
  let started: Promise<void> | undefined;
  connection.onRequest(lsp.RegistrationRequest.type, ({ registrations }) => {
    answersPulls ||= registrations.some(({ method }) => method === lsp.DocumentDiagnosticRequest.method);
  });
  connection.onRequest(lsp.UnregistrationRequest.type, () => undefined);

  async function initialize(): Promise<void> {
    connection.listen();
    const server = await connection.sendRequest(lsp.InitializeRequest.type, {
      processId: process.pid,
      rootUri: uri,
      workspaceFolders: [{ uri, name: recipe.name }],
      initializationOptions: recipe.initializationOptions,
      capabilities,
    });
    answersPulls ||= server.capabilities.diagnosticProvider !== undefined;
    await connection.sendNotification(lsp.InitializedNotification.type, {});
  }

  return {
    get answersPulls() {
      return answersPulls;
    },
    start: () => (started ??= initialize()),
    sendRequest: (method, params) => connection.sendRequest(method, params),
    sendNotification: (method, params) => connection.sendNotification(method, params),
    onRequest: (method, handler) => connection.onRequest(method, handler),
    onNotification: (method, handler) => connection.onNotification(method, handler),
  };
}
