/** A tool's result as text, which is all that the model can be sent. */
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { parseJson } from '../../base/json';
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
  const texts = content.map(textOf);
  // Servers are asked to repeat their structured data as text, and many give only a summary there.
  const isRepeated = texts.some((each) => isDeepStrictEqual(parseJson(each), structuredContent));
  const words = texts.join('\n');
  const data = isRepeated || holdsAll(words, structuredContent) ? [] : [JSON.stringify(structuredContent)];
  const whole = [words, ...data].filter(Boolean).join('\n') || 'The tool returned nothing.';
  return { text: mask(whole), failed: isError };
}

/** Whether the data is no more than a wrapper around the text. */
function holdsAll(text: string, data: unknown): boolean {
  if (data == null) return true;
  if (typeof data !== 'object') return data === text;
  const [only, ...others] = Object.values(data) as unknown[];
  return (
    others.length === 0 && only != null && (isDeepStrictEqual(only, parseJson(text)) || holdsAll(text, only))
  );
}

function textOf({ type = 'content', text, uri, mimeType, resource }: z.infer<typeof blockSchema>): string {
  const about = [type, mimeType, uri ?? resource?.uri].filter(Boolean).join(', ');
  return text ?? resource?.text ?? `[Not shown: ${about}]`;
}
