/** The tools that the library's caller brings. They pass the same gate as an MCP server's. */
import * as z from 'zod';
import { messageOf, ReinsError, unlessAborted } from '../base/errors';
import { foldName } from '../gateway/normalize/arguments';
import { bounded, mcpEffect } from '../sources/mcp';
import { parametersOf } from '../sources/mcp/shape';
import { maskerOf } from '../tools/environment';
import { type CallScope, fingerprintOf, type Plan, type Tool as CoreTool } from '../tools/tool';

/** A schema of any library that implements Standard Schema and Standard JSON Schema, such as Zod or ArkType. */
export interface StandardSchema<Output = unknown> {
  readonly '~standard': {
    readonly validate: (value: unknown) => unknown;
    readonly jsonSchema: {
      readonly input: (options: { target: 'draft-2020-12' }) => Record<string, unknown>;
    };
    readonly types?: { readonly output: Output } | undefined;
  };
}

/** A tool of your own. */
export interface Tool<Input = unknown> {
  readonly name: string;
  /** It is sent with every request, so keep it short. */
  readonly description: string;
  /** Of an object: a Standard Schema, or plain JSON Schema. */
  readonly parameters: StandardSchema<Input> | { readonly type: 'object'; readonly [key: string]: unknown };
  /** A read-only tool runs in every mode, unasked. Any other runs only in BUILD, once that call is approved. */
  readonly readOnly?: boolean;
  /** The model is sent what it returns, as JSON unless it is a string, or the message of what it throws. */
  run(input: Input, context: { readonly signal: AbortSignal }): unknown;
}

/** Gives `run` the type of input that `parameters` describes. */
export function defineTool<Input>(tool: Tool<Input>): Tool<Input> {
  return tool;
}

const toolSchema = z.object({
  name: z.string().regex(/^[a-z][\w-]{0,63}$/i, 'Use a letter, then at most 63 letters, digits, _ or -'),
  description: z.string(),
  // Some libraries' schemas are functions.
  parameters: z.custom((value) => Object(value) === value, 'Give a JSON Schema or a Standard Schema'),
  readOnly: z.boolean().optional(),
  run: z.custom((value) => typeof value === 'function', 'Give a function'),
});

/** Checks the tools and hands on the same objects, since `run` may be a method. */
export const toolsSchema = z.custom<readonly Tool[]>().superRefine((tools, context) => {
  for (const { message, path } of z.array(toolSchema).safeParse(tools).error?.issues ?? [])
    context.addIssue({ code: 'custom', message, path });
});

const verdictSchema = z.object({
  value: z.unknown().optional(),
  issues: z.array(z.object({ message: z.string(), path: z.array(z.unknown()).optional() })).optional(),
});

/** Refuses a name that the normalizer could not tell from another. */
export function assertFreeNames(
  tools: readonly { readonly name: string }[],
  others: readonly string[],
): void {
  const taken = new Map(others.map((name) => [foldName(name), name]));
  for (const { name } of tools) {
    const other = taken.get(foldName(name));
    if (other !== undefined)
      throw new ReinsError('usage', `The tool ${name} clashes with the tool ${other}.`, 'Rename it.');
    taken.set(foldName(name), name);
  }
}

export function ownTool(tool: Tool): CoreTool {
  const { standard, inputSchema } = schemasOf(tool);
  return {
    name: tool.name,
    description: tool.description,
    effect: mcpEffect({ readOnly: tool.readOnly === true }),
    listedBy: 'source',
    inputSchema,
    parameters: parametersOf(inputSchema),
    async plan(_, scope) {
      // A copy, so that the tool cannot change the call in the session's state.
      const verdict = await standard['~standard'].validate(structuredClone(scope.call.arguments));
      const { value, issues } = verdictSchema.parse(verdict);
      if (!issues) return planOf(tool, value, scope);
      const cure = z.prettifyError({ issues } as Parameters<typeof z.prettifyError>[0]);
      throw new ReinsError('bad_arguments', `These are no arguments for ${tool.name}.`, cure);
    },
  };
}

function schemasOf({ name, parameters }: Tool): {
  standard: StandardSchema;
  inputSchema: Record<string, unknown>;
} {
  try {
    const given = '~standard' in parameters ? (parameters as StandardSchema) : undefined;
    if (given && !('jsonSchema' in given['~standard'])) throw new Error('it gives no JSON Schema');
    const json = given?.['~standard'].jsonSchema.input({ target: 'draft-2020-12' }) ?? parameters;
    const { $schema: _dialect, ...inputSchema } = json as Record<string, unknown>;
    if (inputSchema.type !== 'object') throw new Error('its type is not "object"');
    return { standard: given ?? z.fromJSONSchema(json as z.core.JSONSchema.JSONSchema), inputSchema };
  } catch (error) {
    const cause = `The schema of the tool ${name} cannot be used: ${messageOf(error)}.`;
    throw new ReinsError(
      'usage',
      cause,
      'Give the JSON Schema of an object, or a Standard JSON Schema of one.',
    );
  }
}

function planOf(
  tool: Tool,
  input: unknown,
  { call, state, task, environment, budget, signal }: CallScope,
): Plan {
  const question = {
    kind: 'shell' as const,
    command: `${tool.name} ${JSON.stringify(call.arguments)}`,
    // The call's id is part of it, so no approval ever covers a second call.
    fingerprint: fingerprintOf([call.id, tool.name, call.arguments]),
    cautions: [
      `${tool.name} is not read-only, and Reins cannot undo what it does.`,
      ...(task.attempt.staged.length > 0
        ? ['It will not see the staged edits, which are not written yet.']
        : []),
    ],
  };
  return {
    question: tool.readOnly ? undefined : question,
    async run() {
      const { text, failed } = await outputOf(tool, input, signal);
      const content = bounded(await maskerOf(environment, state).output(text), budget);
      return { failed, result: { label: call.name, content } };
    },
  };
}

async function outputOf(
  tool: Tool,
  input: unknown,
  signal: AbortSignal,
): Promise<{ text: string; failed: boolean }> {
  try {
    // A tool that ignores its signal must not keep the task from stopping.
    const output = await unlessAborted(Promise.resolve(tool.run(input, { signal })), signal);
    const text = typeof output === 'string' ? output : (JSON.stringify(output) as string | undefined);
    return { text: text || 'The tool returned nothing.', failed: false };
  } catch (error) {
    const text = signal.aborted ? 'The user stopped this call. Its result is unknown.' : messageOf(error);
    return { text: text || 'The tool failed.', failed: true };
  }
}
