import { ReinsError } from '../errors';
import type { Question } from '../policy/approvals';
import { modeAllows, type ToolEffect } from '../policy/modes';
import { findTool, isSwitchedOn } from '../tools/registry';
import type { Call, State } from './state';

/** What only the runtime calls. */
const RUNTIME_EFFECTS: Record<string, ToolEffect> = {
  look: 'read',
  place_code: 'read',
  apply_changes: 'edit',
  roll_back: 'edit',
};

export function effectOf(call: Call): ToolEffect | undefined {
  return findTool(call.name)?.effect ?? (call.actor === 'runtime' ? RUNTIME_EFFECTS[call.name] : undefined);
}

/** Asked as a call is about to run, whatever was offered, asked or approved before. */
export function refusalOf(state: State, call: Call): ReinsError | undefined {
  const { settings } = state;
  const refuse = (cause: string, cure = 'Go on without it.'): ReinsError =>
    new ReinsError('refused', cause, cure);
  const tool = findTool(call.name);
  const effect = effectOf(call);

  if (effect === undefined || (tool && !isSwitchedOn(tool, settings))) {
    return refuse(`Refused: the tool ${call.name} is switched off.`);
  }
  if (!modeAllows(settings.mode, effect)) {
    const cause = `Refused: ${settings.mode.toUpperCase()} mode does not allow ${call.name}.`;
    return refuse(cause, call.actor === 'runtime' ? 'Switch to BUILD and continue.' : undefined);
  }
  return isDropped(state, call.name) && call.actor === 'model'
    ? refuse(`Refused: the user dropped the tool ${call.name}.`)
    : undefined;
}

export function isDropped({ items }: State, name: string): boolean {
  return items.some(({ kind, label, state }) => kind === 'tool' && label === name && state !== 'active');
}

export function isApproved({ grants }: State, call: Call, { fingerprint }: Question): boolean {
  return call.approved === fingerprint || grants.some((grant) => grant.fingerprint === fingerprint);
}
