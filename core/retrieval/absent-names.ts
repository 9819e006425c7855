import type { Workspace } from '../host/ports';

const IDENTIFIER = /[A-Za-z_]\w{0,79}/g;
const MAX_IDENTIFIERS = 100;

/**
 * Those of `names` that no file holds as a whole word in the same case, in its text or its path.
 * `res.send()` is there if `res` and `send` both are. It takes one pass, which ends once all are found.
 */
export async function absentNames(
  workspace: Workspace,
  names: readonly string[],
  signal: AbortSignal,
): Promise<string[]> {
  const unseen = new Set(names.flatMap(identifiersIn).slice(0, MAX_IDENTIFIERS));
  if (unseen.size === 0) return [];
  const enough = new AbortController();
  await workspace
    .scan(
      String.raw`\b(?:${[...unseen].join('|')})\b`,
      (_, found) => {
        for (const { text } of found) unseen.delete(text);
        if (unseen.size === 0) enough.abort();
      },
      AbortSignal.any([signal, enough.signal]),
    )
    .catch((error: unknown) => {
      if (!enough.signal.aborted) throw error;
    });
  for (const path of unseen.size > 0 ? await workspace.files() : []) {
    for (const word of identifiersIn(path)) unseen.delete(word);
  }
  return names.filter((name) => identifiersIn(name).some((word) => unseen.has(word)));
}

function identifiersIn(text: string): string[] {
  return text.match(IDENTIFIER) ?? [];
}
