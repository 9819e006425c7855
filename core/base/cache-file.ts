import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import type * as z from 'zod';
import { conforms, parseJson } from '../base/json';

/** Reads a file that only saves work. One that is missing, damaged or of another version is just absent. */
export function readCache<Value>(file: string, schema: z.ZodType<Value>): Value | undefined {
  try {
    const value = parseJson(fs.readFileSync(file, 'utf8'));
    return conforms(schema, value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** For a small file that changes often: private and whole, but not synced, and a failure is let pass. */
export function writeCache(path: string, value: unknown): void {
  const partial = `${path}.${randomUUID()}${PARTIAL_SUFFIX}`;
  try {
    fs.writeFileSync(partial, JSON.stringify(value), { flag: 'wx', mode: 0o600 });
    fs.renameSync(partial, path);
  } catch {
    fs.rm(partial, { force: true }, () => undefined);
  }
}

/** Ends the name of a file that is still being written. Whatever a crash leaves of one is junk. */
export const PARTIAL_SUFFIX = '.partial';
