import type { Evidence, Excerpt } from '../context/item';
import { estimateTokens } from '../context/size';
import { gitDiff } from '../host/git';

interface Row {
  readonly path: string;
  readonly text: string;
  /** In the file as it now is; a removed line has that of the line after it. */
  readonly line: number;
}

const LONGEST_LINE = 400;

/** A git diff with the new line numbers, in parts of at most `budget` tokens, cut between hunks where it can be. */
export async function diffParts(
  root: string,
  secrets: readonly string[],
  scope: Parameters<typeof gitDiff>[1],
  budget: number,
): Promise<Excerpt[]> {
  const files = await gitDiff(root, scope, secrets);
  const parts: Row[][][] = [];
  let left = 0;
  for (const hunk of files.flatMap(({ path, patch }) => hunksOf(path, patch))) {
    for (const piece of piecesOf(hunk, budget)) {
      const cost = costOf(piece);
      if (cost > left) {
        parts.push([]);
        left = budget;
      }
      parts.at(-1)?.push(piece);
      left -= cost;
    }
  }
  return parts.map((hunks, index) => {
    const label = parts.length > 1 ? `git diff, part ${index + 1} of ${parts.length}` : 'git diff';
    return {
      label,
      content: [`${label}:`, ...hunks.map(textOf)].join('\n'),
      evidence: hunks.flatMap(evidenceOf),
    };
  });
}

function hunksOf(path: string, patch: string): Row[][] {
  const hunks: Row[][] = [];
  let line = 0;
  for (const text of patch.split(/\r?\n/)) {
    const start = /^@@ -\S+ \+(\d+)/.exec(text)?.[1];
    if (start !== undefined) {
      hunks.push([]);
      line = Number(start);
    } else if (hunks.length > 0 && /^[-+ ]/.test(text)) {
      const body = text.length > LONGEST_LINE ? `${text.slice(1, LONGEST_LINE)}… (line cut)` : text.slice(1);
      const removed = text.startsWith('-');
      hunks
        .at(-1)
        ?.push({ path, line: Math.max(1, line), text: `${text[0]}${removed ? '' : line}| ${body}` });
      if (!removed) line += 1;
    }
  }
  return hunks.length > 0
    ? hunks
    : [[{ path, line: 1, text: '(no text changes: binary, renamed or empty)' }]];
}

function piecesOf(hunk: Row[], budget: number): Row[][] {
  const pieces: Row[][] = [];
  let left = 0;
  for (const row of hunk) {
    const cost = estimateTokens(row.text) + 1;
    if (cost > left) {
      pieces.push([]);
      left = budget - estimateTokens(row.path) - 2;
    }
    pieces.at(-1)?.push(row);
    left -= cost;
  }
  return pieces;
}

function textOf(rows: readonly Row[]): string {
  return [rows[0]?.path, ...rows.map(({ text }) => text)].join('\n');
}

function costOf(rows: readonly Row[]): number {
  return estimateTokens(textOf(rows)) + 1;
}

function evidenceOf(rows: readonly Row[]): Evidence[] {
  const [first] = rows;
  return first ? [{ path: first.path, startLine: first.line, endLine: rows.at(-1)?.line ?? first.line }] : [];
}
