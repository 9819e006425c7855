import type { Workspace } from '../../host/ports';
import type { Passage } from '../passage';
import type { Subject } from '../prompt/subject';
import { readSource, type Source } from '../search/source';
import { Layout, opening } from './excerpt';
import { listingOf } from './folder';

const WHOLE = String.raw`(?:this|the|our|my) (?:project|repo|repository|code ?base|package|library|app|workspace)`;
const ASKS_ABOUT_THE_WHOLE = new RegExp(
  String.raw`\b${WHOLE}\b|\b(?:overview|top[- ]level|(?:folder|directory|project) (?:structure|layout))\b|^what is this\W*$`,
  'i',
);
const FOREIGN_WHOLE =
  /\b(?:este pro[yj]e[c]?to|ce projet|dieses projekt|questo progetto)\b|этот проект|这个项目|このプロジェクト/i;
/** The words of such a question. Any other shows that it is about something in particular. */
const GENERAL_WORDS =
  /^(?:overview|summar|structur|organi[sz]|laid|lay|purpos|architectur|main|top|level|folder|director|brief|short|sentenc|tour|high|quick|app|workspac|base|problem|solv|contain|walk)/i;
const MANIFESTS = ['package.json', 'pyproject.toml', 'Cargo.toml', 'go.mod', 'composer.json', 'setup.cfg'];
const MANIFEST_LINE = /^(?: {0,4}|\t)"?(?:name|description|main|module)\b/;
const SOURCE_FOLDERS = ['src', 'lib', 'source', 'packages', 'app'];
/** Not the badges, logos and other markup that open a README and say nothing. */
const UNDECORATED = /^(?!\s*(?:\[?!\[|<[^>]*>\s*$|<(?:a|img|source)\b|\[[^\]]*\]: |[-*] \[[^\]]*\]\(#))/;

export function wantsOverview({ prompt, terms, paths }: Subject): boolean {
  const particular = terms.filter(({ text, role }) => role !== 'vague' && !GENERAL_WORDS.test(text));
  // In another language, only a very short prompt can be trusted to be about nothing else.
  const isWhole = FOREIGN_WHOLE.test(prompt)
    ? particular.length <= 2 && particular.every(({ role }) => role === 'cognate')
    : ASKS_ABOUT_THE_WHOLE.test(prompt) && particular.length === 0;
  return isWhole && paths.length === 0;
}

/** What the project says of itself, and how it is laid out. */
export async function overview(workspace: Workspace, budget: number): Promise<Passage[]> {
  const all = await workspace.files();
  if (all.length === 0) return [];
  const [manifest, readme] = await Promise.all(
    [MANIFESTS.find((name) => all.includes(name)), all.find((path) => /^readme(?:\.\w+)?$/i.test(path))].map(
      async (path) => (path === undefined ? undefined : readSource(workspace, path)),
    ),
  );
  const sourceFolder = SOURCE_FOLDERS.find((name) => all.some((path) => path.startsWith(`${name}/`)));
  const layout = new Layout(budget);
  const start = (source: Source | undefined, keep: RegExp, share: number, reason: string): Passage[] => {
    const lines = source ? opening(source, (line) => keep.test(line), layout, budget * share) : [];
    return source && lines.length > 0 ? [layout.passageOf({ source, lines, reason })] : [];
  };
  return [
    ...start(manifest, MANIFEST_LINE, 0.15, "the project's manifest"),
    ...start(readme, UNDECORATED, 0.4, 'the start of the README'),
    listingOf('.', all, budget * 0.17, "the project's layout"),
    ...(sourceFolder ? [listingOf(sourceFolder, all, budget * 0.17, "the project's source")] : []),
  ];
}
