import type { ComponentChildren, JSX } from 'preact';
import { ignoreRepeatedClick } from './clicks';
import { Icon } from './icon';

interface CardProps {
  readonly icon: string;
  readonly title: string;
  readonly aside?: ComponentChildren;
  readonly children: ComponentChildren;
}

/** Something that waits for the user. It never takes the focus, so a key meant for the editor approves nothing. */
export function Card({ icon, title, aside, children }: CardProps): JSX.Element {
  return (
    <section class="card" aria-label={title} onClickCapture={ignoreRepeatedClick}>
      <header>
        <Icon name={icon} />
        <h2>{title}</h2>
        {aside}
      </header>
      {children}
    </section>
  );
}
