/** A session as a document. What a model, a file or a tool said is text in it, never markup. */
import type { Session } from '../session';
import type { TaskResult, TranscriptRow } from '../views';

interface Section {
  readonly kind: TranscriptRow['kind'];
  readonly heading: string;
  readonly text: string;
}

function sectionsOf(session: Session): Section[] {
  return session.transcript().map((row): Section => {
    switch (row.kind) {
      case 'sources': {
        const lines = row.sources.map(
          ({ label, reason, sent }) => `${label}: ${reason}${sent ? '' : ' (not sent)'}`,
        );
        return { kind: row.kind, heading: 'Context', text: lines.join('\n') };
      }
      case 'call': {
        const result = row.result && session.item(row.result.item);
        const amended = result && result.state !== 'active' ? `, ${result.reason ?? result.state}` : '';
        const args = row.actor === 'runtime' ? [] : [JSON.stringify(row.arguments)];
        const heading = `${row.name} (${row.actor}, ${row.status})`;
        return {
          kind: row.kind,
          heading,
          text: [...args, result?.content ?? 'Not run.', amended && `[${amended.slice(2)}]`]
            .filter(Boolean)
            .join('\n\n'),
        };
      }
      case 'result':
        return {
          kind: row.kind,
          heading: `Result: ${row.result.status}`,
          text: resultLines(row.result).join('\n'),
        };
      default:
        return { kind: row.kind, heading: HEADINGS[row.kind], text: row.text };
    }
  });
}

const HEADINGS = { user: 'User', answer: 'Model', reasoning: 'Reasoning', note: 'Note to the model' };

/** A result in plain lines, without its answer. */
export function resultLines({
  reason,
  evidence,
  changed,
  checks,
  remarks,
  turns,
  usage,
}: TaskResult): string[] {
  const list = (name: string, values: readonly string[]): string[] =>
    values.length > 0 ? [`${name}: ${values.join(', ')}`] : [];
  return [
    ...(reason === undefined ? [] : [reason]),
    ...list(
      'Read',
      evidence
        .slice(0, 12)
        .map(({ path, startLine, endLine }) => `${path}:${startLine}-${endLine}`)
        .concat(evidence.length > 12 ? [`and ${evidence.length - 12} more`] : []),
    ),
    ...list('Changed', changed),
    ...list(
      'Checked',
      checks.map(({ name, outcome }) => `${name} (${outcome.replace('_', ' ')})`),
    ),
    ...remarks,
    `${turns} ${turns === 1 ? 'turn' : 'turns'}; ${usage.promptTokens} tokens read (${usage.cachedTokens} cached), ${usage.completionTokens} written`,
  ];
}

function subtitleOf({ settings: { model } }: Session): string {
  return `${model.model}, ${model.protocol} protocol, window ${model.window}`;
}

export function exportMarkdown(session: Session): string {
  const escaped = (text: string): string => text.replace(/[\\`*_[\]<>&!#|~]/g, '\\$&').replace(/\s+/g, ' ');
  const fenced = (text: string): string => {
    let longest = 2;
    for (const [run] of text.matchAll(/`+/g)) longest = Math.max(longest, run.length);
    const fence = '`'.repeat(longest + 1);
    return `${fence}text\n${text}\n${fence}`;
  };
  return `${[
    `# ${escaped(session.state.title || 'Reins session')}`,
    escaped(subtitleOf(session)),
    ...sectionsOf(session).flatMap(({ heading, text }) => [`## ${escaped(heading)}`, fenced(text)]),
  ].join('\n\n')}\n`;
}

const STYLE = `
:root { color-scheme: light dark; --line: color-mix(in srgb, currentColor 20%, transparent); }
body { font: 15px/1.55 system-ui, sans-serif; max-width: 50rem; margin: 2rem auto; padding: 0 1rem; }
summary { cursor: pointer; font-size: 0.85rem; font-weight: 600; opacity: 0.7; }
details { margin: 0.8rem 0; padding: 0.2rem 0.9rem; border-left: 3px solid var(--line); }
details.user { border-color: #3b82f6; background: #3b82f614; }
details.answer { border-color: #22a06b; }
pre, code { font: 13px/1.45 ui-monospace, monospace; white-space: pre-wrap; overflow-wrap: anywhere; }`;

export async function exportHtml(session: Session): Promise<string> {
  const { default: MarkdownIt } = await import('markdown-it');
  const markdown = new MarkdownIt({ html: false }).disable(['image', 'link', 'autolink', 'reference']);
  const escaped = (text: string): string => markdown.utils.escapeHtml(text);
  const title = escaped(session.state.title || 'Reins session');
  const sections = sectionsOf(session).map(({ kind, heading, text }) => {
    const body = kind === 'answer' ? markdown.render(text) : `<pre>${escaped(text)}</pre>`;
    const open = kind === 'call' || kind === 'reasoning' ? '' : ' open';
    return `<details class="${kind}"${open}><summary>${escaped(heading)}</summary>${body}</details>`;
  });
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width">
<title>${title}</title>
<style>${STYLE}</style>
<h1>${title}</h1>
<p>${escaped(subtitleOf(session))}</p>
${sections.join('\n')}
</html>
`;
}
