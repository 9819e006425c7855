import * as z from 'zod';
import type { CallShape } from '../stream';
import { isRecord } from './attempt';
import { parseLiteral } from './literal';

/** What models call a parameter instead, likeliest first. An alias counts only where the tool has no such key. */
const ALIASES: Readonly<Record<string, string>> = {
  path: 'filepath file filename pathname relativepath absolutepath targetfile dir directory dirpath directorypath folder folderpath targetdirectory source sourcepath src from oldpath',
  new_path: 'destination destinationpath dest dst to target targetpath newname',
  start_line: 'start linestart fromline firstline startlinenumber from line',
  end_line: 'end lineend toline lastline endlinenumber to',
  query: 'pattern regex text search searchterm searchtext searchquery searchstring term keyword string q',
  glob: 'pattern globpattern filepattern fileglob include includepattern files filename name query',
  content: 'contents text filecontent filecontents filetext body code data',
  old_text: 'oldstring oldstr old oldcontent oldcode search searchtext find original originaltext before',
  new_text:
    'newstring newstr new newcontent newcode replace replacetext replacewith replacement updated after',
  check: 'checkname name type kind verification script command',
  command: 'cmd commandline script',
};
const ENVELOPES = new Set(['arguments', 'args', 'parameters', 'params', 'input', 'kwargs', 'properties']);

/** A name without its case, its separators and the backslashes that Markdown puts before them. */
export function foldName(name: string): string {
  return name.toLowerCase().replace(/[\s\\_-]/g, '');
}

export function parameterFor(tool: CallShape, key: string): string | undefined {
  const parameters = Object.keys(tool.parameters.shape);
  const folded = foldName(key);
  return (
    parameters.find((name) => name === key) ??
    parameters.find((name) => foldName(name) === folded) ??
    parameters.find((name) => Object.hasOwn(ALIASES, name) && ALIASES[name]?.split(' ').includes(folded))
  );
}

/** Takes arguments out of the strings, lists and envelopes that they were put in. */
export function unwrap(tool: CallShape, value: unknown, layers = 4): unknown {
  if (layers === 0) return value;
  if (typeof value === 'string') return unwrap(tool, parseLiteral(value) ?? value, layers - 1);
  if (Array.isArray(value) && value.length === 1 && isRecord(value[0]))
    return unwrap(tool, value[0], layers - 1);
  if (!isRecord(value)) return value;
  const keys = Object.keys(value);
  const envelope = keys.find((key) => ENVELOPES.has(key) && !parameterFor(tool, key));
  const enveloped =
    envelope && keys.every((key) => key === 'name' || key === 'type' || !parameterFor(tool, key));
  return enveloped ? unwrap(tool, value[envelope], layers - 1) : value;
}

/** The arguments under the schema's keys and in its types. What still does not fit is left for it to refuse. */
export function conform(
  tool: CallShape,
  named: Readonly<Record<string, unknown>>,
  positional: readonly unknown[],
): Record<string, unknown> {
  const shape: Readonly<Record<string, z.ZodType>> = tool.parameters.shape;
  const given = Object.entries(named).filter(([, value]) => value !== null && value !== undefined);
  const candidates = given.map(([key, value]) => redirect(tool, named, key, value));
  const entries = Object.entries(shape).flatMap(([name, schema], index): [string, unknown][] => {
    const match =
      candidates.find(([key]) => foldName(key) === foldName(name)) ??
      candidates.find(([key]) => parameterFor(tool, key) === name);
    const written = match ? match[1] : positional[index];
    // 1.10 would be written as "1.1", so a write gets no number for its text.
    const value = tool.mutates && typeof written === 'number' ? written : coerce(schema, written);
    return value === undefined ? [] : [[name, value]];
  });
  // A schema that takes any key, as some MCP tools have, keeps the rest.
  const { catchall } = tool.parameters.def;
  const open = catchall !== undefined && !(catchall instanceof z.ZodNever);
  return Object.fromEntries([...(open ? given.filter(([key]) => !parameterFor(tool, key)) : []), ...entries]);
}

/** Other agents' edit tools use `replace` for the new text and `replace_all` for what is `replace` here. */
function redirect(tool: CallShape, named: object, key: string, value: unknown): [string, unknown] {
  const { shape } = tool.parameters;
  if (!('replace' in shape && 'new_text' in shape)) return [key, value];
  if (foldName(key) === 'replaceall' && coerce(z.boolean(), value) === true)
    return ['replace', 'every_match'];
  if (foldName(key) !== 'replace') return [key, value];
  const hasNewText = Object.keys(named).some((other) => parameterFor(tool, other) === 'new_text');
  return [hasNewText ? key : 'new_text', value];
}

function coerce(schema: z.ZodType, value: unknown): unknown {
  if (value === null || value === undefined) return undefined;
  const fits = (candidate: unknown): boolean => schema.safeParse(candidate).success;
  if (value === '' && fits(undefined)) return undefined;
  if (fits(value)) return value;
  if (typeof value === 'number') return fits(String(value)) ? String(value) : value;
  if (value === false && fits(undefined)) return undefined;
  if (typeof value !== 'string') return value;
  const parsed = parseLiteral(value);
  if (parsed === null && fits(undefined)) return undefined;
  const option = value.trim().toLowerCase().replace(/[ -]/g, '_');
  return [parsed, option].find((candidate) => candidate !== undefined && fits(candidate)) ?? value;
}
