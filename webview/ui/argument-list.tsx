import type { JSX } from 'preact';
import type { Arguments } from '../../core/internal';
import { revealed } from '../format';

export function ArgumentList({ values }: { values: Arguments }): JSX.Element {
  return (
    <dl class="arguments">
      {Object.entries(values).map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{revealed(typeof value === 'string' ? value : JSON.stringify(value))}</dd>
        </div>
      ))}
    </dl>
  );
}
