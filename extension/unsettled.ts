import { readdirSync } from 'node:fs';
import path from 'node:path';

function entriesOf(...parts: string[]): string[] {
  try {
    return readdirSync(path.join(...parts));
  } catch {
    return [];
  }
}

/**
 * Whether any journal holds a change set that is not settled. This only decides if the core is worth
 * loading at start-up; its recovery then looks properly.
 */
export function hasUnsettledChanges(stateDir: string): boolean {
  const journals = path.join(stateDir, 'journal');
  return entriesOf(journals).some((workspace) =>
    ['writing', 'written'].some((stage) => entriesOf(journals, workspace, stage).length > 0),
  );
}
