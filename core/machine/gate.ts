import { ReinsError } from '../base/errors';
import type { Item } from '../context/item';
import type { ToolDefinition } from './agent';
import { ACCEPT_EDITS, isRoutine, type Question } from './approvals';
import { modeAllows } from './modes';
import type { Call, Settings, State } from './state';

/** False for an opt-in tool that the user has not opted into. */
export function isSwitchedOn({ optIn }: ToolDefinition, settings: Settings): boolean {
  return optIn === undefined || (settings[optIn] ?? settings.attended === true);
}

export function isAvailable(tool: ToolDefinition, settings: Settings): boolean {
  return isSwitchedOn(tool, settings) && modeAllows(settings.mode, tool.effect);
}

/** Asked as a call is about to run, whatever was offered, asked or approved before. */
export function refusalOf(
  state: State,
  call: Call,
  tool: ToolDefinition | undefined,
  isTrusted = true,
): ReinsError | undefined {
  const { settings } = state;
  const item = toolItem(state, call.name);
  if (!tool || !isSwitchedOn(tool, settings) || (tool.listedBy === 'none' && call.actor !== 'runtime'))
    return refusal(`the tool ${call.name} is switched off`);
  if (!modeAllows(settings.mode, tool.effect)) return modeRefusal(state, call);
  if (!isTrusted && (tool.needsTrust ?? !['read', 'context', 'report'].includes(tool.effect)))
    return distrust(call.name);
  const asked = call.actor === 'model' && state.items.findLast(({ metadata }) => metadata.callId === call.id);
  if (asked && asked.state === 'excluded') return refusal(`the ${asked.decidedBy} excluded this call`);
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

export function toolItem({ items }: State, name: string): Item | undefined {
  return items.find(({ kind, label }) => kind === 'tool' && label === name);
}

export function mcpToolOf(state: State, name: string): Item['metadata']['mcp'] {
  return toolItem(state, name)?.metadata.mcp;
}

export function isDropped(state: State, name: string): boolean {
  return (toolItem(state, name)?.state ?? 'active') !== 'active';
}

export function isApproved(state: State, call: Call, question: Question): boolean {
  if (call.approved === question.fingerprint || isGranted(state, question.fingerprint)) return true;
  return question.kind === 'review' && !question.written && isRoutine(question) && acceptsEdits(state);
}

export function acceptsEdits(state: State): boolean {
  return isGranted(state, ACCEPT_EDITS.fingerprint);
}

function isGranted({ grants }: State, fingerprint: string): boolean {
  return grants.some((grant) => grant.fingerprint === fingerprint);
}
