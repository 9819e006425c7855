import path from 'node:path';
import type { Response } from 'undici';
import * as z from 'zod';
import { messageOf, ReinsError } from '../base/errors';
import { whenFree } from '../gateway/busy';
import { Refusal } from '../gateway/transport';
import type { ModelRef } from './catalog';

export interface ModelDescription extends ModelRef {
  readonly bytes: number;
  readonly sha256: string;
}

const listingSchema = z.array(
  z.object({
    path: z.string(),
    lfs: z
      .object({ oid: z.string().regex(/^[0-9a-f]{64}$/), size: z.number().int().nonnegative() })
      .nullish(),
  }),
);

const USE_A_FILE = 'or choose a GGUF file that you already have.';

/** Size and checksum, from the hub. Call it only after the user has agreed to contact the hub. */
export async function describeModel(ref: ModelRef, signal?: AbortSignal): Promise<ModelDescription> {
  checkRef(ref);
  const folder = path.posix.join('api/models', ref.repository, 'tree/main', path.posix.dirname(ref.file));
  const response = await fetchFromHub(folder, {}, signal);
  const listing = listingSchema.safeParse(await response.json().catch(() => undefined));
  signal?.throwIfAborted();
  if (!listing.success) {
    throw new ReinsError(
      'hub_unreachable',
      `${hubAddress()} did not answer with a list of files.`,
      `Check HF_ENDPOINT and your proxy, ${USE_A_FILE}`,
    );
  }
  const stored = listing.data.find((entry) => entry.path === ref.file)?.lfs;
  if (!stored) {
    throw new ReinsError(
      'model_missing',
      `${ref.repository} has no model file named ${ref.file}.`,
      `Check the name, ${USE_A_FILE}`,
    );
  }
  return { repository: ref.repository, file: ref.file, bytes: stored.size, sha256: stored.oid };
}

/** Asks for a file from byte `start` on. A server that ignores ranges answers 200 with all of it. */
export function fetchModelFile(ref: ModelRef, start: number, signal?: AbortSignal): Promise<Response> {
  const headers: Record<string, string> = start > 0 ? { range: `bytes=${start}-` } : {};
  return fetchFromHub(`${ref.repository}/resolve/main/${ref.file}`, headers, signal);
}

/** The names become both a URL and a path on disk, so they must stay inside both. */
function checkRef({ repository, file }: ModelRef): void {
  const isPlain = (name: string): boolean => /^\w[\w.+-]*$/.test(name);
  if (repository.split('/').length === 2 && `${repository}/${file}`.split('/').every(isPlain)) return;
  throw new ReinsError(
    'model_missing',
    `${repository}/${file} does not name a file on Hugging Face.`,
    'Write it as owner/repository/file.gguf.',
  );
}

function hubAddress(): string {
  return (process.env.HF_ENDPOINT || 'https://huggingface.co').replace(/\/$/, '');
}

async function fetchFromHub(
  route: string,
  headers: Record<string, string>,
  signal?: AbortSignal,
): Promise<Response> {
  const url = `${hubAddress()}/${route}`;
  try {
    return await whenFree(() => fetchOnce(url, headers, signal), { signal });
  } catch (error) {
    signal?.throwIfAborted();
    throw explain(url, error);
  }
}

async function fetchOnce(
  url: string,
  headers: Record<string, string>,
  signal?: AbortSignal,
): Promise<Response> {
  // Node's own fetch ignores the proxy variables.
  const { fetch } = await import('undici');
  const dispatcher = await (await import('../gateway/dispatcher')).createDispatcher();
  // Closing waits for the body to be read.
  const response = await fetch(url, { headers, signal, dispatcher }).finally(() => void dispatcher.close());
  if (response.ok) return response;
  await response.body?.cancel();
  throw new Refusal(response.status, Object.fromEntries(response.headers), '');
}

function explain(url: string, error: unknown): ReinsError {
  if (!(error instanceof Refusal)) {
    const reason = error instanceof Error && error.cause ? error.cause : error;
    if (reason instanceof ReinsError) return reason;
    return new ReinsError(
      'hub_unreachable',
      `Could not reach ${hubAddress()}: ${messageOf(reason)}.`,
      `Check your connection, HTTPS_PROXY, NODE_EXTRA_CA_CERTS and HF_ENDPOINT, ${USE_A_FILE}`,
    );
  }
  const cause = `${url} answered ${error.status}.`;
  if ([401, 403, 404].includes(error.status)) {
    return new ReinsError('model_missing', cause, `Check that the model exists and is public, ${USE_A_FILE}`);
  }
  return new ReinsError('hub_unreachable', cause, `Try again later, ${USE_A_FILE}`);
}
