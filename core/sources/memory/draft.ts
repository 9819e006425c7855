/** First versions of the memory files. They state only what the repository shows, so no model is asked. */
import { basename, posix } from 'node:path';
import * as z from 'zod';
import { parseJson } from '../../base/json';
import { shorten } from '../../context/tokens';
import type { Check, Workspace } from '../../workspace/ports';
import type { MemoryName } from './files';

const MOST_ROWS = 12;
const MOST_TODOS = 200;

const LANGUAGES = new Map(
  `ts:TypeScript tsx:TypeScript mts:TypeScript js:JavaScript jsx:JavaScript mjs:JavaScript cjs:JavaScript py:Python
  go:Go rs:Rust java:Java kt:Kotlin cs:C# c:C cc:C++ cpp:C++ rb:Ruby php:PHP swift:Swift sh:Shell vue:Vue md:Markdown`
    .split(/\s+/)
    .map((pair) => [`.${pair.split(':')[0]}`, pair.split(':')[1]]),
);
const ENTRY_POINT =
  /^(?:(?:src|lib|app|cmd\/[^/]+)\/)?(?:main|index|cli|app|server|manage|lib)\.(?:[cm]?[jt]sx?|py|go|rs|c|cpp)$|^(?:src\/)?[^/]+\/__main__\.py$/;
const STYLE_FILE =
  /^(?:\.editorconfig|\.prettierrc.*|prettier\.config\..+|\.eslintrc.*|eslint\.config\..+|biome\.jsonc?|\.?ruff\.toml|\.?rustfmt\.toml|\.golangci\..+|\.clang-format|CONTRIBUTING\..+)$/i;

const text = z.string().optional().catch(undefined);
const table = z.record(z.string(), z.string()).catch({});
const manifestSchema = z
  .object({
    name: text,
    description: text,
    main: text,
    bin: z.union([z.string(), table]),
    scripts: table,
    dependencies: table,
  })
  .partial()
  .catch({});

export async function draftMemory(
  workspace: Workspace,
  checks: readonly Check[],
): Promise<Record<MemoryName, string>> {
  const paths = await workspace.files();
  const read = async (pattern: RegExp): Promise<string> => {
    const path = paths.find((each) => pattern.test(each));
    return (path && (await workspace.read(path).catch(() => undefined))?.text) ?? '';
  };
  const manifest = manifestSchema.parse(parseJson(await read(/^package\.json$/)));
  const toml = await read(/^(?:pyproject|Cargo)\.toml$/);
  const fromToml = (key: string): string | undefined => new RegExp(`^${key} *= *"(.+)"`, 'm').exec(toml)?.[1];
  const { bin = {}, main, scripts = {}, dependencies = {} } = manifest;
  const declared = [main ?? [], typeof bin === 'string' ? bin : Object.values(bin)]
    .flat()
    .map((path) => posix.normalize(path));
  const entries = new Set([...declared, ...paths.filter((path) => ENTRY_POINT.test(path))]);
  const purpose =
    manifest.description ?? fromToml('description') ?? firstParagraph(await read(/^readme(?:\.\w+)?$/i));
  const languages = languagesOf(paths.filter((path) => !path.endsWith('.md')));

  return {
    'PROJECT.md': page(manifest.name ?? fromToml('name') ?? basename(workspace.root), [
      oneLine(purpose, 400) || 'Say here what the project is for.',
      languages && `Written in ${languages}.`,
      section('Dependencies', Object.keys(dependencies).map(code)),
    ]),
    'ARCHITECTURE.md': page('Architecture', [
      section('Layout', layoutOf(paths)) || 'The repository has no folders yet.',
      section('Entry points', [...entries].map(code)),
    ]),
    'AGENTS.md': page('Working here', [
      section(
        'Checks',
        checks.map(({ command, cwd }) => `${code(command)}${cwd === '.' ? '' : ` in ${code(cwd)}`}`),
      ) || 'The project defines no checks yet.',
      section(
        'Scripts',
        Object.entries(scripts).map(([name, line]) => `${name}: ${code(line)}`),
      ),
      section(
        'Conventions',
        paths.filter((path) => STYLE_FILE.test(path)).map((path) => `Follow ${code(path)}.`),
      ),
    ]),
    'PLAN.md': page('Plan', [
      section('Marked in the code', await todosIn(workspace)) || 'Nothing is planned yet.',
    ]),
  };
}

function page(title: string, blocks: readonly string[]): string {
  return `${[`# ${oneLine(title, 80)}`, ...blocks].filter(Boolean).join('\n\n')}\n`;
}

function section(heading: string, rows: readonly string[]): string {
  if (rows.length === 0) return '';
  const more = rows.length > MOST_ROWS ? ['and more'] : [];
  return `## ${heading}\n\n${[...rows.slice(0, MOST_ROWS), ...more].map((row) => `- ${row}`).join('\n')}`;
}

function oneLine(words: string, length: number): string {
  return shorten(words.replace(/\s+/g, ' ').trim(), length);
}

function code(words: string): string {
  return words.includes('`') ? `\`\` ${oneLine(words, 100)} \`\`` : `\`${oneLine(words, 100)}\``;
}

/** Past the title, badges and markup. */
function firstParagraph(readme: string): string {
  return (
    readme.split(/\r?\n\s*\n/).find((block) => /^\p{L}/u.test(block.trim()) && !/^[=-]{3}/m.test(block)) ?? ''
  );
}

/** The most frequent first. */
function tally(values: readonly (string | undefined)[]): [string, number][] {
  const counts = new Map<string, number>();
  for (const value of values) if (value !== undefined) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1]);
}

function languagesOf(paths: readonly string[]): string {
  const counts = tally(paths.map((path) => LANGUAGES.get(posix.extname(path))));
  const main = counts.filter(([, count]) => count * 10 >= (counts[0]?.[1] ?? 0)).slice(0, 3);
  return new Intl.ListFormat('en').format(main.map(([language]) => language));
}

function layoutOf(paths: readonly string[]): string[] {
  const foldersAt = (depth: number, within: readonly string[]): string[] =>
    tally(within.map((path) => path.split('/').slice(0, -1)[depth]))
      .map(([name]) => name)
      .filter((name) => !name.startsWith('.'));
  return foldersAt(0, paths)
    .slice(0, MOST_ROWS + 1)
    .map((folder) => {
      const inside = paths.filter((path) => path.startsWith(`${folder}/`));
      const facts = [
        `${inside.length} ${inside.length === 1 ? 'file' : 'files'}`,
        languagesOf(inside),
      ].filter(Boolean);
      const parts = foldersAt(1, inside).slice(0, 8);
      return `${code(`${folder}/`)}: ${facts.join(', ')}${parts.length > 0 ? `; holds ${parts.join(', ')}` : ''}`;
    });
}

async function todosIn(workspace: Workspace): Promise<string[]> {
  const patterns = [String.raw`(//|#|/\*|--) *(TODO|FIXME)\b`];
  const { matches } = await workspace.search({
    patterns,
    regex: true,
    maxPerFile: 3,
    maxMatches: MOST_TODOS,
  });
  return matches.map(
    ({ path, line, text }) =>
      `${code(`${path}:${line}`)} ${oneLine(text.slice(text.search(/TODO|FIXME/)), 100)}`,
  );
}
