import type { Workspace } from '../../host/ports';
import type { Passage } from '../passage';
import type { Subject } from '../prompt/subject';
import type { Frequencies } from '../search/weights';

const MAX_ABSENCES = 3;
/** Such a question takes for granted that the thing is here. */
const PRESUPPOSES =
  /\b(?:where|(?:which|what) (?:file|function|class|module)|(?:this|the) (?:project|repo|code|library|package))/i;

/** Says which of the names and files in a prompt the workspace does not have. A model would invent them. */
export async function absences(
  workspace: Workspace,
  { prompt, terms }: Subject,
  frequencies: Frequencies,
  missingFiles: readonly string[],
): Promise<Passage[]> {
  const unseen = terms
    .filter(({ inherited }, index) => !inherited && frequencies.loose[index] === 0)
    .filter(({ role }) => role === 'name' || (role === 'proper' && PRESUPPOSES.test(prompt)))
    .map(({ text }) => text);
  const paths = unseen.length > 0 ? (await workspace.files()).join('\n').toLowerCase() : '';
  const names = unseen.filter((name) => !paths.includes(name.toLowerCase()));
  return [...names, ...missingFiles].slice(0, MAX_ABSENCES).map((name) => ({
    label: `no ${name}`,
    content: `A search of the whole repository found no \`${name}\`: it does not exist here.`,
    reason: `${name} occurs nowhere`,
    fits: true,
  }));
}
