import type { Workspace } from '../../host/ports';
import type { Mode } from '../../policy/modes';
import type { Passage } from '../passage';
import { presupposes } from '../prompt/premises';
import type { Subject } from '../prompt/subject';
import type { Library } from '../search/library';
import type { Findings } from '../search/search';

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
  mode: Mode,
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
    .filter((term) => cited.some((name) => name.includes(term.text)) || presupposes(prompt, term, mode))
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
