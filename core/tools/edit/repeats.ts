import { isDeepStrictEqual } from 'node:util';
import type { Arguments } from '../../context/item';

interface Edit {
  readonly name: string;
  readonly arguments: Arguments;
}

/** Whether an edit only doubles an earlier one of its reply, which nothing in between took back. */
export function isRepeat(edit: Edit, earlier: readonly Edit[]): boolean {
  const first = earlier.findLastIndex(
    (other) => other.name === edit.name && isDeepStrictEqual(other.arguments, edit.arguments),
  );
  return first >= 0 && !earlier.slice(first + 1).some((other) => mayUndo(other, edit));
}

function mayUndo({ name, arguments: later }: Edit, { arguments: args }: Edit): boolean {
  const paths: unknown[] = [args.path, args.new_path].filter((path) => path !== undefined);
  if (!paths.includes(later.path) && !paths.includes(later.new_path)) return false;
  return name !== 'apply_patch' || later.replace === 'whole_file' || later.new_text === args.old_text;
}
