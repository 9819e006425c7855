/** From flags to a model: a server's, a file's, or one that is downloaded first. */
import { basename } from 'node:path';
import {
  changeModel,
  chooseModel,
  defaultModel,
  downloadedModels,
  downloadModel,
  type Environment,
  failureOf,
  type ModelRequest,
  type ModelSetup,
  modelsDirectory,
  ReinsError,
} from '../core/internal';
import { type Flags, given } from './arguments';
import { ask, canAsk } from './input/line-editor';
import { err, showStatus } from './terminal';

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
  const request = { ...modelRequestFrom(flags), ...(flags.download && { modelFile: await download() }) };
  return changeModel(environment, request, known);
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
