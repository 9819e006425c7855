import assert from 'node:assert/strict';
import type { ItemKind } from '../../../core/context/item';
import type { ModelSetup } from '../../../core/gateway/setup';
import type { RequestBody } from '../../../core/gateway/stream';
import {
  type AmendOp,
  DEFAULT_SETTINGS,
  type Mode,
  type Session,
  SessionStore,
} from '../../../core/internal';
import { type MockServer, startMockServer } from '../../support/mock-server';
import { tempWorkspace } from '../../support/temp-workspace';

type Story = (session: Session, server: MockServer) => Promise<void>;

const FILES = {
  'src/price.ts': 'export function totalPrice(net: number) {\n  return net * 1.2;\n}\n',
  'README.md': '# Shop\n\nSells things.\n',
};
const QUESTION = 'What does totalPrice do?';
const READ = { name: 'read_file', arguments: { path: 'README.md' } };
const SEARCH = { name: 'search_text', arguments: { query: 'net' } };
const LIST = { name: 'list_directory', arguments: { path: '.' } };

async function ask(session: Session, text: string): Promise<void> {
  await session.send({ type: 'prompt', text });
  await session.run();
}

async function amendAll(session: Session, op: AmendOp, kind: ItemKind, text?: string): Promise<void> {
  const items = (await session.context()).items.filter((item) => item.kind === kind).map(({ id }) => id);
  assert.ok(items.length > 0, `There is no ${kind} to ${op}.`);
  await session.send({ type: 'amend', op, items, text });
}

/** The ways in which a conversation departs from one question and one answer. */
export const STORIES: Record<string, Story> = {
  async 'several calls in a turn, and a follow-up'(session, server) {
    server.reply({ reasoning: 'Hm.', text: 'Looking.', calls: [READ, SEARCH, LIST] }, 'It adds tax.');
    await ask(session, QUESTION);
    server.reply({ calls: [{ name: 'find_files', arguments: { glob: '*.ts' } }] }, 'One.');
    await ask(session, 'How many sources are there?');
  },

  async 'invalid calls, alone and beside a valid one'(session, server) {
    const unknown = { name: 'fly', arguments: {} };
    server.reply({ calls: [unknown] }, { calls: [{ name: 'read_file', arguments: '{"pa' }, READ] }, 'Tax.');
    await ask(session, QUESTION);
  },

  async 'an empty reply and an admission of ignorance'(session, server) {
    server.reply('', "I don't know.");
    await ask(session, QUESTION);
    await ask(session, 'Are you sure?');
  },

  async 'a note and a message queued behind tool results'(session, server) {
    server.reply({ calls: [READ, SEARCH] });
    await session.send({ type: 'prompt', text: QUESTION });
    await session.run({ stopAtReady: true });
    await session.send({ type: 'amend', op: 'note', items: [], text: 'Prices are in euros.' });
    await session.send({ type: 'prompt', text: 'Be brief.' });
    await ask(session, 'And name the file.');
  },

  async 'prompts after failures'(session, server) {
    const broken = { text: 'It ad', finishReason: null };
    server.reply(
      { status: 500, body: 'Crashed' },
      { calls: [READ] },
      { status: 500, body: 'Crashed' },
      broken,
    );
    for (const text of [QUESTION, 'Hello?', 'Still there?', 'Once more.']) await ask(session, text);
  },

  async 'a prompt after calls were cancelled'(session, server) {
    server.reply({ calls: [READ, LIST] });
    await session.send({ type: 'prompt', text: QUESTION });
    await session.run({ stopAtReady: true });
    await session.send({ type: 'cancel' });
    await ask(session, 'Just answer.');
  },

  async 'items noted, elided and excluded'(session, server) {
    server.reply({ text: 'Looking.', calls: [READ, SEARCH] }, 'It adds tax.');
    await ask(session, QUESTION);
    for (const op of ['note', 'elide', 'exclude'] as const) {
      for (const kind of ['assistant', 'user', 'tool_result', 'system'] as const) {
        await amendAll(session, op, kind, 'checked');
        await ask(session, `And after the ${kind} items?`);
      }
    }
  },
};

/** The requests that a real session sends in the course of a story, its yes-or-no questions too. */
export async function requestsOf(
  story: Story,
  model: Partial<ModelSetup>,
  mode: Mode,
): Promise<RequestBody[]> {
  const server = (await startMockServer({ kind: 'llama.cpp' })).always('That is all.').choosing('no');
  try {
    const { host, stateDir } = await tempWorkspace(FILES);
    const store = new SessionStore({ host, stateDir, endpointFor: async () => server.endpoint });
    const session = await store.create({ ...DEFAULT_SETTINGS, mode, model: server.setup(model) });
    try {
      await story(session, server);
      assert.equal(session.result()?.status, 'done', JSON.stringify(session.result()));
    } finally {
      await session.close();
    }
    return server.completions.map(({ body }) => body);
  } finally {
    await server.close();
  }
}
