/** Data and build files: which reader takes which name, and how strictly. */
import { posix } from 'node:path';
import { jsonFaults, jsoncFaults, jsonLinesFaults } from './json';
import { makefileFaults } from './makefile';
import { notebookFaults } from './notebook';
import type { Dialect, Fault } from './problem';
import { asTemplate, hasPlaceholder } from './templates';
import { tomlFaults } from './toml';
import { yamlFaults, yamlSyntaxFaults } from './yaml';

interface Format {
  /** Tested on the file's name. */
  readonly name: RegExp;
  /** The strictest first. */
  readonly dialects: readonly Dialect[];
  /** Whether a file may be a template: always, or only if it is new or had a placeholder before. */
  readonly template?: 'always' | 'as before';
}

const JSON_FILE: Format = {
  name: /\.(?:json|geojson|topojson|jsonld|webmanifest|har|avsc|gltf|sarif|arb|tfstate|(?:[cm]?[jt]s|css)\.map)$|^(?:composer|Pipfile|flake|deno)\.lock$/i,
  dialects: [jsonFaults, jsoncFaults],
  template: 'as before',
};
const JSON_WITH_COMMENTS: Format = {
  name: /\.(?:jsonc|code-workspace|code-snippets)$|^\.(?:jshintrc|swcrc)$|^bun\.lock$/i,
  dialects: [jsoncFaults],
  template: 'as before',
};
/** Paths of JSON files whose readers take comments and trailing commas. */
const LENIENT =
  /(?:^|\/)(?:\.vscode\/|\.devcontainer\/|(?:[tj]sconfig|deno|biome|turbo|pyrightconfig|appsettings|\.)[^/]*$)/i;

const FORMATS: readonly Format[] = [
  JSON_FILE,
  JSON_WITH_COMMENTS,
  { name: /\.(?:jsonl|ndjson|jsonlines)$/i, dialects: [jsonLinesFaults] },
  { name: /\.ipynb$/i, dialects: [notebookFaults, jsonFaults] },
  {
    name: /\.(?:ya?ml|cff)$|^\.clang(?:d|-format|-tidy)$/i,
    dialects: [yamlFaults, yamlSyntaxFaults],
    // Helm and its like keep their templates under this name, and a plain file often becomes one.
    template: 'always',
  },
  {
    name: /\.toml$|^Pipfile$|^(?:Cargo|poetry|pdm|uv)\.lock$/i,
    dialects: [tomlFaults],
    template: 'as before',
  },
  { name: /^(?:GNU)?makefile(?:\.(?:am|in|inc|common))?$|\.(?:mk|make)$/i, dialects: [makefileFaults] },
];

/** Holds the file to the strictest dialect that it was written in. `undefined`: it is of none of these formats. */
export async function formatFaults(
  path: string,
  before: string,
  after: string,
): Promise<Fault[] | undefined> {
  const format = formatOf(path);
  if (!format) return undefined;
  const isNew = before.trim() === '';
  const mayBeTemplate =
    format.template === 'always' || (format.template && (isNew || hasPlaceholder(before)));
  try {
    for (const plain of format.dialects) {
      const dialect = mayBeTemplate ? asTemplate(plain) : plain;
      if (isNew || (await dialect(before)).length === 0) return await dialect(after);
    }
  } catch (error) {
    // Nested deeper than the parser's stack.
    if (!(error instanceof RangeError)) throw error;
  }
  return [];
}

function formatOf(path: string): Format | undefined {
  const format = FORMATS.find(({ name }) => name.test(posix.basename(path)));
  return format === JSON_FILE && LENIENT.test(path) ? JSON_WITH_COMMENTS : format;
}
