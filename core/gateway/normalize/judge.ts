import type * as z from 'zod';
import type { Block, CallShape } from '../blocks';
import { conform, unwrap } from './arguments';
import { type Attempt, type Ending, isRecord } from './attempt';
import { MAX_DEPTH } from './literal';
import { bareName, type Toolbox } from './toolbox';

/** A call that did not run. The path is empty if it names none. */
export interface LostCall {
  readonly name: string;
  readonly path: string;
}

/** A block that, where it is a refusal, tells which calls on files are lost with it. */
export type Judged = Block & { readonly lost?: readonly LostCall[] };

/** What a refused attempt was to do. A tool that is not there stands for the one whose arguments it has. */
export function lostWith({ name, named, positional = [] }: Attempt, tools: Toolbox): LostCall[] {
  const known = tools.find(name);
  for (const tool of known ? [known] : tools.all) {
    if (!tool.mutates) continue;
    const given = unwrap(tool, named ?? {});
    const values = conform(tool, isRecord(given) ? given : {}, positional);
    const path = typeof values.path === 'string' ? values.path : '';
    if (known ?? (path !== '' && Object.keys(values).length > 1 && tool.parameters.safeParse(values).success))
      return [{ name: tool.name, path }];
  }
  return [];
}

/** Makes an attempt a valid call, or says in one sentence or two how to get it right. */
export function judge(attempt: Attempt, tools: Toolbox, outOfTokens: boolean): Block {
  const tool = tools.find(attempt.name);
  if (!tool) return unknownTool(bareName(attempt.name), tools);
  const refuse = (fault: string): Block => ({
    kind: 'invalid',
    name: tool.name,
    reason: `${fault} Call ${tool.name} with ${usage(tool)}.`,
  });

  const fault = syntaxFault(attempt.ending, tool, outOfTokens);
  if (fault) return refuse(fault);
  const named = unwrap(tool, attempt.named ?? {});
  if (!isRecord(named)) return refuse('The arguments are not a JSON object.');
  const values = conform(tool, named, attempt.positional ?? []);
  const issue = tool.parameters.safeParse(values).error?.issues[0];
  if (issue) {
    const key = String(issue.path[0] ?? 'arguments');
    const missing = issue.path.length === 1 && !(key in values);
    return refuse(missing ? `"${key}" is missing.` : `"${key}" is wrong. ${issue.message}.`);
  }
  return { kind: 'call', name: tool.name, arguments: values };
}

function syntaxFault(ending: Ending, tool: CallShape, outOfTokens: boolean): string | undefined {
  if (ending === 'deep') return `The arguments are nested more than ${MAX_DEPTH} levels deep.`;
  if (outOfTokens && (tool.mutates || ending !== 'closed')) {
    return 'The reply reached the output limit, so the call did not run. Send less at a time.';
  }
  if (ending === 'broken') return 'The arguments cannot be read. Check quotes, escapes and commas.';
  if (ending === 'cut' || (ending === 'open' && tool.mutates)) {
    return 'The call is unfinished or malformed, so it did not run. Close every quote, bracket and tag.';
  }
  return undefined;
}

function unknownTool(name: string, tools: Toolbox): Block {
  const nearest = tools.nearest(name);
  const names = tools.all.map((tool) => tool.name).join(', ');
  const offer = names ? `The tools are: ${names}.` : 'No tools are available: answer in words.';
  if (!name) return { kind: 'invalid', reason: `The call needs a "name" and "arguments". ${offer}` };
  const hint = nearest ? ` Did you mean ${nearest.name}?` : '';
  return { kind: 'invalid', name, reason: `There is no tool "${name}".${hint} ${offer}` };
}

function usage(tool: CallShape): string {
  const required = Object.entries<z.ZodType>(tool.parameters.shape).filter(
    ([, schema]) => !schema.safeParse(undefined).success,
  );
  return `{${required.map(([key]) => `"${key}": ...`).join(', ')}}`;
}
