import { argumentsShape, type ObjectShape, type Shape } from '../constraints/shape';
import type { ToolSpec } from './protocol';

/** How many lists and objects deep a signature goes. */
const SHOWN_DEPTH = 3;

/** A tool in one line, for a model whose template has no tools. */
export function signatureOf({ name, description, parameters }: ToolSpec): string {
  return `- ${name}(${keysOf(argumentsShape(parameters), 0)}): ${description}`;
}

function keysOf({ properties = {}, required = [] }: ObjectShape, depth: number): string {
  const keys = Object.entries(properties).map(([key, shape]) => {
    const hint = hintOf(shape, depth);
    return `${key}${required.includes(key) ? '' : '?'}${hint && `: ${hint}`}`;
  });
  return keys.join(', ');
}

/** Nothing for text and numbers: a name tells them apart, and a hint costs tokens in every request. */
function hintOf(shape: Shape, depth: number): string {
  if ('enum' in shape) {
    return shape.enum
      .map((option) => (typeof option === 'string' ? option : JSON.stringify(option)))
      .join('|');
  }
  if ('anyOf' in shape || depth === SHOWN_DEPTH) return '';
  if (shape.type === 'array') return `[${shape.items ? hintOf(shape.items, depth + 1) : ''}]`;
  if (shape.type === 'object') return `{${keysOf(shape, depth + 1)}}`;
  return shape.type === 'boolean' ? 'boolean' : '';
}
