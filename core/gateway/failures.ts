import * as z from 'zod';
import { messageOf, ReinsError, systemCode } from '../errors';
import { parseJson } from '../json';
import { apiRoot } from './address';
import type { Endpoint } from './setup';
import { Refusal } from './transport';

const MAX_QUOTE_LENGTH = 600;
const CHECK_ADDRESS = 'Check the base URL: it usually ends in /v1, as in http://127.0.0.1:8080/v1.';
const SET_KEY = 'Give the right key: in REINS_API_KEY, or in the editor with "Reins: Set API Key".';

const OVERFLOW =
  /exceed_context_size|context_length_exceeded|maximum (context|model) length|context overflow|(exceeds?|greater than|larger than|longer than) .{0,40}context/i;
const NO_TOOLS = /not support tools|enable-auto-tool-choice|tool-call-parser|requires --jinja/i;
const NO_MODEL =
  /model_not_found|\bmodel\b.{0,200}(not found|does not exist|not loaded)|no models? loaded|(invalid|unknown|no such) model(?! architecture)/i;
const NO_ROUTE = /unexpected endpoint/i;

/** The request did not fit the window. The numbers are the server's, where it gave them. */
export class OverflowError extends ReinsError {
  constructor(
    cause: string,
    readonly promptTokens?: number,
    readonly window?: number,
  ) {
    super(
      'overflow',
      cause,
      'Remove items from the context or start a new session, or serve the model with a larger window.',
    );
  }
}

const optionalText = z.string().optional().catch(undefined);
const optionalCount = z.number().int().positive().optional().catch(undefined);
const detailSchema = z.object({
  message: optionalText,
  detail: optionalText,
  type: optionalText,
  code: optionalText,
  n_prompt_tokens: optionalCount,
  n_ctx: optionalCount,
});
type Detail = z.infer<typeof detailSchema>;

/** An error is nested under `error`, as an object or a string, or is flat, as in vLLM. */
const errorSchema = z.union([
  z.object({ error: detailSchema }).transform(({ error }) => error),
  z.object({ error: z.string().min(1) }).transform(({ error }): Detail => ({ message: error })),
  detailSchema,
]);

export function cancelled(): ReinsError {
  return new ReinsError('cancelled', 'The request was stopped.', 'Retry, or send another prompt.');
}

export function streamBroken(endpoint: Endpoint, what: string): ReinsError {
  return new ReinsError(
    'stream_broken',
    `The reply from ${nameOf(endpoint)} ${what}.`,
    'Retry. If it happens again, look in the log of the server: it may have crashed or run out of memory.',
  );
}

export function notOpenAi(endpoint: Endpoint, body: string): ReinsError {
  const answer = isHtml(body) ? 'an HTML page' : `"${quote(endpoint, body)}"`;
  return new ReinsError(
    'not_openai',
    `Expected the JSON of an OpenAI-compatible API, but ${nameOf(endpoint)} answered with ${answer}.`,
    CHECK_ADDRESS,
  );
}

/** Explains an error that came with status 200, in place of a reply or in the middle of one. */
export function reportedFailure(endpoint: Endpoint, body: string): ReinsError {
  return (
    recognize(endpoint, body) ?? streamBroken(endpoint, `ended in an error: ${quote(endpoint, said(body))}`)
  );
}

/** Explains why a request got no answer, or was refused. */
export function requestFailure(endpoint: Endpoint, error: unknown): ReinsError {
  if (error instanceof ReinsError) return error;
  if (error instanceof Refusal) return refusalFailure(endpoint, error);
  const code = systemCode(error);
  if (code === 'ERR_INVALID_CHAR') {
    return new ReinsError('unauthorized', 'The API key has characters that cannot be sent.', SET_KEY);
  }
  if (code?.startsWith('HPE_') || code === 'EPROTO') {
    return new ReinsError(
      'not_openai',
      `The answer from ${nameOf(endpoint)} is in another protocol (${code}).`,
      'Check the port of the base URL, and whether it should begin with http or https.',
    );
  }
  const reason = code === 'ABORT_ERR' ? 'it took too long' : (code ?? quote(endpoint, messageOf(error)));
  return new ReinsError(
    'server_down',
    `Could not get an answer from ${nameOf(endpoint)} (${reason}).`,
    /CERT|SIGNATURE/.test(reason)
      ? 'Name the file of its certificate authority in NODE_EXTRA_CA_CERTS.'
      : 'Start the server, or check its address, then retry.',
  );
}

