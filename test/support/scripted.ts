import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import type { Command, Environment, Host, ModelSetup, Session, Settings } from '../../core/internal';
import { DEFAULT_SETTINGS, drive, SessionStore } from '../../core/internal';
import { type Reply, type Responder, startMockServer } from './mock-server';
import { type Files, tempWorkspace } from './temp-workspace';

/** Makes a workspace with these files, on the host under test. */
export type MakeHost = (files: Files) => Promise<{ host: Host; stateDir: string }>;

export interface Script extends Partial<Omit<Settings, 'model'>> {
  files?: Files;
  replies?: (Reply | Responder)[];
  model?: Partial<ModelSetup>;
  environment?: Partial<Environment>;
}

export const call = (name: string, args: object) => ({ name, arguments: args });
export const calling = (...calls: ReturnType<typeof call>[]) => ({ calls });
export const read = (path: string) => call('read_file', { path });
export const patch = (path: string, old_text: string, new_text: string) =>
  call('apply_patch', { path, old_text, new_text });
export const create = (path: string, content: string) => call('create_file', { path, content });

export type Scripted = Awaited<ReturnType<typeof open>>;

/** Gives `start`, for sessions with a scripted model that are closed after each test. The first look is off unless asked for. */
export function useScripts(makeHost: MakeHost = tempWorkspace) {
  const started: Scripted[] = [];
  afterEach(() => Promise.all(started.splice(0).map((scripted) => scripted.close())));
  return async (script: Script = {}) => {
    const scripted = await open(script, makeHost);
    started.push(scripted);
    return scripted;
  };
}

export async function open(
  { files = {}, replies = [], model, environment: extra, ...settings }: Script,
  makeHost: MakeHost = tempWorkspace,
) {
  const { host, stateDir } = await makeHost(files);
  const server = (await startMockServer()).reply(...replies).always('Done.');
  const environment: Environment = { host, stateDir, endpointFor: async () => server.endpoint, ...extra };
  const store = new SessionStore(environment);
  const path = (relative: string) => join(host.root, relative);
  let session: Session = await store.create({
    ...DEFAULT_SETTINGS,
    ...settings,
    model: server.setup({ help: 'off', ...model }),
  });

  const scripted = {
    server,
    store,
    environment,
    path,
    get session() {
      return session;
    },
    log: () => join(stateDir, 'sessions', session.id, 'log.jsonl'),
    read: (relative: string) => fs.readFileSync(path(relative), 'utf8'),
    exists: (relative: string) => fs.existsSync(path(relative)),
    write(relative: string, content: string) {
      fs.mkdirSync(dirname(path(relative)), { recursive: true });
      fs.writeFileSync(path(relative), content);
    },
    /** All the text of a request, the last by default. */
    sent: (index = -1) =>
      server.requests
        .at(index)!
        .body.messages.map(({ content }) => content)
        .join('\n'),
    offered: (index = -1) =>
      ((server.requests.at(index)!.body.tools ?? []) as { function: { name: string } }[]).map(
        (tool) => tool.function.name,
      ),
    item: (kind: string, nth = 0) => session.state.items.filter((item) => item.kind === kind).at(nth)!,
    asking: async () => (await session.status()).asking!,
    /** Sends a command and runs until a person is needed. */
    async go(command: Command) {
      await session.send(command);
      await session.run();
      return session.outcome();
    },
    ask: (text = 'Do it.') => scripted.go({ type: 'prompt', text }),
    async toReady(text = 'Do it.') {
      await session.send({ type: 'prompt', text });
      await session.run({ stopAtReady: true });
      return (await session.status()).calls;
    },
    approve: async (standing = false) =>
      scripted.go({ type: 'approve', fingerprint: (await scripted.asking()).question.fingerprint, standing }),
    /** Goes on as `--yes` does. */
    async yes() {
      await drive(session, { yes: true });
      return session.outcome();
    },
    async askYes(text = 'Do it.') {
      await session.send({ type: 'prompt', text });
      return scripted.yes();
    },
    /** Closes the session, lets `between` at its files, and opens it again. */
    async reopen(between?: () => unknown) {
      await session.close();
      await between?.();
      session = await store.open(session.id);
    },
    async close() {
      await session.close();
      await server.close();
    },
  };
  return scripted;
}

/** Cuts a log after the last event of a type, as a crash at that moment would have left it. */
export function crashAfter(log: string, type: string) {
  const lines = fs.readFileSync(log, 'utf8').split('\n');
  const last = lines.findLastIndex((line) => line.includes(`"type":"${type}"`));
  if (last < 0) throw new Error(`The log has no ${type}.`);
  fs.writeFileSync(log, `${lines.slice(0, last + 1).join('\n')}\n`);
}
