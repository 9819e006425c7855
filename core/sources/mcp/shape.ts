/** What the normalizer needs of a tool that is described in JSON Schema. The finer rules are the server's to check. */
import * as z from 'zod';
import { argumentsShape, type ObjectShape, type Shape } from '../../gateway/constraints/shape';

export function parametersOf(inputSchema: unknown): z.ZodObject {
  return objectOf(argumentsShape(inputSchema));
}

function objectOf({ properties = {}, required = [], additionalProperties }: ObjectShape): z.ZodObject {
  const members = Object.entries(properties).map(([key, shape]): [string, z.ZodType] => [
    key,
    required.includes(key) ? typeOf(shape) : typeOf(shape).optional(),
  ]);
  const object = z.object(Object.fromEntries(members));
  return additionalProperties ? object.loose() : object;
}

function typeOf(shape: Shape): z.ZodType {
  if ('anyOf' in shape) return z.union(shape.anyOf.map(typeOf));
  if ('enum' in shape) {
    const options = shape.enum.map((option) => JSON.stringify(option));
    return z.custom(
      (value) => options.includes(JSON.stringify(value)),
      `Expected one of ${options.join(', ')}`,
    );
  }
  switch (shape.type) {
    case 'object':
      return objectOf(shape);
    case 'array':
      return z.array(shape.items ? typeOf(shape.items) : z.unknown());
    case 'integer':
      return z.int();
    case 'number':
      return z.number();
    case 'string':
      return z.string();
    case 'boolean':
      return z.boolean();
    case 'null':
      return z.null();
  }
}
