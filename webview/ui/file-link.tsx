import type { ComponentChildren, JSX } from 'preact';
import type { Location } from '../../core/internal';
import { post } from '../host';

export interface Target {
  readonly path: string;
  readonly line?: number;
  readonly endLine?: number;
}

export function targetOf({ path, startLine, endLine }: Location): Target {
  return { path, line: startLine, endLine };
}

export function FileLink({ to, children }: { to: Target; children: ComponentChildren }): JSX.Element {
  return (
    <a
      class="file-link"
      href="#"
      title={`Open ${to.path}`}
      onClick={(event) => {
        event.preventDefault();
        // VS Code would otherwise follow the link too, to the top of the page.
        event.stopPropagation();
        post({ type: 'file.open', ...to });
      }}
    >
      {children}
    </a>
  );
}
