/** A SKILL.md: YAML front matter with a name and a description, then the instructions. */
import { parse } from 'yaml';
import * as z from 'zod';
import { messageOf, ReinsError } from '../../base/errors';
import { shorten } from '../../context/tokens';

const LONGEST_DESCRIPTION = 1024;
const LONGEST_FRONT_MATTER = 20_000;
const FRONT_MATTER = /^\s*---[ \t]*\n([^]*?)^---[ \t]*$/m;
/** A field of free text, with the indented lines that continue it. */
const TEXT_FIELD = /^(?!name:|disable-model-invocation:)([\w-]+: +)(\S.*(?:\n[ \t]+\S.*)*)/gm;
/** Begins as a sentence does, or goes on after its closing quote or bracket. */
const PROSE = /^(?:[\p{L}\p{N}`*@<(/]|(?:"[^"\\]*"|\[[^[\]]*\]) +[^\s#])/u;
const TITLE = /^[\p{L}\p{N}-]+(?: [\p{L}\p{N}-]+)+$/u;

const frontMatterSchema = z.object({
  name: z
    .string('its name is not text')
    .regex(/^[\p{L}\p{N}][\p{L}\p{N}._-]{0,63}$/u, 'its name must be 1 to 64 letters, digits and hyphens'),
  description: z.string('it has no description').trim().min(1, 'it has no description'),
  'disable-model-invocation': z.stringbool().catch(false),
});

export interface SkillText {
  readonly name: string;
  readonly description: string;
  /** Only the user loads it. */
  readonly isManual: boolean;
  readonly body: string;
}

/** A skill that gives no name, or a title such as "PDF Processing", has its folder's. */
export function parseSkill(written: string, folderName: string): SkillText {
  const text = written.replace(/\r\n?/g, '\n');
  const match = FRONT_MATTER.exec(text.slice(0, LONGEST_FRONT_MATTER));
  if (match?.index !== 0) throw broken('it does not begin with front matter between two lines of ---');
  const fields = z
    .looseObject({})
    .catch({})
    .parse(yamlOf(match[1] ?? ''));
  const { name = '' } = fields;
  const isUnnamed = name === '' || (typeof name === 'string' && TITLE.test(name));
  const { data, error } = frontMatterSchema.safeParse({ ...fields, name: isUnnamed ? folderName : name });
  if (error) throw broken(error.issues.map(({ message }) => message).join(', and '));
  return {
    name: data.name,
    description: shorten(data.description.replace(/\s+/g, ' '), LONGEST_DESCRIPTION),
    isManual: data['disable-model-invocation'],
    body: text.slice(match[0].length).trim(),
  };
}

function yamlOf(source: string): unknown {
  // YAML refuses "Use when: …" and "[issue] [priority]", and cuts at " #". Other agents take them, so they are common.
  const mended = source.replace(TEXT_FIELD, (field, key: string, value: string) =>
    PROSE.test(value) ? key + JSON.stringify(value) : field,
  );
  try {
    return parse(mended, { logLevel: 'error', schema: 'failsafe' });
  } catch (error) {
    throw broken(`its front matter is not valid YAML (${messageOf(error).replace(/ at line [^]*/, '')})`);
  }
}

function broken(cause: string): ReinsError {
  return new ReinsError('broken_skill', `${cause}.`, '');
}
