import { type Difference, differences, withoutEnd } from '../base/lines';
import { shorten } from '../context/tokens';
import { abridge, LONG_LINE } from '../workspace/long-lines';

const CONTEXT_LINES = 3;
const LONGEST_REMOVAL = 10_000;

/** Differences near enough to be judged as one, and the range that they cover together. */
export interface Cluster extends Difference {
  readonly parts: readonly Difference[];
}

export function clustersOf(
  before: readonly string[],
  after: readonly string[],
  maxGap = CONTEXT_LINES,
): Cluster[] {
  const clusters: (Difference & { parts: Difference[] })[] = [];
  for (const part of differences(before, after)) {
    const last = clusters.at(-1);
    if (last && part.oldStart - last.oldEnd <= maxGap) {
      last.parts.push(part);
      clusters[clusters.length - 1] = { ...last, oldEnd: part.oldEnd, newEnd: part.newEnd };
    } else {
      clusters.push({ ...part, parts: [part] });
    }
  }
  return clusters;
}

export interface Drawing {
  readonly cluster: Cluster;
  readonly oldStart: number;
  readonly newStart: number;
  readonly lines: string[];
}

/** Each cluster as unified diff lines, numbered from 1. No line of context is in two of them. */
export function draw(
  clusters: readonly Cluster[],
  before: readonly string[],
  after: readonly string[],
): Drawing[] {
  let drawn = 0;
  return clusters.map((cluster, index) => {
    const from = Math.max(drawn, cluster.oldStart - CONTEXT_LINES);
    const next = clusters[index + 1];
    const limit = next ? Math.floor((cluster.oldEnd + next.oldStart) / 2) : before.length;
    drawn = Math.min(limit, cluster.oldEnd + CONTEXT_LINES);
    const body = cluster.parts.flatMap((part, at) => [
      ...context(before.slice(cluster.parts[at - 1]?.oldEnd ?? from, part.oldStart)),
      ...change(before.slice(part.oldStart, part.oldEnd), after.slice(part.newStart, part.newEnd)),
    ]);
    const lines = body.concat(context(before.slice(cluster.oldEnd, drawn)));
    return { cluster, oldStart: from + 1, newStart: cluster.newStart - cluster.oldStart + from + 1, lines };
  });
}

/** The text of `before` with some of its differences from `after` carried out. */
export function carryOut(
  chosen: readonly Difference[],
  before: readonly string[],
  after: readonly string[],
): string {
  let [text, at] = ['', 0];
  for (const { oldStart, oldEnd, newStart, newEnd } of chosen) {
    text += before.slice(at, oldStart).join('') + after.slice(newStart, newEnd).join('');
    at = oldEnd;
  }
  return text + before.slice(at).join('');
}

function context(lines: readonly string[]): string[] {
  return lines.map((line) => ` ${shorten(withoutEnd(line), LONG_LINE)}`);
}

/** What would be written is never cut: only what stays of a long line, and the end of a long removal. */
function change(before: readonly string[], after: readonly string[]): string[] {
  const { removed, added } = abridge(before.map(withoutEnd), after.map(withoutEnd));
  return [...removed.map((line) => `-${shorten(line, LONGEST_REMOVAL)}`), ...added.map((line) => `+${line}`)];
}
