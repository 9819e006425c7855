import * as z from 'zod';
import { addedItems, type Item } from '../context/item';
import type { ToolSpec } from '../gateway/protocols';
import type { CallShape } from '../gateway/stream';
import { type Mode, modeAllows, type ToolEffect } from '../machine/modes';
import { parametersOf } from '../sources/mcp/shape';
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

/** With the one that is offered only where there are skills. */
export const BUILT_IN: readonly ToolDefinition[] = [...TOOLS, definitions.LOAD_SKILL];

/** An answer to an unknown name lists the known ones. */
const MOST_WITHHELD_SHAPES = 30;

export interface ToolSwitches {
  readonly mode: Mode;
  readonly shell: boolean;
  readonly introspect: boolean;
}

export function findTool(name: string): ToolDefinition | undefined {
  return BUILT_IN.find((tool) => tool.name === name);
}

/** Unless the user says otherwise, an MCP tool may do whatever a shell command may. */
export function mcpEffect({ readOnly }: { readonly readOnly: boolean }): ToolEffect {
  return readOnly ? 'read' : 'shell';
}

/** False for an opt-in tool that the user has not opted into. */
export function isSwitchedOn({ effect }: ToolDefinition, { shell, introspect }: ToolSwitches): boolean {
  return (effect !== 'shell' || shell) && (effect !== 'context' || introspect);
}

export function isAvailable(tool: ToolDefinition, switches: ToolSwitches): boolean {
  return isSwitchedOn(tool, switches) && modeAllows(switches.mode, tool.effect);
}

/** A call is read as one whatever the mode, so that the gate can say why it is refused. */
export function callShapes(switches: ToolSwitches, items: readonly Item[]): CallShape[] {
  const added = addedItems(items).filter(({ kind, metadata }) => kind === 'tool' && !metadata.addition?.gone);
  const offered = added.filter(({ state }) => state === 'active');
  const withheld = added.filter(({ state }) => state !== 'active').slice(0, MOST_WITHHELD_SHAPES);
  const tools = [
    ...TOOLS.filter((tool) => isSwitchedOn(tool, switches)),
    ...[...offered, ...withheld].flatMap(addedTool),
  ];
  return tools.map(({ name, parameters, effect }) => ({
    name,
    parameters,
    mutates: effect === 'edit' || effect === 'shell',
  }));
}

function addedTool({ label, metadata: { mcp, parameters } }: Item): ToolDefinition | [] {
  if (!mcp) return findTool(label) ?? [];
  return { ...mcp, name: label, parameters: parametersOf(parameters), effect: mcpEffect(mcp) };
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
