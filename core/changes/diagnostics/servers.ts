import type { Fault } from './problem';

export interface SourceText {
  readonly path: string;
  /** Empty for a file that is deleted. */
  readonly text: string;
}

export interface LanguageServer {
  readonly name: string;
  /**
   * The errors by path, were these files to have these texts. Files of other languages are left out.
   * Rejects if the server fails. Once `signal` aborts, nobody waits for the answer.
   */
  errorsIn(files: readonly SourceText[], signal: AbortSignal): Promise<ReadonlyMap<string, readonly Fault[]>>;
  /** Called after the last question about one change. */
  release?(): void;
}

/** A host's language servers. */
export interface LanguageServers {
  /** The same object for all the files that one server takes. Asking starts nothing. */
  serverFor(path: string): LanguageServer | undefined;
}
