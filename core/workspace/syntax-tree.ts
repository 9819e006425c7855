/** Parses source with tree-sitter, which is loaded on first use. */
import { createRequire } from 'node:module';
import type * as TreeSitter from '@vscode/tree-sitter-wasm';

export type SyntaxNode = TreeSitter.Node;

const MAX_PARSED_LENGTH = 1_000_000;
const MAX_PARSE_MS = 2000;
const SLICE_MS = 20;

const GRAMMARS: readonly (readonly [RegExp, string])[] = [
  [/\.[cm]?jsx?$/i, 'javascript'],
  [/\.[cm]?ts$/i, 'typescript'],
  [/\.tsx$/i, 'tsx'],
  [/\.py[iw]?$/i, 'python'],
  [/\.go$/i, 'go'],
  [/\.rs$/i, 'rust'],
  [/\.java$/i, 'java'],
  [/\.cs$/i, 'c-sharp'],
  [/\.(?:c|cc|cpp|cxx|h|hh|hpp|hxx)$/i, 'cpp'],
  [/\.(?:rb|rake)$/i, 'ruby'],
  [/\.php$/i, 'php'],
  [/\.(?:sh|bash|zsh)$/i, 'bash'],
];

let runtime: Promise<typeof TreeSitter> | undefined;
const languages = new Map<string, Promise<TreeSitter.Language>>();

export function grammarOf(path: string): string | undefined {
  return GRAMMARS.find(([extension]) => extension.test(path))?.[1];
}

/**
 * What `read` makes of the tree, whose nodes do not outlive it.
 * `undefined` if no grammar fits, or the text is too large or slow to parse.
 */
export async function readSyntax<Result>(
  path: string,
  text: string,
  read: (root: SyntaxNode) => Result,
): Promise<Result | undefined> {
  const grammar = grammarOf(path);
  if (!grammar || text.length > MAX_PARSED_LENGTH) return undefined;
  const parser = await parserFor(grammar);
  let tree: TreeSitter.Tree | null = null;
  try {
    tree = await parseInSlices(parser, text);
    return tree ? read(tree.rootNode) : undefined;
  } finally {
    tree?.delete();
    parser.delete();
  }
}

async function parserFor(grammar: string): Promise<TreeSitter.Parser> {
  const load = createRequire(__filename);
  runtime ??= (async () => {
    const library = load('@vscode/tree-sitter-wasm') as typeof TreeSitter;
    await library.Parser.init();
    return library;
  })();
  const { Language, Parser } = await runtime;
  const language =
    languages.get(grammar) ??
    Language.load(load.resolve(`@vscode/tree-sitter-wasm/wasm/tree-sitter-${grammar}.wasm`));
  languages.set(grammar, language);
  return new Parser().setLanguage(await language);
}

/** A parser that was interrupted resumes where it stopped, so other work can run in between. */
async function parseInSlices(parser: TreeSitter.Parser, text: string): Promise<TreeSitter.Tree | null> {
  const deadline = performance.now() + MAX_PARSE_MS;
  while (performance.now() < deadline) {
    const pause = performance.now() + SLICE_MS;
    const tree = parser.parse(text, null, { progressCallback: () => performance.now() > pause });
    if (tree) return tree;
    await new Promise(setImmediate);
  }
  return null;
}
