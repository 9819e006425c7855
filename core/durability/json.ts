import { readFileSync } from 'node:fs';
import type * as z from 'zod';

/** `undefined` if the text is not JSON. A byte order mark is fine. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text.replace(/^\uFEFF/, ''));
  } catch {
    return undefined;
  }
}

/** Checks a value without rebuilding it: a logged request must keep the order of its keys. */
export function conforms<Value>(schema: z.ZodType<Value>, value: unknown): value is Value {
  return schema.safeParse(value).success;
}

/** Reads a file that only saves work. One that is missing, damaged or of another version is just absent. */
export function readCache<Value>(file: string, schema: z.ZodType<Value>): Value | undefined {
  try {
    const value = parseJson(readFileSync(file, 'utf8'));
    return conforms(schema, value) ? value : undefined;
  } catch {
    return undefined;
  }
}
