import { describeStanding, revokeStanding, standingOf } from '../../core/internal';
import { EXIT, type ExitCode, type Flags, usageError } from '../arguments';
import { withEnvironment } from '../setup';
import { printJson } from '../terminal';
import { voiceFor } from '../voice';

export function rules(flags: Flags, verb?: string, id?: string): Promise<ExitCode> {
  if (verb !== undefined && (verb !== 'revoke' || id === undefined))
    throw usageError('Usage: reins rules, or reins rules revoke ID.');
  return withEnvironment(flags, async (environment) => {
    if (id !== undefined) await revokeStanding(environment, [id]);
    const standing = await standingOf(environment);
    if (flags.json) printJson({ rules: standing });
    else describeStanding(standing, voiceFor(flags));
    return EXIT.done;
  });
}
