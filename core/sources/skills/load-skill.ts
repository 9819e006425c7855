/** A skill's instructions, or one of the files in its folder. Nothing beyond that folder can be reached. */
import { posix } from 'node:path';
import * as z from 'zod';
import { ReinsError } from '../../base/errors';
import type { Excerpt } from '../../context/item';
import { counted, cutNotice, joinLines, page } from '../../tools/read/page';
import { lineSchema, nameSchema } from '../../tools/tool';
import type { Host, MaskedText } from '../../workspace/ports';
import { openWorkspace } from '../../workspace/workspace';
import { linesOf } from '../memory/sections';
import type { Skill } from './find';

export const LOAD_SKILL = {
  name: 'load_skill',
  description: 'Load a skill that suits the task, or one of its files.',
  parameters: z.object({ name: nameSchema, file: z.string().optional(), start_line: lineSchema.optional() }),
};

const MOST_FILES_NAMED = 20;

export interface SkillRequest {
  readonly file?: string;
  readonly start_line?: number;
}

export interface SkillContext {
  readonly host: Host;
  readonly secrets: readonly string[];
  readonly mask: (text: string) => Promise<MaskedText>;
  readonly budget: number;
}

export async function loadSkill(
  skill: Skill,
  request: SkillRequest,
  context: SkillContext,
): Promise<Excerpt> {
  const { host, secrets, mask, budget } = context;
  const files = { ...host.files, unsaved: () => new Map<string, string>() };
  const folder = openWorkspace({ ...host, root: skill.folder, files }, { secrets, mask });
  const bundled = async (): Promise<string> => {
    const paths = (await folder.files()).filter((path) => !isInstructions(path));
    return paths.slice(0, MOST_FILES_NAMED).join(', ') + (paths.length > MOST_FILES_NAMED ? ' and more' : '');
  };
  const { file } = request;
  if (!file || isInstructions(file)) {
    const names = await bundled();
    const text = joinLines(
      `Skill ${skill.name}. Follow these instructions:`,
      (await mask(skill.body)).text,
      names && `Its files, which ${LOAD_SKILL.name} reads by "file": ${names}`,
    );
    return { label: skill.name, content: pageOf(text, skill, request, budget) };
  }

  // Secret patterns may be written from the workspace's root.
  if (!skill.isHome) await openWorkspace(host, { secrets }).resolve(posix.join(skill.origin, file));
  const found = await folder.read(file);
  if (!found)
    throw new ReinsError(
      'not_found',
      `The skill ${skill.name} has no file ${file}.`,
      `It has ${(await bundled()) || 'none'}.`,
    );
  const text = found.text ?? `This is a binary file of ${counted(found.bytes.length, 'byte')}.`;
  return {
    label: `${skill.name}/${found.path}`,
    content: pageOf(text || 'The file is empty.', skill, request, budget),
  };
}

function isInstructions(path: string): boolean {
  return /^(?:\.\/)?skill\.md$/i.test(path);
}

function pageOf(
  text: string,
  { name }: Skill,
  { file, start_line: start = 1 }: SkillRequest,
  budget: number,
): string {
  const first = Math.max(1, start);
  const all = linesOf(text);
  const lines = all.slice(first - 1);
  if (lines.length === 0)
    throw new ReinsError('bad_range', `There are only ${counted(all.length, 'line')}.`, '');
  const notice = (count: number): string => {
    const start_line = first + count;
    const next = {
      tool: LOAD_SKILL.name,
      args: { name, file, start_line },
      change: `start_line ${start_line}`,
    };
    return count === lines.length
      ? ''
      : cutNotice(`${counted(lines.length - count, 'line')} cut`, next, budget);
  };
  return page({ count: lines.length, body: (count) => lines.slice(0, count).join('\n'), notice }, budget)
    .content;
}
