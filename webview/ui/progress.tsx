import type { JSX } from 'preact';
import { percent } from '../format';

export function Progress({
  label,
  done,
  total,
}: {
  label: string;
  done: number;
  total: number;
}): JSX.Element {
  return (
    <div class="progress" role="progressbar" aria-label={label} aria-valuenow={done} aria-valuemax={total}>
      <div style={{ width: percent(done, total) }} />
    </div>
  );
}
