import { readSyntax, type SyntaxNode } from '../../host/syntax-tree';
import { nest, type EntryKind, type OutlineEntry, type Part } from './entry';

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

/** The outline by tree-sitter; `undefined` if no grammar fits, or the text is too large or slow to parse. */
export function syntaxOutline(path: string, text: string): Promise<OutlineEntry[] | undefined> {
  return readSyntax(path, text, (root) => nest(partsOf(root)));
}

function partsOf(root: SyntaxNode): Part[] {
  const parts: Part[] = [];
  let valueEnd = -1;
  for (const node of root.descendantsOfType([...KINDS.keys()])) {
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

function kindOf(node: SyntaxNode): EntryKind | undefined {
  const kind = KINDS.get(node.type);
  // In C, `struct point p` is a use, and has the node type of a definition.
  if (node.type.endsWith('_specifier') && !node.childForFieldName('body')) return undefined;
  if (kind !== 'variable') return kind;
  const value = node.childForFieldName('value') ?? node.childForFieldName('right');
  return FUNCTION_VALUE.test(value?.type ?? '') ? 'function' : kind;
}

function nameOf(node: SyntaxNode): string | undefined {
  let named: SyntaxNode | null = null;
  for (const field of NAME_FIELDS) named ??= node.childForFieldName(field);
  // C wraps the name in one declarator for each `*` and `()`.
  for (let inner = named; inner; inner = inner.childForFieldName('declarator')) named = inner;
  return named ? /^[&*'" ]*([\p{L}\p{N}_$#.:~?!-]{1,100})/u.exec(named.text)?.[1] : undefined;
}
