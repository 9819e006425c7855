/** Reads the errors out of a syntax tree, and leaves out those that may be the grammar's own. */
import type { SyntaxNode } from '../../workspace/syntax-tree';
import type { Fault } from './problem';
import { indentationFaults } from './python';

const SCRIPT_GAPS =
  /\b(?:using|accessor) \w|\b(?:with|assert) \{|\bimport (?:defer|source) |\bexport \w+ from\b/;
const TYPE_GAPS =
  /\bimport\(|\bexport (?:type \*|default (?:async )?function ?[(<])|[<,] ?(?:in|out) \w|^\s*(?:in|out) \w|\bglobal \{|\babstract(?: override\b|\??:)|\bkeyof readonly\b|^\s*<\w+(?:>\(|,| extends)/;
const JSX_GAPS = /&(?![&=])/;

/**
 * The grammars that are believed, each with the valid lines that it is known to stumble over.
 * Macros and dialects defeat the others too often, so there only a bracket without its partner counts.
 */
const GAPS: Readonly<Record<string, readonly RegExp[] | undefined>> = {
  javascript: [SCRIPT_GAPS, JSX_GAPS],
  typescript: [SCRIPT_GAPS, TYPE_GAPS],
  tsx: [SCRIPT_GAPS, TYPE_GAPS, JSX_GAPS],
  python: [/^\s*(?:class|def|async def|type) \w+\[|[[:] ?\*|\bt["']/],
  go: [/\btype \w+\[|\bnew\(/],
  java: [/\bcase\b|\bimport module\b|@\w+ ?\.\.\./],
};

/** The grammar of C loses round and square brackets in macros. */
const BRACES = new Map([['{', '}']]);
const BRACKETS = new Map(
  Object.entries({ '(': ')', '[': ']', '{': '}', '${': '}', '#{': '}', '#[': ']', '%w(': ')', '%i(': ')' }),
);

export function treeFaults(root: SyntaxNode, text: string, grammar: string): Fault[] {
  if (!root.hasError) return grammar === 'python' ? indentationFaults(root) : [];
  // A shell's `case` and a preprocessor's branches leave brackets unpaired; Flow is not JavaScript.
  if (grammar === 'bash' || /^[ \t]*#[ \t]*el(?:se|if)\b|@flow\b/m.test(text)) return [];
  const bracket = unpairedBracket(root, grammar === 'cpp' ? BRACES : BRACKETS);
  if (bracket) return [bracket];
  const gaps = GAPS[grammar];
  if (!gaps) return [];
  const lines = text.split('\n');
  const errors = errorNodes(root);
  const isGap = ({ startPosition, endPosition }: SyntaxNode): boolean =>
    lines.slice(startPosition.row, endPosition.row + 1).some((line) => gaps.some((gap) => gap.test(line)));
  // The parser's recovery from one gap can show as errors anywhere after it.
  return errors.some(isGap) ? [] : errors.map(faultOf);
}

/** The innermost nodes that are in error. */
function errorNodes(root: SyntaxNode): SyntaxNode[] {
  const found: SyntaxNode[] = [];
  const open = [root];
  for (let node; (node = open.pop());) {
    const inner = node.children.filter((child): child is SyntaxNode => child?.hasError === true);
    if (inner.length === 0) found.push(node);
    for (const child of inner) open.push(child);
  }
  return found;
}

function faultOf(node: SyntaxNode): Fault {
  const line = node.startPosition.row + 1;
  if (node.isMissing)
    return { line, message: `Syntax error: ${node.isNamed ? node.type : `"${node.type}"`} is missing.` };
  const [start = ''] = node.text.trim().slice(0, 40).split('\n');
  return { line, message: `Syntax error at "${start}".` };
}

/** By the parser's tokens, so that brackets in strings and comments do not count. */
function unpairedBracket(root: SyntaxNode, closers: ReadonlyMap<string, string>): Fault | undefined {
  const open: SyntaxNode[] = [];
  for (const token of root.descendantsOfType([...closers.keys(), ...closers.values()])) {
    if (!token || token.isMissing) continue;
    if (closers.has(token.type)) {
      open.push(token);
      continue;
    }
    const opener = open.pop();
    if (closers.get(opener?.type ?? '') === token.type) continue;
    const partner = opener
      ? `does not close the "${opener.type}" of line ${opener.startPosition.row + 1}`
      : 'closes nothing';
    return { line: token.startPosition.row + 1, message: `Syntax error: "${token.type}" ${partner}.` };
  }
  const last = open.at(-1);
  return (
    last && { line: last.startPosition.row + 1, message: `Syntax error: "${last.type}" is never closed.` }
  );
}
