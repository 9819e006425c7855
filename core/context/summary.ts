/** What stands in for items that left: lines made of the log's facts, each traceable to its item. */
import { headline, type Item } from './item';

const PROMPT_GIST = 200;
const ANSWER_GIST = 300;

/** The lines that a summary of earlier turns has for an item. */
export function summaryLines({ kind, source, label, content, metadata }: Item): string[] {
  const gist = (length: number): string =>
    headline(content.slice(0, 4 * length).replace(/\s+/g, ' '), length);
  if (metadata.noteKind === 'compaction') return content.split('\n');
  if (kind === 'user' || (kind === 'note' && source === 'user')) return [`User: ${gist(PROMPT_GIST)}`];
  if (kind === 'assistant' && source === 'model') return [`- Answer: ${gist(ANSWER_GIST)}`];
  if (kind === 'attachment') return [`- Attached: ${label}`];
  return kind === 'tool_result' ? [`- ${source} ${label}${metadata.failed ? ' (failed)' : ''}`] : [];
}

const CHANGED = '- Changed: ';

export function changedLine(path: string): string {
  return CHANGED + path;
}

/** A summary once an item in it has been revised or withheld. Lines that the user reworded are theirs, and stay. */
export function resummarized(summary: string, before: Item, after: Item): string {
  const old = summaryLines(before);
  const isKept = after.state === 'active' || after.decidedBy !== 'user';
  const names = ({ kind, content }: Item, line: string): boolean =>
    kind === 'tool_call' && line.startsWith(CHANGED) && content.includes(line.slice(CHANGED.length));
  let fresh = isKept ? summaryLines(after) : [];
  const lines: string[] = [];
  for (const line of summary.split('\n')) {
    if (old.includes(line)) {
      lines.push(...fresh);
      fresh = [];
    } else if (!names(before, line) || (isKept && names(after, line))) lines.push(line);
  }
  return lines.join('\n');
}

const VERBS: Readonly<Record<string, string>> = {
  search: 'Read',
  read_file: 'Read',
  apply_patch: 'Edited',
  create_file: 'Edited',
  move_file: 'Edited',
  delete_file: 'Edited',
  run_verification: 'Checked',
};
const MOST_NAMES = 8;

/** What the evicted results came to, in a few lines, and the ids of those that it names. */
export function runSummary(evicted: readonly Item[]): { content: string; quotes: string[] } {
  const verbOf = ({ kind, source, state, metadata }: Item): string | undefined => {
    const verb = VERBS[source];
    if (kind === 'passage') return state === 'elided' && metadata.evidence?.length ? verb : undefined;
    return kind === 'tool_result' && (!metadata.failed || verb === 'Checked') ? verb : undefined;
  };
  const lines: string[] = [];
  const quotes: string[] = [];
  for (const verb of new Set(Object.values(VERBS))) {
    const items = evicted.filter((item) => verbOf(item) === verb);
    const named = [...new Map(items.map(({ label, id }) => [label, id]))].slice(-MOST_NAMES);
    if (named.length > 0) lines.push(`${verb} earlier: ${named.map(([label]) => label).join(', ')}.`);
    quotes.push(...named.map(([, id]) => id));
  }
  return { content: lines.join('\n'), quotes };
}
