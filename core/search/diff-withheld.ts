/** Takes the lines that the user withheld out of a part of a diff. */
import type { Evidence, Excerpt } from '../context/item';
import { bringsBack, lineIn, type Withdrawal } from '../context/withheld';

const WITHHELD = '[withheld]';

export interface Sifted {
  /** Without evidence if no change is left in it. */
  readonly part: Excerpt;
  /** The items whose lines were taken out. */
  readonly ids: readonly string[];
}

export function withoutWithheld(part: Excerpt, withdrawals: readonly Withdrawal[]): Sifted {
  const ids = new Set<string>();
  const kept = hunksIn(part).flatMap((hunk) => {
    const excerpt = { content: hunk.rows.join('\n'), evidence: [hunk.place] };
    const apt = withdrawals.filter((each) => bringsBack(excerpt, each));
    const rows = hunk.rows.map((row, index) => {
      const owner = index > 0 ? apt.find(({ lines }) => lines.has(lineIn(row))) : undefined;
      if (!owner) return row;
      ids.add(owner.item.id);
      return row.slice(0, row.indexOf('|') + 1).concat(' ', WITHHELD);
    });
    const hasChange = rows.slice(1).some((row) => /^[+-]/.test(row) && !['', WITHHELD].includes(lineIn(row)));
    return apt.length === 0 || hasChange ? [{ ...hunk, rows }] : [];
  });
  if (ids.size === 0) return { part, ids: [] };
  const content = [`${part.label}:`, ...kept.flatMap(({ rows }) => rows)].join('\n');
  return { part: { label: part.label, content, evidence: kept.map(({ place }) => place) }, ids: [...ids] };
}

/** Each begins with its path, and has one evidence. */
function hunksIn({ content, evidence = [] }: Excerpt): { place: Evidence; rows: string[] }[] {
  const hunks: ReturnType<typeof hunksIn> = [];
  for (const row of content.split('\n').slice(1)) {
    const place = evidence[hunks.length];
    if (place && row === place.path.split('\n')[0]) hunks.push({ place, rows: [] });
    hunks.at(-1)?.rows.push(row);
  }
  return hunks;
}
