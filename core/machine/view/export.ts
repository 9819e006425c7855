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
        const text = [
          row.actor !== 'runtime' && JSON.stringify(row.arguments),
          result?.content ?? 'Not run.',
          result?.reason !== undefined && `[Now ${result.state}: ${result.reason}]`,
        ];
        return {
          kind: row.kind,
          heading: `${row.name} (${row.actor}, ${row.status})`,
          text: text.filter(Boolean).join('\n\n'),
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

const MOST_LISTED = 12;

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
  const places = evidence.map(
    ({ path, startLine, endLine }) => `${path}:${startLine}${endLine > startLine ? `-${endLine}` : ''}`,
  );
  const verdicts = checks.map(({ name, outcome }) => `${name} (${outcome.replace('_', ' ')})`);
  return [
    ...(reason === undefined ? [] : [reason]),
    ...listed('Changed', changed),
    ...listed('Checked', verdicts),
    ...listed('Read', places),
    ...remarks,
    `${turns} ${turns === 1 ? 'turn' : 'turns'}; ${usage.promptTokens} tokens read (${usage.cachedTokens} cached), ${usage.completionTokens} written`,
  ];
}

function listed(name: string, values: readonly string[]): string[] {
  const more = values.length > MOST_LISTED ? ` and ${values.length - MOST_LISTED} more` : '';
  return values.length > 0 ? [`${name}: ${values.slice(0, MOST_LISTED).join(', ')}${more}`] : [];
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
