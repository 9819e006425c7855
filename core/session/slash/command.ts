import { ReinsError } from '../../base/errors';
import type { Mode } from '../../machine/modes';
import type { Command } from '../commands';
import type { Session } from '../session';

/** How a command speaks to a person. */
export interface Voice {
  readonly say: (text: string) => void;
  readonly list: (rows: readonly (readonly string[])[]) => void;
  /** `details` are shown whole and as they are. */
  readonly confirm: (question: string, details: readonly string[]) => Promise<boolean>;
}

/** What the sidebar and the terminal each do in their own way. */
export interface SlashHost extends Voice {
  /** The session, if there is one yet. */
  current(): Promise<Session | undefined>;
  /** The session, started if need be. */
  ensure(): Promise<Session>;
  /** For a command that only prepares. */
  send(command: Command): Promise<void>;
  /** For a command that sets a task going. */
  start(command: Command): Promise<void>;
  readonly stepping: boolean;
  setStepping(on: boolean): Promise<void> | void;
  step(): Promise<void>;
  /** With no mode, offers them. */
  setMode(mode: Mode | undefined): Promise<void>;
  showContext(): Promise<void>;
  newSession(): Promise<void>;
}

/** A word to complete, and those that may follow it. Plain data, since a page gets it too. */
export interface SlashWord {
  readonly word: string;
  readonly detail: string;
  readonly next?: readonly SlashWord[];
}

export interface SlashCommand<Host = SlashHost> {
  readonly name: string;
  /** What may follow the name. Without it, nothing may. */
  readonly usage?: string;
  readonly summary: string;
  readonly words?: (session: Session | undefined) => readonly SlashWord[] | Promise<readonly SlashWord[]>;
  /** `text` is all that follows the name, and `args` its words. */
  readonly run: (host: Host, args: readonly string[], text: string) => Promise<void> | void;
}

export function misused(usage: string): ReinsError {
  return new ReinsError('bad_slash_command', 'That is not how the command goes.', `Write ${usage}.`);
}