function refusalFailure(endpoint: Endpoint, { status, headers, body }: Refusal): ReinsError {
  const words = isHtml(body) ? 'an HTML page' : quote(endpoint, said(body));
  const cause = `HTTP ${status} from ${nameOf(endpoint)}${words && `: ${words}`}.`;
  if (status === 401 || status === 403) return new ReinsError('unauthorized', cause, SET_KEY);
  if (headers.location !== undefined && status < 400) {
    return new ReinsError(
      'not_openai',
      `The request to ${nameOf(endpoint)} was redirected to ${quote(endpoint, headers.location)}.`,
      'Reins follows no redirects. If that is your server, give its address as the base URL.',
    );
  }
  const known = isHtml(body) ? undefined : recognize(endpoint, body);
  if (known) return known;
  if (status >= 502 && status <= 504) {
    const cure = 'The server is down or still loading its model. Wait until it is ready, then retry.';
    return new ReinsError('server_down', cause, cure);
  }
  if (status === 429) return new ReinsError('server_error', cause, 'The server is busy. Wait, then retry.');
  if (status === 404 || status === 405 || isHtml(body))
    return new ReinsError('not_openai', cause, CHECK_ADDRESS);
  return new ReinsError('server_error', cause, 'Look in the log of the server for the reason, then retry.');
}

/** Servers agree on no status for these, and some send them with 200, so the words decide. */
function recognize(endpoint: Endpoint, body: string): ReinsError | undefined {
  const detail = errorSchema.safeParse(parseJson(body)).data ?? {};
  const words = quote(endpoint, said(body));
  const clues = [detail.type, detail.code, said(body)].join(' ').slice(0, MAX_QUOTE_LENGTH);
  if (OVERFLOW.test(clues)) {
    return new OverflowError(
      `The request does not fit the model's context window: ${words}.`,
      detail.n_prompt_tokens ?? promptTokensIn(clues),
      detail.n_ctx ?? numberAfter(/(?:context|model) (?:length|size) (?:is |of (?:only )?|\()(\d+)/i, clues),
    );
  }
  if (NO_TOOLS.test(clues)) {
    return new ReinsError(
      'tools_unsupported',
      `The server does not take native tool calls for this model: ${words}.`,
      'Set the protocol to "text" (--protocol text), or turn on tool calling in the server.',
    );
  }
  if (NO_MODEL.test(clues)) {
    return new ReinsError(
      'model_missing',
      `The model is not available on ${nameOf(endpoint)}: ${words}.`,
      'Download or load it there (in Ollama: ollama pull NAME), or choose another model.',
    );
  }
  return NO_ROUTE.test(clues) ? notOpenAi(endpoint, words) : undefined;
}

function promptTokensIn(words: string): number | undefined {
  return (
    numberAfter(/(\d+) (?:input tokens|(?:tokens )?in the messages)/i, words) ??
    numberAfter(/(?:resulted in|keep the first|request \()\s?(\d+) tokens/i, words)
  );
}

function numberAfter(pattern: RegExp, words: string): number | undefined {
  return Number(pattern.exec(words)?.[1]) || undefined;
}

/** The server's own words in an error body. */
function said(body: string): string {
  const detail = errorSchema.safeParse(parseJson(body)).data;
  return detail?.message ?? detail?.detail ?? body;
}

/** Makes a server's text fit for a message: one short line, with no control characters and no key. */
function quote({ apiKey }: Endpoint, text: string): string {
  const key = apiKey?.trim();
  const line = (key ? text.replaceAll(key, '[key]') : text).replace(/[\s\p{Cc}]+/gu, ' ').trim();
  return line.length > MAX_QUOTE_LENGTH ? `${line.slice(0, MAX_QUOTE_LENGTH)}…` : line.replace(/\.$/, '');
}

function isHtml(body: string): boolean {
  return body.trimStart().startsWith('<');
}

function nameOf({ baseUrl, socketPath }: Endpoint): string {
  return socketPath ? 'the embedded engine' : `the server at ${apiRoot(baseUrl)}`;
}
