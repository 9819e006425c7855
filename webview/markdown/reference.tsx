import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { listen, post } from '../host';
import { FileLink, type Target } from '../ui/file-link';

/** The last answers, so that a link does not flicker when its row is drawn anew. */
const known = new Map<string, boolean>();
const unasked = new Set<string>();

function ask(path: string): void {
  if (unasked.size === 0) {
    setTimeout(() => {
      post({ type: 'references.query', paths: [...unasked] });
      unasked.clear();
    });
  }
  unasked.add(path);
}

/** A link if the file exists. A place that a model made up stays plain text. */
export function Reference({ to, children }: { to: Target; children: ComponentChildren }): JSX.Element {
  const [, redraw] = useState({});
  useEffect(() => {
    ask(to.path);
    const stop = listen('references', ({ exists }) => {
      if (!Object.hasOwn(exists, to.path)) return;
      known.set(to.path, exists[to.path] === true);
      stop();
      redraw({});
    });
    return stop;
  }, [to.path]);
  return known.get(to.path) ? <FileLink to={to}>{children}</FileLink> : <>{children}</>;
}
