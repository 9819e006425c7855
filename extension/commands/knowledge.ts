/** Commands for project memory and skills. */
import { listSkills, ReinsError } from '../../core/internal';
import { warn } from '../log';
import type { Sessions } from '../sessions/current';
import type { Views } from '../views/views';
import { pickOne } from './pickers';
import { type CommandTable, givenText } from './register';
import { outcome } from './task';

export function knowledgeCommands(sessions: Sessions, views: Views): CommandTable {
  const pickSkill = async (): Promise<string> => {
    const { skills, problems } = await listSkills(await sessions.environment());
    for (const problem of problems) warn(problem);
    if (skills.length === 0)
      throw new ReinsError('unknown_skill', 'There is no skill.', 'Put one in .agents/skills/NAME/SKILL.md.');
    const rows = skills.map(({ name, description, origin }) => ({
      label: name,
      description: origin,
      detail: description,
      value: name,
    }));
    return pickOne('Skill to load', rows);
  };
  return {
    'reins.skill.load': async (wanted: unknown) => {
      const name = givenText(wanted) ?? (await pickSkill());
      await views.reveal();
      await sessions.send({ type: 'skill.load', name });
    },
    'reins.memory.draft': async () => {
      await views.reveal();
      return outcome(sessions, sessions.send({ type: 'memory.draft' }));
    },
  };
}
