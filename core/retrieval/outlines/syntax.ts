import { createRequire } from 'node:module';
import type * as TreeSitter from '@vscode/tree-sitter-wasm';
import { nest, type EntryKind, type OutlineEntry, type Part } from './entry';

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

/** The grammars name their nodes alike, so one table serves them all. */
const NODE_TYPES: readonly (readonly [EntryKind, string])[] = [
  [
    'function',
    'function_declaration generator_function_declaration function_definition function_item ' +
      'method_definition method_declaration constructor_declaration method singleton_method',
  ],
  [
    'class',
    'class_declaration abstract_class_declaration class_definition class_specifier class impl_item ' +
      'struct_item struct_specifier struct_declaration record_declaration trait_item trait_declaration',
  ],
  [
    'type',
    'interface_declaration type_alias_declaration type_spec type_item ' +
      'enum_declaration enum_item enum_specifier',
  ],
  ['module', 'internal_module module mod_item namespace_declaration namespace_definition'],
  [
    'variable',
    'variable_declarator assignment_expression assignment pair field_definition ' +
      'public_field_definition const_spec var_spec const_item static_item',
  ],
];
const KINDS = new Map(NODE_TYPES.flatMap(([kind, types]) => types.split(' ').map((type) => [type, kind])));
const FUNCTION_VALUE = /^(?:arrow_function|function_expression|generator_function|lambda)$/;
const NAME_FIELDS = ['name', 'declarator', 'left', 'key', 'property', 'type'];

let runtime: Promise<typeof TreeSitter> | undefined;
const languages = new Map<string, Promise<TreeSitter.Language>>();

/** The outline by tree-sitter; `undefined` if no grammar fits, or the text is too large or slow to parse. */
export async function syntaxOutline(path: string, text: string): Promise<OutlineEntry[] | undefined> {
  const grammar = GRAMMARS.find(([extension]) => extension.test(path))?.[1];
  if (!grammar || text.length > MAX_PARSED_LENGTH) return undefined;
  const parser = await parserFor(grammar);
  let tree: TreeSitter.Tree | null = null;
  try {
    tree = await parseInSlices(parser, text);
    return tree ? nest(partsOf(tree)) : undefined;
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

function partsOf(tree: TreeSitter.Tree): Part[] {
  const parts: Part[] = [];
  let valueEnd = -1;
  for (const node of tree.rootNode.descendantsOfType([...KINDS.keys()])) {
    const kind = node && kindOf(node);
    // Variables inside a function or another variable's value are detail, not structure.
    if (!kind || (kind === 'variable' && node.startIndex < valueEnd)) continue;
    const name = nameOf(node);
    if (!name) continue;
    if (kind === 'function' || kind === 'variable') valueEnd = Math.max(valueEnd, node.endIndex);
    const { row, column } = node.endPosition;
    parts.push({ name, kind, startLine: node.startPosition.row + 1, endLine: column === 0 ? row : row + 1 });
  }
  return parts;
}

function kindOf(node: TreeSitter.Node): EntryKind | undefined {
  const kind = KINDS.get(node.type);
  // In C, `struct point p` is a use, and has the node type of a definition.
  if (node.type.endsWith('_specifier') && !node.childForFieldName('body')) return undefined;
  if (kind !== 'variable') return kind;
  const value = node.childForFieldName('value') ?? node.childForFieldName('right');
  return FUNCTION_VALUE.test(value?.type ?? '') ? 'function' : kind;
}

function nameOf(node: TreeSitter.Node): string | undefined {
  let named: TreeSitter.Node | null = null;
  for (const field of NAME_FIELDS) named ??= node.childForFieldName(field);
  // C wraps the name in one declarator for each `*` and `()`.
  for (let inner = named; inner; inner = inner.childForFieldName('declarator')) named = inner;
  return named ? /^[&*'" ]*([\p{L}\p{N}_$#.:~?!-]{1,100})/u.exec(named.text)?.[1] : undefined;
}
