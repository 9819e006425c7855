import { type ComponentChild, type JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { post } from '../host';
import { IconButton } from '../ui/icon';
import { highlight } from './highlight';
import { sanitize } from './sanitize';

const CONFIRMATION_MS = 1500;

export function CodeBlock({ code, language }: { code: string; language: string }): JSX.Element {
  const [copied, setCopied] = useState(false);
  useEffect(() => {
    if (!copied) return;
    const timer = setTimeout(() => setCopied(false), CONFIRMATION_MS);
    return () => clearTimeout(timer);
  }, [copied]);

  const html = highlight(code, language);
  const copy = (): void => {
    post({ type: 'copy', text: code });
    setCopied(true);
  };
  return (
    <div class="code-block">
      <pre tabIndex={0}>
        <code>{html === undefined ? code : spans(sanitize(html))}</code>
      </pre>
      <IconButton icon={copied ? 'check' : 'copy'} label={copied ? 'Copied' : 'Copy code'} onClick={copy} />
    </div>
  );
}

function spans(parent: Node): ComponentChild[] {
  return [...parent.childNodes].map((node) =>
    node instanceof Element ? <span class={node.className}>{spans(node)}</span> : node.textContent,
  );
}
