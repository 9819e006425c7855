/** Using the time in which the user types: the server loads the model, and reads what the next request begins with. */
import { streamReply } from '../gateway/client';
import { destinationOf } from '../gateway/network';
import type { RequestBody, WireMessage } from '../gateway/stream';
import { nextRequest, type NextRequest } from '../machine/next-request';
import { openTask, type State } from '../machine/state';
import { agentOf, type Environment } from './agent';
import type { Recorder } from './recorder';

/** Ollama unloads a model after five idle minutes. */
const STAYS_WARM_MS = 4 * 60_000;
/** Templates refuse a conversation in which the user says nothing. */
const STAND_IN: WireMessage = { role: 'user', content: '.' };

interface WarmUp {
  readonly state: State;
  /** The server and the body. */
  readonly key: string;
  readonly at: number;
}

/** It never sees the draft and records nothing. A failure is left for the real request to meet and explain. */
export class Warmer {
  private last: WarmUp | undefined;
  private running: AbortController | undefined;
  private closed = false;
  private readonly serversUsed = new Set<string>();

  constructor(
    private readonly recorder: Recorder,
    private readonly environment: Environment,
  ) {
    recorder.subscribe((update) => {
      if (update.kind !== 'events' || !update.events.some(({ type }) => type === 'request.sent')) return;
      this.running?.abort();
      this.last = undefined;
      this.serversUsed.add(serverOf(recorder.state));
    });
  }

  /** Cheap enough for every keystroke. */
  warm(): void {
    if (!this.closed) this.attempt().catch(() => undefined);
  }

  /** For good: the session is closing. */
  cancel(): void {
    this.closed = true;
    this.running?.abort();
  }

  private async attempt(): Promise<void> {
    const { state } = this.recorder;
    const recent = this.last && Date.now() - this.last.at < STAYS_WARM_MS ? this.last : undefined;
    if (state === recent?.state || openTask(state) || state.queue.length > 0) return;
    const isRemote = destinationOf(state.settings.model) !== undefined;
    if (isRemote && !this.serversUsed.has(serverOf(state))) return;

    const body = warmingBody(nextRequest(state, agentOf(this.environment, state)), isRemote);
    const key = serverOf(state) + JSON.stringify(body);
    this.last = { state, key, at: key === recent?.key ? recent.at : Date.now() };
    if (!body || key === recent?.key) return;

    this.running?.abort();
    const { signal } = (this.running = new AbortController());
    const { server, window } = state.settings.model;
    const endpoint = await this.environment.endpointFor(server, window);
    await streamReply(endpoint, body, { signal, patienceMs: 0 });
  }
}

function serverOf({ settings: { model } }: State): string {
  return JSON.stringify([model.server, model.cloud]);
}

/** Another machine gets the fixed prefix alone: what was attached since may still be taken back. */
function warmingBody({ body, overflow }: NextRequest, prefixOnly: boolean): RequestBody | undefined {
  if (overflow) return undefined;
  const { grammar: _grammar, response_format: _format, ...parameters } = body;
  const messages = body.messages.filter(({ role }) => !prefixOnly || role === 'system');
  const awaitsReply = ['user', 'tool'].includes(messages.at(-1)?.role ?? '');
  return { ...parameters, messages: awaitsReply ? messages : [...messages, STAND_IN], max_tokens: 1 };
}
