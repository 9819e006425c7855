import assert from 'node:assert/strict';
import { type Failure, ReinsError } from '../../../core/base/errors';
import { type StreamOptions, streamReply } from '../../../core/gateway/client';
import type { Endpoint } from '../../../core/gateway/setup';
import type { RawReply, RequestBody } from '../../../core/gateway/stream';
import { type MockOptions, type MockServer, startMockServer } from '../../support/mock-server';

export const BODY: RequestBody = { model: 'mock', messages: [{ role: 'user', content: 'Hi' }], stream: true };

/** Returns a function that starts mock servers, which are closed after each test. */
export function useServers(): (options?: MockOptions) => Promise<MockServer> {
  const servers: MockServer[] = [];
  afterEach(() => Promise.all(servers.splice(0).map((server) => server.close())));
  return async (options) => {
    const server = await startMockServer(options);
    servers.push(server);
    return server;
  };
}

export function ask(endpoint: Endpoint, options: Partial<StreamOptions> = {}): Promise<RawReply> {
  return streamReply(endpoint, BODY, { signal: new AbortController().signal, ...options });
}

export async function failureOf(pending: Promise<unknown>): Promise<Failure> {
  const error = await pending.then(
    () => assert.fail('It should have failed.'),
    (thrown: unknown) => thrown,
  );
  if (!(error instanceof ReinsError)) throw error;
  return error.failure;
}

export function delta(fields: object): object {
  return { choices: [{ index: 0, delta: fields, finish_reason: null }] };
}

export function finish(reason = 'stop'): object {
  return { choices: [{ index: 0, delta: {}, finish_reason: reason }] };
}
