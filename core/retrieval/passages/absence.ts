import type { Workspace } from '../../host/ports';
import type { Passage } from '../passage';
import type { Subject } from '../prompt/subject';
import type { Frequencies } from '../search/weights';

const MAX_ABSENCES = 3;
const NOWHERE = 'occurs nowhere';
/** Such a question takes for granted that the thing is here. */
const PRESUPPOSES =
  /\b(?:where|(?:which|what) (?:file|function|class|module)|(?:this|the) (?:project|repo|code|library|package))/i;

/** Says which of the names and files in a prompt the workspace does not have. A model would invent them. */
export async function absences(
  workspace: Workspace,
  { prompt, terms }: Subject,
  frequencies: Frequencies,
  missingFiles: readonly string[],
  signal: AbortSignal,
): Promise<Passage[]> {
  const unseen = terms
    .filter(({ inherited }, index) => !inherited && frequencies.loose[index] === 0)
    .filter(({ role }) => role === 'name' || (role === 'proper' && PRESUPPOSES.test(prompt)))
    .map(({ text }) => text)
    .filter((name) => !missingFiles.some((file) => file.includes(name)));
  const names = await stillAbsent(workspace, [...unseen, ...missingFiles].slice(0, MAX_ABSENCES), signal);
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
  const singulars = names.map((name) => name.replace(/(?<=\w{3})s$/, '').toLowerCase());
  const [paths, { matches, truncated }] = await Promise.all([
    workspace.files(),
    workspace.search({ patterns: singulars, ignoreCase: true, maxPerFile: 5, maxMatches: 200, signal }),
  ]);
  const seen = [...paths, ...matches.map(({ text }) => text)].join('\n').toLowerCase();
  return truncated ? [] : names.filter((_, index) => !seen.includes(singulars[index] ?? ''));
}
