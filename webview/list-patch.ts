/** Long lists change near their end, so a patch is the length that stays and what follows it. */
export interface ListPatch<T> {
  readonly keep: number;
  readonly append: readonly T[];
}

/** `undefined` when nothing changed. With `most`, the patch may lead only to a beginning of `after`. */
export function diffList<T>(
  before: readonly T[],
  after: readonly T[],
  same: (a: T | undefined, b: T) => boolean,
  most = Infinity,
): ListPatch<T> | undefined {
  const changed = after.findIndex((entry, index) => !same(before[index], entry));
  if (changed >= 0) return { keep: changed, append: after.slice(changed, changed + most) };
  return after.length < before.length ? { keep: after.length, append: [] } : undefined;
}

export function patchList<T>(list: readonly T[], patch: ListPatch<T> | undefined): readonly T[] {
  return patch ? [...list.slice(0, patch.keep), ...patch.append] : list;
}
