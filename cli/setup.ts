/** The environment and the session that a command works in, each closed after it. */
import {
  defaultStateDir,
  type HeadlessEnvironment,
  headlessEnvironment,
  isCovered,
  type McpInput,
  type Session,
  SessionStore,
  workspaceOfSession,
} from '../core/internal';
import { type Flags, usageError } from './arguments';
import { ask, askSecret, canAsk } from './input/line-editor';

/** Whether a person can be asked. */
export function isAttended({ json }: Flags): boolean {
  // `isTTY` is undefined on a pipe, whatever its type says.
  return Boolean(!json && canAsk());
}

export async function withEnvironment<Value>(
  flags: Flags,
  use: (environment: HeadlessEnvironment) => Promise<Value>,
): Promise<Value> {
  const seconds = flags['check-timeout'];
  const environment = await headlessEnvironment({
    cwd: flags.cwd,
    stateDir: flags['state-dir'],
    checks: Object.fromEntries((flags.check ?? []).map(namedCommand)),
    checkTimeoutMs: seconds === undefined ? undefined : seconds * 1000,
    allow: flags.allow?.map(commandPrefix),
    askInput: isAttended(flags)
      ? (input) => (lastAnswer = lastAnswer.then(() => askMcpInput(input)))
      : undefined,
  });
  try {
    return await use(environment);
  } finally {
    await environment.dispose();
  }
}

/** Servers start together, and a person answers one question at a time. */
let lastAnswer: Promise<string | undefined> = Promise.resolve(undefined);

async function askMcpInput({
  server,
  description,
  password,
  options,
  default: usual,
}: McpInput): Promise<string | undefined> {
  const hint = password ? undefined : (options?.join(', ') ?? usual);
  const answer = await (password ? askSecret : ask)(`${server}: ${description}${hint ? ` [${hint}]` : ''}: `);
  return answer === '' ? usual : answer;
}

function namedCommand(value: string): [string, string] {
  const [, name, command] = /^([^=]+)=(.+)$/s.exec(value) ?? [];
  if (name === undefined || command === undefined)
    throw usageError(`--check takes NAME=COMMAND, not "${value}".`);
  return [name, command];
}

function commandPrefix(value: string): string {
  if (isCovered(value, value)) return value;
  throw usageError(
    `--allow takes one program and its first arguments, with no operator, variable or redirection, not "${value}".`,
  );
}

/** A session knows its workspace, so `--cwd` is needed only if that has moved. */
export function forSession(flags: Flags, id: string): Flags {
  return { ...flags, cwd: flags.cwd ?? workspaceOfSession(flags['state-dir'] ?? defaultStateDir(), id) };
}

export function withSession<Value>(
  flags: Flags,
  id: string,
  how: 'open' | 'inspect',
  use: (session: Session) => Promise<Value>,
): Promise<Value> {
  return withEnvironment(forSession(flags, id), async (environment) =>
    closing(await new SessionStore(environment)[how](id), use),
  );
}

export async function closing<Value>(
  session: Session,
  use: (session: Session) => Promise<Value>,
): Promise<Value> {
  try {
    return await use(session);
  } finally {
    await session.close();
  }
}
