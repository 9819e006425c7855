/** Commands for what the user has decided for the project: standing rules and known failures. */
import * as z from 'zod';
import { type Standing, standingOf } from '../../core/internal';
import type { Sessions } from '../sessions/current';
import { pickMany } from './pickers';
import { type CommandTable, given } from './register';
import { followUp } from './task';

const KINDS: Record<Standing['kind'], string> = { rule: 'always allowed', known_failure: 'known failure' };

export function permissionCommands(sessions: Sessions): CommandTable {
  const list = async (): Promise<Standing[]> => standingOf(await sessions.environment());
  const pick = async (): Promise<string[]> =>
    pickMany(
      'Rule or known failure to revoke',
      (await list()).map(({ id, kind, label }) => ({ label, description: KINDS[kind], value: id })),
    );
  return {
    'reins.permissions.list': list,
    'reins.permissions.revoke': async (wanted: unknown) => {
      const ids = given(z.union([z.string(), z.array(z.string())]), wanted) ?? (await pick());
      await sessions.revokeStanding([ids].flat());
    },
    'reins.failures.mark': () => followUp(sessions, { type: 'failures.mark' }),
  };
}
