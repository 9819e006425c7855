/** A tool's result as text, which is all that the model can be sent. */
import * as z from 'zod';
import type { Mask } from './secrets';

const text = z.string().optional().catch(undefined);
const blockSchema = z.object({
  type: text,
  text,
  uri: text,
  mimeType: text,
  resource: z.object({ uri: text, text }).optional().catch(undefined),
});

export const resultSchema = z.object({
  content: z.array(blockSchema.catch({})).catch([]),
  structuredContent: z.unknown().optional(),
  isError: z.boolean().catch(false),
});

export interface McpResult {
  readonly text: string;
  readonly failed: boolean;
}

export function resultOf(
  { content, structuredContent, isError }: z.infer<typeof resultSchema>,
  mask: Mask,
): McpResult {
  const whole =
    content.map(textOf).join('\n') || JSON.stringify(structuredContent) || 'The tool returned nothing.';
  return { text: mask(whole), failed: isError };
}

function textOf({ type = 'content', text, uri, mimeType, resource }: z.infer<typeof blockSchema>): string {
  const about = [type, mimeType, uri ?? resource?.uri].filter(Boolean).join(', ');
  return text ?? resource?.text ?? `[Not shown: ${about}]`;
}
