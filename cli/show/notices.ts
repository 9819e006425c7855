import { describeDestination, type Session } from '../../core/internal';
import { err } from '../terminal';

const shown = new Set<string>();

/** Where code goes, secrets that are about to go with it, and what is wrong with skills and servers. */
export async function showNotices(session: Session): Promise<void> {
  const { destination, problems } = await session.status();
  const unsent = session.state.items.slice(session.state.seen).filter(({ state }) => state === 'active');
  warn([
    ...(destination ? [describeDestination(destination)] : []),
    ...unsent.flatMap(({ metadata }) => metadata.warning ?? []),
    ...problems,
  ]);
}

/** Each is said once in a run of Reins. */
export function warn(notices: readonly string[]): void {
  for (const notice of notices) {
    if (!shown.has(notice)) err.line(notice, 'yellow');
    shown.add(notice);
  }
}
