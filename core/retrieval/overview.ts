import type { Workspace } from '../host/ports';
import { lineCost, passageOf } from './excerpt';
import type { Passage } from './passage';
import { listingOf } from './places';
import { readSource, type Source } from './source';
import type { Subject } from './subject';

const WHOLE = String.raw`(?:this|the|our|my) (?:project|repo|repository|code ?base|package|library|app|workspace)`;
const ASKS_ABOUT_THE_WHOLE = new RegExp(
  String.raw`\b${WHOLE}\b|\b(?:overview|top[- ]level|(?:folder|directory|project) (?:structure|layout))\b|^what is this\W*$`,
  'i',
);
/** The words of such a question. Any other shows that it is about something in particular. */
const GENERAL_WORDS =
  /^(?:overview|summar|structur|organi[sz]|laid|lay|purpos|architectur|main|top|level|folder|director|brief|short|sentenc|tour|high|quick|app|workspac|base|problem|solv|contain|walk)/i;
const MANIFESTS = ['package.json', 'pyproject.toml', 'Cargo.toml', 'go.mod', 'composer.json', 'setup.cfg'];
const MANIFEST_LINE = /^(?: {0,4}|\t)"?(?:name|description|main|module)\b/;
const SOURCE_FOLDERS = ['src', 'lib', 'source', 'packages', 'app'];
/** Badges, logos and other markup that open a README and say nothing. */
const DECORATION = /^\s*(?:\[?!\[|<[^>]*>\s*$|<(?:a|img|source)\b|\[[^\]]*\]: |[-*] \[[^\]]*\]\(#)/;

export function wantsOverview({ prompt, terms, paths }: Subject): boolean {
  const particular = terms.filter(({ text, role }) => role !== 'vague' && !GENERAL_WORDS.test(text));
  return ASKS_ABOUT_THE_WHOLE.test(prompt) && particular.length === 0 && paths.length === 0;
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
  return [
    ...opening(manifest, (line) => MANIFEST_LINE.test(line), budget * 0.15, "the project's manifest"),
    ...opening(readme, (line) => !DECORATION.test(line), budget * 0.4, 'the start of the README'),
    listingOf('.', all, budget * 0.17, "the project's layout"),
    ...(sourceFolder ? [listingOf(sourceFolder, all, budget * 0.17, "the project's source")] : []),
  ];
}

/** The first lines of a file that `keep` accepts. */
function opening(
  source: Source | undefined,
  keep: (line: string) => boolean,
  allowance: number,
  reason: string,
): Passage[] {
  if (!source) return [];
  const lines: number[] = [];
  let left = allowance;
  for (const [index, line] of source.lines.entries()) {
    if (line.trim() === '' || !keep(line)) continue;
    left -= lineCost(source, index) + 2;
    if (left < 0) break;
    lines.push(index);
  }
  return lines.length > 0 ? [passageOf({ source, lines, reason })] : [];
}

/** The words of the project's own name. */
export async function projectName(workspace: Workspace): Promise<string> {
  const manifest = await readSource(workspace, 'package.json');
  return /"name":\s*"([^"]+)"/.exec(manifest?.lines.join('\n') ?? '')?.[1] ?? '';
}
