import type { ComponentChild, JSX } from 'preact';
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

  const html = useWorthColouring(code) ? highlight(code, language) : undefined;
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

const SHORT_CODE = 2000;
const SETTLE_MS = 400;

/** Colouring starts over with every streamed piece, so a long block waits until it has stopped growing. */
function useWorthColouring(code: string): boolean {
  const [settled, setSettled] = useState(code);
  const short = code.length <= SHORT_CODE;
  useEffect(() => {
    if (short) return;
    const timer = setTimeout(() => setSettled(code), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [code, short]);
  return short || settled === code;
}

function spans(parent: Node): ComponentChild[] {
  return [...parent.childNodes].map((node) =>
    node instanceof Element ? <span class={node.className}>{spans(node)}</span> : node.textContent,
  );
}
