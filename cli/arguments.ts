import { parseArgs } from 'node:util';
import * as z from 'zod';
import {
  helpSchema,
  messageOf,
  modelPreferencesSchema,
  modeSchema,
  ReinsError,
  settingsSchema,
} from '../core/internal';

export const EXIT = { done: 0, failed: 1, usage: 2, waits: 3 } as const;
export type ExitCode = (typeof EXIT)[keyof typeof EXIT];

const text = z.string().min(1).optional();
const flag = z.boolean().optional();
const list = z.array(z.string().min(1)).optional();
const number = (schema: z.ZodNumber): z.ZodOptional<z.ZodType<number, string>> =>
  z.string().trim().min(1).transform(Number).pipe(schema).optional();
const count = number(z.number().int().positive());

const flagsSchema = z.object({
  cwd: text,
  'state-dir': text,
  json: flag,
  mode: modeSchema.optional(),
  'base-url': text,
  model: text,
  'model-file': text,
  download: flag,
  context: count,
  protocol: modelPreferencesSchema.shape.protocol,
  assist: helpSchema.optional(),
  temperature: number(z.number().min(0)),
  'max-output': count,
  think: flag,
  yes: flag,
  'stop-at-ready': flag,
  turns: count,
  introspect: flag,
  shell: flag,
  allow: list,
  attach: list,
  skill: list,
  'drop-tool': list,
  'restore-tool': list,
  secret: list,
  staged: flag,
  against: text,
  check: list,
  'check-timeout': count,
  'repair-rounds': number(z.number().int().min(0)),
  'on-failure': settingsSchema.shape.onFailure.optional(),
  keep: text,
  restore: text,
  html: flag,
  help: flag,
  version: flag,
});
export type Flags = z.infer<typeof flagsSchema>;

export interface Invocation {
  readonly command: string | undefined;
  readonly operands: readonly string[];
  readonly flags: Flags;
}

/** Without the flags that were left out, so that they override nothing. */
export function given<Values extends object>(values: Values): Partial<Values> {
  return Object.fromEntries(
    Object.entries(values).filter(([, value]) => value !== undefined),
  ) as Partial<Values>;
}

export function usageError(cause: string): ReinsError {
  return new ReinsError('usage', cause, 'See "reins --help".');
}

export function parseInvocation(args: string[]): Invocation {
  const { values, positionals } = split(args);
  const flags = flagsSchema.safeParse(values);
  if (!flags.success) {
    throw usageError(
      flags.error.issues.map(({ path, message }) => `--${String(path[0])}: ${message}.`).join(' '),
    );
  }
  const [command, ...operands] = positionals;
  return { command, operands, flags: flags.data };
}

/** No flag's name holds a space, so "- fix this" is text. It gets past the parser behind a NUL, which no argument has. */
const DASHED_TEXT = /^(?=-[^=]*\s)/;

function split(args: string[]): { values: unknown; positionals: string[] } {
  const options = Object.entries(flagsSchema.shape).map(
    ([name, schema]) =>
      [name, { type: schema === flag ? 'boolean' : 'string', multiple: schema === list }] as const,
  );
  const isValue = (index: number): boolean =>
    options.some(([name, { type }]) => type === 'string' && args[index - 1] === `--${name}`);
  try {
    const { values, positionals } = parseArgs({
      args: args.map((arg, index) => (isValue(index) ? arg : arg.replace(DASHED_TEXT, '\0'))),
      allowPositionals: true,
      options: { ...Object.fromEntries(options), help: { type: 'boolean', short: 'h' } },
    });
    return { values, positionals: positionals.map((operand) => operand.replace('\0', '')) };
  } catch (error) {
    throw usageError(`${messageOf(error)}.`);
  }
}
