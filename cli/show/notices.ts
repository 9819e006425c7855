import { describeDestination, type Session } from '../../core/internal';
import { err } from '../terminal';

const shown = new Set<string>();

/** Where code goes, and what is wrong with skills and servers. Each is said once in a run of Reins. */
export async function showNotices(session: Session): Promise<void> {
  const { destination, problems } = await session.status();
  for (const notice of [...(destination ? [describeDestination(destination)] : []), ...problems]) {
    if (!shown.has(notice)) err.line(notice, 'yellow');
    shown.add(notice);
  }
}
