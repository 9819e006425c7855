/** Judges the calls that a model made, by the same rules for every agent. */
import { existsSync } from 'node:fs';
import path from 'node:path';
import type { Arguments, Mode } from '../../core/internal';
import { git } from '../tasks/workspace';

export interface ModelCall {
  readonly name: string;
  readonly arguments: Arguments;
  /** Of the turn in which it was made. */
  readonly mode: Mode;
}

const CREATING = ['create_file', 'write'];
const EDITING = [...CREATING, 'apply_patch', 'move_file', 'delete_file', 'edit'];

/** Calls that suit their mode, name no path that is not there, and repeat none made since the last edit. */
export function aptCalls(calls: readonly ModelCall[], folder: string): number {
  const committed = new Set(git(folder, 'ls-files').split('\n'));
  const isThere = (file: unknown): boolean =>
    typeof file !== 'string' || committed.has(file) || existsSync(path.resolve(folder, file));
  const made = new Set<string>();
  let count = 0;
  for (const call of calls) {
    if (made.has(signatureOf(call))) continue;
    if (EDITING.includes(call.name)) made.clear();
    made.add(signatureOf(call));
    if (suitsMode(call) && (CREATING.includes(call.name) || isThere(call.arguments.path))) count += 1;
  }
  return count;
}

export function signatureOf(call: ModelCall): string {
  return JSON.stringify([call.name, call.arguments]);
}

function suitsMode({ name, mode }: ModelCall): boolean {
  if (EDITING.includes(name)) return mode === 'build';
  return name !== 'run_verification' || mode === 'build' || mode === 'debug';
}
