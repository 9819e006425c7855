/** From flags to an environment, a model and settings. */
import { basename } from 'node:path';
import {
  chooseModel,
  defaultModel,
  defaultStateDir,
  downloadedModels,
  downloadModel,
  type Environment,
  failureOf,
  type HeadlessEnvironment,
  headlessEnvironment,
  type McpInput,
  type ModelRequest,
  type ModelSetup,
  modelsDirectory,
  ReinsError,
  type Session,
  SessionStore,
  type Settings,
  workspaceOfSession,
} from '../core/internal';
import { type Flags, usageError } from './arguments';
import { ask, askSecret, canAsk } from './input/line-editor';
import { err, showStatus } from './terminal';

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
    askInput:
      canAsk() && !flags.json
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

function given<Values extends object>(values: Values): Partial<Values> {
  return Object.fromEntries(
    Object.entries(values).filter(([, value]) => value !== undefined),
  ) as Partial<Values>;
}

export function settingsFrom(flags: Flags): Partial<Settings> {
  return given({
    mode: flags.mode,
    turnBudget: flags.turns,
    introspect: flags.introspect,
    shell: flags.shell,
    secrets: flags.secret,
    repairRounds: flags['repair-rounds'],
    onFailure: flags['on-failure'],
  });
}

export function modelRequestFrom(flags: Flags): ModelRequest {
  return given({
    baseUrl: flags['base-url'],
    modelFile: flags['model-file'],
    model: flags.model,
    window: flags.context,
    protocol: flags.protocol,
    help: flags.assist,
    temperature: flags.temperature,
    maxOutput: flags['max-output'],
    thinking: flags.think,
  });
}

export async function modelFrom(flags: Flags, environment: Environment): Promise<ModelSetup> {
  const request = modelRequestFrom(flags);
  if (flags.download) return chooseModel(environment, { ...request, modelFile: await download() });
  try {
    return await chooseModel(environment, request);
  } catch (error) {
    if (failureOf(error).code !== 'no_server') throw error;
    return chooseModel(environment, {
      ...request,
      modelFile: await offerEngine(flags, failureOf(error).cause),
    });
  }
}

/** A session's model with what the flags change. */
export async function changedModel(
  flags: Flags,
  environment: Environment,
  known: ModelSetup,
): Promise<ModelSetup> {
  const request = modelRequestFrom(flags);
  const { server, ...remembered } = known;
  // Ollama may have restarted with a smaller window, and it cuts a long prompt without a word.
  if (Object.keys(request).length === 0 && server.kind !== 'ollama') return known;

  const moves = (request.baseUrl ?? request.modelFile) !== undefined;
  const leavesFile = request.modelFile !== undefined || (moves && server.kind === 'embedded');
  const sameModel = !leavesFile && (request.model ?? known.model) === known.model;
  return chooseModel(environment, { ...(sameModel && remembered), ...request }, moves ? undefined : server);
}

async function offerEngine(flags: Flags, cause: string): Promise<string> {
  const [downloaded] = await downloadedModels();
  if (downloaded) return downloaded.path;

  const { name, approximateBytes } = defaultModel();
  const offer = `${name} (${gigabytes(approximateBytes)}) from huggingface.co`;
  if (canAsk() && !flags.json) {
    err.line(cause);
    if (/^y/i.test((await ask(`Download ${offer} and run it here? [y/N] `)) ?? '')) return download();
  }
  throw new ReinsError(
    'no_server',
    cause,
    `Give --base-url, or --model-file with a GGUF file, or --download to fetch ${offer}.`,
  );
}

async function download(): Promise<string> {
  const model = defaultModel();
  const known = (await downloadedModels()).find(({ path }) => basename(path) === model.file);
  if (known) return known.path;
  try {
    return await downloadModel(model, modelsDirectory(), {
      onProgress: ({ phase, bytes, total }) =>
        showStatus(`${model.name}: ${phase}, ${gigabytes(bytes)} of ${gigabytes(total)}`),
    });
  } finally {
    showStatus('');
  }
}

function gigabytes(bytes: number): string {
  return `${(bytes / 1e9).toFixed(1)} GB`;
}
