import { readFileSync } from 'node:fs';
import type * as z from 'zod';
import { conforms, parseJson } from '../json';

/** Reads a file that only saves work. One that is missing, damaged or of another version is just absent. */
export function readCache<Value>(file: string, schema: z.ZodType<Value>): Value | undefined {
  try {
    const value = parseJson(readFileSync(file, 'utf8'));
    return conforms(schema, value) ? value : undefined;
  } catch {
    return undefined;
  }
}
