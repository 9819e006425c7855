/** Python's grammar in tree-sitter forgives wrong indentation, which is how edits most often break it. */
import type { SyntaxNode } from '../../workspace/syntax-tree';
import type { Fault } from './problem';

const CLAUSES = ['elif_clause', 'else_clause', 'except_clause', 'finally_clause'];

export function indentationFaults(root: SyntaxNode): Fault[] {
  const nodes = root.descendantsOfType(['module', 'block', 'return_statement', ...CLAUSES]);
  return nodes.flatMap((node) => (node && faultOf(node)) ?? []);
}

function faultOf(node: SyntaxNode): Fault | undefined {
  if (node.type === 'return_statement')
    return isInFunction(node) ? undefined : at(node, '"return" is outside a function');
  if (!CLAUSES.includes(node.type)) return blockFault(node);
  return columnOf(node) === columnOf(node.parent)
    ? undefined
    : at(node, 'the indentation does not match the statement that this line continues');
}

function blockFault(block: SyntaxNode): Fault | undefined {
  const statements = block.namedChildren.filter((child): child is SyntaxNode => child?.isExtra === false);
  if (block.parent && statements.length === 0)
    return at(block.parent, 'an indented block must follow this line');
  const column = block.parent ? columnOf(statements[0]) : 0;
  const stray = statements.find(
    (statement, index) =>
      statement.startPosition.row !== statements[index - 1]?.endPosition.row &&
      columnOf(statement) !== column,
  );
  return stray && at(stray, 'the indentation does not match the lines before');
}

function isInFunction(node: SyntaxNode): boolean {
  let outer = node.parent;
  while (outer && outer.type !== 'function_definition' && outer.type !== 'class_definition')
    outer = outer.parent;
  return outer?.type === 'function_definition';
}

function columnOf(node: SyntaxNode | null | undefined): number | undefined {
  return node?.startPosition.column;
}

function at(node: SyntaxNode, what: string): Fault {
  return { line: node.startPosition.row + 1, message: `Syntax error: ${what}.` };
}
