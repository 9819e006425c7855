import { ReinsError } from '../base/errors';
import type { Item } from '../context/item';
import { findTool, isSwitchedOn, mcpEffect } from '../tools/registry';
import type { Question } from './approvals';
import { modeAllows, type ToolEffect } from './modes';
import type { Call, State } from './state';

/** What only the runtime calls. */
export const RUNTIME_EFFECTS: Record<string, ToolEffect> = {
  look: 'read',
  place_code: 'read',
  apply_changes: 'edit',
  roll_back: 'edit',
};

/** Of a built-in tool, or of the runtime's own. */
export function effectOf(call: Call): ToolEffect | undefined {
  return findTool(call.name)?.effect ?? (call.actor === 'runtime' ? RUNTIME_EFFECTS[call.name] : undefined);
}

/** Asked as a call is about to run, whatever was offered, asked or approved before. */
export function refusalOf(state: State, call: Call, isTrusted = true): ReinsError | undefined {
  const { settings } = state;
  const tool = findTool(call.name);
  const item = toolItem(state, call.name);
  const { mcp } = item?.metadata ?? {};
  const effect = mcp ? mcpEffect(mcp) : effectOf(call);

  if (effect === undefined || (tool && !isSwitchedOn(tool, settings))) {
    return refusal(`the tool ${call.name} is switched off`);
  }
  if (!modeAllows(settings.mode, effect)) return modeRefusal(state, call);
  if (!isTrusted && (mcp || (effect !== 'read' && effect !== 'context'))) return distrust(call.name);
  if (!item || item.state === 'active' || call.actor !== 'model') return undefined;
  return refusal(
    item.decidedBy === 'runtime'
      ? `${call.name} is not offered (${item.reason})`
      : `the user dropped the tool ${call.name}`,
  );
}

export function modeRefusal({ settings }: State, { name, actor }: Call): ReinsError {
  const cause = `${settings.mode.toUpperCase()} mode does not allow ${name}`;
  return refusal(cause, actor === 'runtime' ? 'Switch to BUILD and continue.' : undefined);
}

export const UNTRUSTED = 'untrusted';

export function distrust(what: string): ReinsError {
  const cause = `${what} is refused: this folder is not trusted, so Reins only reads it and starts nothing.`;
  return new ReinsError(UNTRUSTED, cause, 'Trust the folder first.');
}

function refusal(cause: string, cure = 'Go on without it.'): ReinsError {
  return new ReinsError('refused', `Refused: ${cause}.`, cure);
}

function toolItem({ items }: State, name: string): Item | undefined {
  return items.find(({ kind, label }) => kind === 'tool' && label === name);
}

export function mcpToolOf(state: State, name: string): Item['metadata']['mcp'] {
  return toolItem(state, name)?.metadata.mcp;
}

export function isDropped(state: State, name: string): boolean {
  return (toolItem(state, name)?.state ?? 'active') !== 'active';
}

export function isApproved({ grants }: State, call: Call, { fingerprint }: Question): boolean {
  return call.approved === fingerprint || grants.some((grant) => grant.fingerprint === fingerprint);
}
