/** Names that the search found nowhere. */
import type { Workspace } from '../workspace/ports';
import type { Library } from './library';
import type { Passage } from './passages';
import type { Findings } from './search';
import { type Aim, presupposes, type Subject } from './subject';

const MAX_ABSENCES = 3;
const NOWHERE = 'occurs nowhere';

/**
 * Says which of the names and files that a prompt takes for granted, or that an answer `cited`, the
 * workspace does not have. A model would invent them.
 */
export async function absences(
  { workspace, signal, timedOut }: Library,
  { prompt, terms }: Subject,
  { frequencies, places: { missing } }: Findings,
  aim: Aim,
  cited: readonly string[],
): Promise<Passage[]> {
  if (timedOut) return [];
  const unseen = terms
    .filter(({ inherited }, index) => !inherited && frequencies.loose[index] === 0)
    .filter(
      ({ role, text }) =>
        (role === 'name' || role === 'proper') && !missing.some((file) => file.includes(text)),
    );
  const assumed = [...unseen, ...missing.map((text) => ({ text, role: 'path' as const }))]
    .filter((term) => cited.some((name) => name.includes(term.text)) || presupposes(prompt, term, aim))
    .map(({ text }) => text);
  const names = await stillAbsent(workspace, assumed.slice(0, MAX_ABSENCES), signal);
  return names.map((name) => ({
    label: `no ${name}`,
    content: `A search of the whole repository found no \`${name}\`: it does not exist here.`,
    reason: `${name} ${NOWHERE}`,
    fits: true,
  }));
}

/** Whether a passage with this reason says that something does not exist. */
export function isDenial(reason: string | undefined): boolean {
  return reason?.endsWith(NOWHERE) ?? false;
}

/** A false denial does harm, so each name is sought again: in any case, in the singular, and in paths. */
async function stillAbsent(
  workspace: Workspace,
  names: readonly string[],
  signal: AbortSignal,
): Promise<string[]> {
  if (names.length === 0) return [];
  // `Redis` is not the plural of the start of `redirect`.
  const patterns = names.map((name) =>
    name.replace(/[^\w/-]/g, '.').replace(/(?<=\w{3})s$/, String.raw`(?:s|\b|_)`),
  );
  const [paths, { matches, truncated }] = await Promise.all([
    workspace.files(),
    workspace.search({ patterns, regex: true, ignoreCase: true, maxPerFile: 5, maxMatches: 200, signal }),
  ]);
  const seen = [...paths, ...matches.map(({ text }) => text)].join('\n');
  return truncated ? [] : names.filter((_, index) => !new RegExp(patterns[index] ?? '', 'i').test(seen));
}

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
