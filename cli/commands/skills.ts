import { describeSkills, listSkills } from '../../core/internal';
import { EXIT, type ExitCode, type Flags } from '../arguments';
import { withEnvironment } from '../setup';
import { printJson } from '../terminal';
import { voiceFor } from '../voice';

export function skills(flags: Flags): Promise<ExitCode> {
  return withEnvironment(flags, async (environment) => {
    const found = await listSkills(environment);
    if (flags.json) printJson(found);
    else describeSkills(found, voiceFor(flags));
    return EXIT.done;
  });
}
