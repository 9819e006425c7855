import type { Item } from '../../context/item';
import { estimateTokens } from '../../context/tokens';
import { budgetFor } from '../../machine/additions/budgets';
import { defersTools, toolDraft } from '../../machine/prefix';
import type { State } from '../../machine/state';
import { bearingsOn, mentions } from '../../search/relevance';
import { LOAD_SKILL } from '../../tools/definitions';
import { type Environment, maskerOf, secretsOf } from '../../tools/environment';
import { additionsOf, isDecided, isWithheld, problemWish, promptOf, type Wish } from '../source';
import type { Skill, Skills } from './find';
import type { SkillContext } from './load-skill';

/** Not `$ARGUMENTS[0]`, which other agents take for one of the words. */
const PLACEHOLDER = /\$ARGUMENTS(?![\w[])/g;

export function entryKey(name: string): string {
  return `skill ${name}`;
}

export function loadedKey(name: string): string {
  return `loaded skill ${name}`;
}

export function skillContext(environment: Environment, state: State, budget: number): SkillContext {
  const { text: mask } = maskerOf(environment, state);
  return { host: environment.host, secrets: secretsOf(environment, state), mask, budget };
}

/** The instructions of a skill that the user asked for, with their `words` filled in. */
export async function loadedWish(
  state: State,
  environment: Environment,
  skill: Skill,
  words: string | undefined,
): Promise<Wish> {
  const { loadSkill } = await import('./load-skill');
  const body = words ? skill.body.replace(PLACEHOLDER, () => words) : skill.body;
  const context = skillContext(environment, state, budgetFor('loadedSkill', state.settings));
  const { label, content } = await loadSkill({ ...skill, body }, {}, context);
  return {
    key: loadedKey(label),
    kind: 'skill',
    source: 'user',
    label: `${label} (loaded)`,
    content,
    metadata: { lasting: true, ...(body !== skill.body && { words }) },
  };
}

/** A line for each skill, and the tool that loads one. */
export function skillWishes(state: State, { skills, problems }: Skills, loaded: readonly Wish[]): Wish[] {
  const faults = problems.map((problem) => problemWish('skills', problem));
  if (skills.length === 0) return faults;
  const known = additionsOf(state);
  const entries = entriesOf(state, skills, known);
  const isSent = ({ key, withheld }: Wish): boolean => {
    const item = known.get(key);
    return item && isDecided(item) ? item.state === 'active' : withheld === undefined;
  };
  const isOfUse = entries.some(isSent) || loaded.length > 0;
  return [loaderWish(state, isOfUse ? undefined : 'no skill is listed'), ...entries, ...loaded, ...faults];
}

export function loaderWish({ settings }: State, withheld: string | undefined): Wish {
  return { ...toolDraft(LOAD_SKILL, settings), key: `tool ${LOAD_SKILL.name}`, withheld };
}

/** The list is filled in order, the same for every task. Beyond it, a task adds those that bear on it. */
function entriesOf(state: State, skills: readonly Skill[], known: ReadonlyMap<string, Item>): Wish[] {
  const budget = budgetFor('skillList', state.settings);
  const itemOf = ({ name }: Skill): Item | undefined => known.get(entryKey(name));
  const cost = (skill: Skill): number => estimateTokens(entryOf(skill).content);
  const open = skills.filter((skill) => !skill.isManual && !isWithheld(itemOf(skill)));
  // A line is of no use to a model that has no tool to load it with.
  const isDeferred = defersTools(state.settings);
  const listed = new Set<Skill>();

  let left = isDeferred ? 0 : budget;
  let added = 0;
  for (const skill of open) {
    const item = itemOf(skill);
    if (cost(skill) <= left) left -= cost(skill);
    else if (item?.state !== 'active') continue;
    else if (item.task === state.tasks.length) added += cost(skill);
    listed.add(skill);
  }
  const fitting = skillsFor(state, open);
  for (const skill of fitting.filter((each) => !listed.has(each))) {
    // The best one goes in whatever its length.
    if (added > 0 && added + cost(skill) > budget) continue;
    added += cost(skill);
    listed.add(skill);
  }

  const reasonFor = (skill: Skill): string => {
    if (skill.isManual) return `only /${skill.name} loads it`;
    if (isDeferred && !fitting.includes(skill)) return 'does not bear on the task';
    return `missed the budget of ${budget} tokens for skills`;
  };
  return skills.map((skill) => ({
    ...entryOf(skill),
    withheld: listed.has(skill) ? undefined : reasonFor(skill),
  }));
}

function entryOf({ name, description, origin }: Skill): Wish {
  const content = `Skill "${name}", which ${LOAD_SKILL.name} loads: ${description}`;
  return {
    key: entryKey(name),
    kind: 'skill',
    source: 'skills',
    label: name,
    content,
    metadata: { found: `from ${origin}`, lasting: true },
  };
}

/** Those that clearly bear on the task, the best first. */
function skillsFor(state: State, skills: readonly Skill[]): Skill[] {
  const prompt = promptOf(state);
  const bearings = bearingsOn(
    prompt,
    skills.map(({ name, description }) => ({ title: name, text: description })),
  );
  return skills
    .map((skill, index) => ({ skill, score: 0, isClear: false, ...bearings[index] }))
    .filter(({ skill, isClear }) => isClear || mentions(prompt, skill.name))
    .sort((a, b) => b.score - a.score)
    .map(({ skill }) => skill);
}

/** Whether the search has lit on a skill's own text, though the task is not about skills. */
export function givesSkillAway(
  state: State,
  { skills }: Skills,
  { metadata: { evidence = [] } }: Item,
): boolean {
  const isInSkill = evidence.some(
    ({ path }) => /\.md$/i.test(path) && skills.some(({ origin }) => path.startsWith(`${origin}/`)),
  );
  return (
    isInSkill &&
    !/\bskills?[/.]|\b(?:edit|change|fix|improve|review|rewrite|update)\b.*\bskills?\b/i.test(
      promptOf(state).slice(0, 4000),
    )
  );
}
