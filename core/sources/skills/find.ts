/** The skills of a workspace and of the user's home. */
import { existsSync } from 'node:fs';
import { readdir, realpath, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { failureOf, ReinsError } from '../../base/errors';
import { readDisk } from '../../workspace/disk';
import type { Workspace } from '../../workspace/ports';
import { decodeText } from '../../workspace/text';
import type { SkillText } from './parse';

const SHELVES = ['.agents', '.claude', '.github', '.copilot', '.cursor', '.codex', '.gemini', '.cline'].map(
  (folder) => `${folder}/skills`,
);
const MOST_SKILLS = 200;
const LONGEST_FILE = 1_000_000;

export interface Skill extends SkillText {
  /** Its folder as a person knows it: `.agents/skills/pdf`, `~/.claude/skills/pdf`. */
  readonly origin: string;
  /** Absolute, symlinks resolved. */
  readonly folder: string;
  readonly isHome: boolean;
}

export interface Skills {
  readonly skills: readonly Skill[];
  /** One for each that is broken. */
  readonly problems: readonly string[];
}

interface Place extends Pick<Skill, 'origin' | 'folder' | 'isHome'> {
  readonly name: string;
}

/** Of two with one name the first counts: the workspace's before the home's. */
export async function findSkills(workspace: Workspace, home: string | undefined): Promise<Skills> {
  const bases = [workspace.root, ...(home === undefined || home === workspace.root ? [] : [home])];
  const shelves = bases.flatMap((base, index) => SHELVES.map((shelf) => placesOn(base, shelf, index > 0)));
  const places = (await Promise.all(shelves)).flat();
  const found = await Promise.all(
    places
      .slice(0, MOST_SKILLS)
      .map((place) =>
        skillAt(place, workspace).catch(
          (error: unknown) => `The skill ${place.origin} is left out: ${failureOf(error).cause}`,
        ),
      ),
  );
  const skills = new Map<string, Skill>();
  const problems = found.filter((each) => typeof each === 'string');
  for (const skill of found)
    if (typeof skill === 'object' && !skills.has(skill.name)) skills.set(skill.name, skill);
  if (places.length > MOST_SKILLS)
    problems.push(`There are ${places.length} skills; those after the first ${MOST_SKILLS} are left out.`);
  return { skills: [...skills.values()], problems };
}

export function skillNamed({ skills, problems }: Skills, name: string): Skill {
  const skill =
    skills.find((each) => each.name === name) ??
    skills.find((each) => each.name.toLowerCase() === name.toLowerCase());
  if (skill) return skill;
  const broken = problems.find((problem) => problem.includes(`/${name} is left out`));
  const names = skills.map((each) => each.name).join(', ');
  throw new ReinsError(
    'unknown_skill',
    broken ?? `There is no skill "${name}".`,
    names && `The skills are ${names}.`,
  );
}

async function placesOn(base: string, shelf: string, isHome: boolean): Promise<Place[]> {
  // Nearly all are absent, and this says so without the cost of an error.
  if (!existsSync(join(base, shelf))) return [];
  const entries = await readdir(join(base, shelf), { withFileTypes: true }).catch(() => []);
  return entries
    .filter((entry) => !entry.isFile())
    .map(({ name }) => name)
    .sort()
    .map((name) => ({
      name,
      isHome,
      origin: `${isHome ? '~/' : ''}${shelf}/${name}`,
      folder: join(base, shelf, name),
    }));
}

/** `undefined` for a folder that has no SKILL.md. */
async function skillAt(
  { name, origin, isHome, folder }: Place,
  workspace: Workspace,
): Promise<Skill | undefined> {
  const file = (await readdir(folder).catch(() => [])).find((entry) => entry.toLowerCase() === 'skill.md');
  if (file === undefined) return undefined;
  // The user's links may lead anywhere. A repository's may not lead out of it, or to a secret.
  if (!isHome) await workspace.resolve(`${origin}/${file}`);
  return { ...(await textAt(folder, file, name)), origin, isHome, folder: await realpath(folder) };
}

/** Every request looks at the skills again. */
const readBefore = new Map<string, { stamp: string; text: SkillText }>();

async function textAt(folder: string, file: string, name: string): Promise<SkillText> {
  const path = join(folder, file);
  const { size, ctimeMs } = await stat(path);
  const stamp = `${size} ${ctimeMs}`;
  const before = readBefore.get(path);
  if (before?.stamp === stamp) return before.text;

  const bytes = size <= LONGEST_FILE ? await readDisk(folder, file) : undefined;
  const decoded = bytes && (await decodeText(bytes));
  if (!decoded) throw new ReinsError('broken_skill', `${file} is not text of at most 1 MB.`, '');
  const text = (await import('./parse')).parseSkill(decoded.text, name);
  readBefore.set(path, { stamp, text });
  return text;
}
