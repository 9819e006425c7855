import * as z from 'zod';
import type { CallShape } from '../gateway/blocks';
import type { ToolSpec } from '../gateway/protocols/protocol';
import { type Mode, modeAllows } from '../policy/modes';
import * as definitions from './definitions';
import type { ToolDefinition } from './tool';

/** In the order offered, which is part of the cached prefix. */
export const TOOLS: readonly ToolDefinition[] = [
  definitions.READ_FILE,
  definitions.LIST_DIRECTORY,
  definitions.SEARCH_TEXT,
  definitions.FIND_FILES,
  definitions.RUN_VERIFICATION,
  definitions.CREATE_FILE,
  definitions.APPLY_PATCH,
  definitions.MOVE_FILE,
  definitions.DELETE_FILE,
  definitions.SHELL,
  definitions.AMEND,
];

export interface ToolSwitches {
  readonly mode: Mode;
  readonly shell: boolean;
  readonly introspect: boolean;
}

export function findTool(name: string): ToolDefinition | undefined {
  return TOOLS.find((tool) => tool.name === name);
}

/** False for an opt-in tool that the user has not opted into. */
export function isSwitchedOn({ effect }: ToolDefinition, { shell, introspect }: ToolSwitches): boolean {
  return (effect !== 'shell' || shell) && (effect !== 'context' || introspect);
}

export function isAvailable(tool: ToolDefinition, switches: ToolSwitches): boolean {
  return isSwitchedOn(tool, switches) && modeAllows(switches.mode, tool.effect);
}

/** A call is read as one whatever the mode, so that the gate can say why it is refused. */
export function callShapes(switches: ToolSwitches): CallShape[] {
  return TOOLS.filter((tool) => isSwitchedOn(tool, switches)).map(({ name, parameters, effect }) => ({
    name,
    parameters,
    mutates: effect === 'edit' || effect === 'shell',
  }));
}

/** With every bound, for a grammar. It is no part of the prompt. */
export function schemaOf({ parameters }: ToolDefinition): ToolSpec['parameters'] {
  const { properties, required } = z.toJSONSchema(parameters);
  return { type: 'object', properties, required };
}

export function specOf({ name, description, parameters }: ToolDefinition): ToolSpec {
  const { properties = {}, required } = z.toJSONSchema(parameters);
  // Bounds are checked on arrival; in the prompt they would only cost tokens.
  const lean = Object.entries(properties).map(([key, property]): [string, unknown] => [
    key,
    typeof property === 'object'
      ? { type: property.type, ...(property.enum && { enum: property.enum }) }
      : {},
  ]);
  return {
    name,
    description,
    parameters: { type: 'object', properties: Object.fromEntries(lean), required },
  };
}
