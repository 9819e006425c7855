/** The latest results of a project's checks, by the content of the tree that they ran on. They save a run. */
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { readCache, writeCache } from '../base/cache-file';
import { type CheckRecord, checkRecordSchema } from '../changes/attempt';
import { makePrivateFolder } from '../durability/durable-file';
import type { ToolEnvironment } from './environment';
import { projectFolder } from './project-settings';

const MOST_RUNS = 24;
/** A digest does not cover ignored files or installed packages, so a result is not trusted for long. */
const LIFETIME_MS = 60 * 60_000;

const fileSchema = z.object({
  version: z.literal(1),
  runs: z.array(z.object({ check: z.string(), tree: z.string(), at: z.number(), record: checkRecordSchema })),
});
type Run = z.infer<typeof fileSchema>['runs'][number];

function fileOf(environment: ToolEnvironment): string {
  return join(projectFolder(environment), 'baselines.json');
}

function liveRuns(environment: ToolEnvironment): Run[] {
  const { runs = [] } = readCache(fileOf(environment), fileSchema) ?? {};
  return runs.filter(({ at }) => Math.abs(Date.now() - at) < LIFETIME_MS);
}

/** `check` identifies what ran, and `tree` is the digest of the files. */
export function recallRun(
  environment: ToolEnvironment,
  check: string,
  tree: string,
): CheckRecord | undefined {
  return liveRuns(environment).findLast((run) => run.check === check && run.tree === tree)?.record;
}

export async function rememberRun(environment: ToolEnvironment, run: Omit<Run, 'at'>): Promise<void> {
  await makePrivateFolder(projectFolder(environment)).catch(() => undefined);
  const runs = [...liveRuns(environment), { ...run, at: Date.now() }].slice(-MOST_RUNS);
  writeCache(fileOf(environment), { version: 1, runs });
}

/** After a command, which may have installed or removed anything. */
export function forgetRuns(environment: ToolEnvironment): Promise<void> {
  return rm(fileOf(environment), { force: true });
}
