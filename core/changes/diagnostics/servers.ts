import type { Fault } from './problem';

export interface SourceText {
  readonly path: string;
  readonly text: string;
}

export interface LanguageServer {
  readonly name: string;
  /** The errors by path, were these files to have these texts. Rejects if the server fails, and on `signal`. */
  errorsIn(files: readonly SourceText[], signal: AbortSignal): Promise<ReadonlyMap<string, readonly Fault[]>>;
}

/** A host's language servers. */
export interface LanguageServers {
  /** The same object for all the files that one server takes. Asking starts nothing. */
  serverFor(path: string): Promise<LanguageServer | undefined>;
}
