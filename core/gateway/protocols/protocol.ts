import * as z from 'zod';
import { argumentsSchema } from '../../context/item';
import type { Conversation, Part } from '../../context/projection';
import type { ModelSetup } from '../setup';
import type { RawPart, WireMessage } from '../wire';

export const toolSpecSchema = z.object({
  name: z.string(),
  description: z.string(),
  parameters: argumentsSchema,
});
export type ToolSpec = z.infer<typeof toolSpecSchema>;

/** A message, and the parts that it was made of. */
export interface Rendered {
  readonly message: WireMessage;
  readonly parts: readonly Part[];
}

/** One way of asking a model for calls. */
export interface ProtocolCodec {
  /** The content of a tool's item: the tool as this protocol sends it. */
  describe(tool: ToolSpec): string;
  /** How to call, for the system prompt. */
  readonly instructions: string;
  render(
    conversation: Conversation,
    setup: ModelSetup,
  ): { messages: Rendered[]; parameters: Record<string, unknown> };
  /** Takes off the protocol's own wrapping, from a whole reply or a growing one, before normalization. */
  unwrap(parts: readonly RawPart[]): readonly RawPart[];
}

export function joined(parts: readonly Part[]): string {
  return parts
    .map((part, index) => (index === 0 ? '' : part.item?.kind === 'tool' ? '\n' : '\n\n') + part.text)
    .join('');
}

export function plain(role: WireMessage['role'], parts: readonly Part[]): Rendered {
  return { message: { role, content: joined(parts) }, parts };
}

export function withReasoning({ message, parts }: Rendered, reasoning: readonly Part[]): Rendered {
  if (reasoning.length === 0) return { message, parts };
  return { message: { ...message, reasoning_content: joined(reasoning) }, parts: [...reasoning, ...parts] };
}
