/** Runs of the real runners, as test/live/toolchains.test.ts records them. */
import { join } from 'node:path';
import type { Check } from '../../core/workspace/ports';

export function recordingOf(title: string): string {
  return join(__dirname, '../core/changes/check-runs', `${title.replace(/\W+/g, '-')}.json`);
}

/** Where a prepared check has told its runner to write. */
export function reportFileOf({ command, environment = {} }: Check): string | undefined {
  return /[^\s="']*reins-report-\w+.report/.exec([command, ...Object.values(environment)].join(' '))?.[0];
}
