import { describeFailure, failureOf } from '../core/internal';
import { version } from '../package.json';
import { EXIT, type ExitCode, type Flags, type Invocation, parseInvocation, usageError } from './arguments';
import { recover, redo, undo } from './commands/changes';
import { commit } from './commands/commit';
import { amend, context, request } from './commands/context';
import { doctor } from './commands/doctor';
import { mcp } from './commands/mcp';
import { rules } from './commands/rules';
import { exportSession, fork, list, remove, rename } from './commands/sessions';
import { skills } from './commands/skills';
import { init, known, resume, run, SessionError } from './commands/task';
import { HELP } from './help';
import { err, onLostOutput, out, printJson } from './terminal';

type Action = (flags: Flags, ...operands: string[]) => Promise<ExitCode>;

const interactive = (): Promise<typeof import('./interactive/loop')> => import('./interactive/loop');

const COMMANDS = new Map<string, { operands: string[]; action: Action }>([
  ['run', { operands: ['PROMPT'], action: run }],
  ['resume', { operands: ['ID', '[PROMPT]'], action: resume }],
  ['open', { operands: ['[ID]'], action: async (flags, id) => (await interactive()).reopen(flags, id) }],
  ['context', { operands: ['ID'], action: context }],
  ['request', { operands: ['ID'], action: request }],
  ['amend', { operands: ['ID', 'OP', '[ITEM]', '[TEXT]'], action: amend }],
  ['undo', { operands: ['ID'], action: undo }],
  ['redo', { operands: ['ID'], action: redo }],
  ['commit', { operands: ['ID', '[MESSAGE]'], action: commit }],
  ['known', { operands: ['ID'], action: known }],
  ['rules', { operands: ['[revoke]', '[ID]'], action: rules }],
  ['recover', { operands: [], action: recover }],
  ['doctor', { operands: [], action: doctor }],
  ['init', { operands: [], action: init }],
  ['skills', { operands: [], action: skills }],
  ['mcp', { operands: ['[VERB]', '[SERVER]', '[TOOL]'], action: mcp }],
  ['sessions', { operands: [], action: list }],
  ['rename', { operands: ['ID', 'TITLE'], action: rename }],
  ['fork', { operands: ['ID'], action: fork }],
  ['delete', { operands: ['ID'], action: remove }],
  ['export', { operands: ['ID'], action: exportSession }],
]);

const USAGE_CODES = new Set([
  'usage',
  'bad_address',
  'unknown_item',
  'unknown_tool',
  'unknown_skill',
  'unknown_server',
  'bad_slash_command',
]);

async function dispatch({ command: name, operands, flags }: Invocation): Promise<ExitCode> {
  if (flags.help || flags.version || name === 'help') {
    out.line(flags.version && !flags.help ? version : HELP);
    return EXIT.done;
  }
  if (name === undefined) return (await interactive()).converse(flags);
  const command = COMMANDS.get(name);
  if (!command) throw usageError(`There is no command "${name}". A prompt goes after "reins run".`);
  const required = command.operands.filter((operand) => !operand.startsWith('[')).length;
  if (operands.length < required || operands.length > command.operands.length) {
    throw usageError(
      `Usage: ${['reins', name, ...command.operands].join(' ')}. Put quotes around a text with spaces.`,
    );
  }
  return command.action(flags, ...operands);
}

async function main(args: string[]): Promise<ExitCode> {
  let invocation: Invocation | undefined;
  try {
    invocation = parseInvocation(args);
    return await dispatch(invocation);
  } catch (error) {
    const failure = failureOf(error);
    const reason = describeFailure(failure);
    const misused = USAGE_CODES.has(failure.code);
    err.line(`reins: ${reason}`, 'red');
    if (invocation?.flags.json && !misused) printJson(failureLine(invocation, error));
    return misused ? EXIT.usage : EXIT.failed;
  }
}

/** `run` and `resume` end with a result even when no task could start. */
function failureLine({ command, operands }: Invocation, error: unknown): object {
  const failure = failureOf(error);
  const reason = describeFailure(failure);
  if (command !== 'run' && command !== 'resume') return { type: 'error', reason, failure };
  const { session, changed } =
    error instanceof SessionError
      ? error
      : { session: command === 'resume' ? operands[0] : null, changed: [] };
  const nothing = {
    answer: '',
    evidence: [],
    changed,
    verified: null,
    checks: [],
    failures: { new: [], old: [], known: [], fixed: [] },
    remarks: [],
    unknown: [],
    findings: [],
    turns: 0,
  };
  const usage = { promptTokens: 0, cachedTokens: 0, completionTokens: 0 };
  return { type: 'result', session, status: 'failed', reason, failure, ...nothing, usage };
}

// Lost output is no reason to stop half-way through a change, but the command has failed.
onLostOutput((error) => {
  process.exitCode = EXIT.failed;
  err.line(`reins: The output is incomplete: ${describeFailure(failureOf(error))}`, 'red');
});
void main(process.argv.slice(2)).then((code) => (process.exitCode ??= code));
