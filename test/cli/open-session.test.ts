import assert from 'node:assert/strict';
import { createRequire } from 'node:module';
import * as z from 'zod';
import type { ReinsError, Session, SessionEvent, SessionOptions, Tool } from '../../core/index';
import { call, calling, create, read } from '../support/scripted';
import type { Files } from '../support/temp-workspace';
import { useCli } from './support';

describe('openSession', () => {
  const library = (): typeof import('../../core/index') => createRequire(__filename)('../../dist/index.js');
  const opened: Session[] = [];
  afterEach(() => Promise.all(opened.splice(0).map((session) => session.close())));
  const startCli = useCli();

  async function start(files: Files = { 'port.js': 'export const port = 8080;\n' }) {
    const t = await startCli(files);
    const { root: cwd, stateDir, server } = t;
    async function open(options: SessionOptions = {}) {
      const model = { baseUrl: server.baseUrl, model: 'mock', window: 8192, protocol: 'native' } as const;
      const session = await library().openSession({
        stateDir,
        ...(!options.session && { cwd, ...model }),
        ...options,
      });
      opened.push(session);
      return session;
    }
    async function ask(options: SessionOptions) {
      const session = await open(options);
      await session.prompt('Do it.');
      return { session, result: await session.run() };
    }
    const told = (index = -1) =>
      String(server.requests.at(index)!.body.messages.findLast(({ role }) => role === 'tool')?.content);
    return { ...t, open, ask, told };
  }
  const refused =
    (code: string, message = /./) =>
    (error: ReinsError) => {
      assert.equal(error.failure?.code, code, error.message);
      assert.match(error.message, message);
      return true;
    };
  const tool = (more: Partial<Tool> = {}): Tool => ({
    name: 'ticket',
    description: 'A ticket.',
    parameters: { type: 'object' },
    readOnly: true,
    run: () => 'Open.',
    ...more,
  });

  it('steps, and sends exactly the amended request that it showed', async () => {
    const t = await start();
    t.server.reply(calling(read('port.js')), 'It is set in port.js:1.');
    const session = await t.open();
    const events: SessionEvent[] = [];
    session.subscribe((event) => events.push(event));
    await session.prompt('Where is the port set?');
    const { items, total } = await session.context();
    assert.equal(
      items.reduce((sum, { tokens }) => sum + tokens, 0),
      total,
    );
    await session.amend('exclude', [items.find(({ kind }) => kind === 'passage')!.id]);
    const shown = await session.nextRequest();
    assert.deepEqual([t.server.requests.length, shown.includes('8080')], [0, false]);

    assert.equal((await session.step())?.status, 'ready');
    assert.deepEqual(t.server.requests[0]!.body, JSON.parse(shown));
    assert.equal(await session.step(), undefined);
    const result = await session.run();
    assert.equal(
      events.map((event) => (event.type === 'text' ? event.text : '')).join(''),
      'It is set in port.js:1.',
    );
    assert.deepEqual(
      events.flatMap((event) => ('name' in event && event.name === 'read_file' ? [event.type] : [])),
      ['call.decided', 'call.finished'],
    );
    assert.deepEqual(events.at(-1), { type: 'result', ...result });
  });

  it('writes a change only once approved, also after reopening, and undoes it', async () => {
    const t = await start();
    t.server.reply(calling(create('a.txt', 'a\n')));
    const { session } = await t.ask({ mode: 'build' });
    await assert.rejects(t.open({ session: session.id }), refused('session_locked'));
    const fork = await t.open({ session: await session.fork() });
    await fork.decline('Not now.');
    await session.close();

    const again = await t.open({ session: session.id });
    assert.deepEqual(
      (await again.question())?.files.map(({ path, after }) => [path, after]),
      [['a.txt', 'a\n']],
    );
    assert.equal(t.exists('a.txt'), false);
    await again.approve();
    assert.deepEqual([t.read('a.txt'), (await again.run()).changed], ['a\n', ['a.txt']]);
    assert.deepEqual([await again.undo(), t.exists('a.txt'), await again.undo()], [['a.txt'], false, []]);
  });

  it('takes a prompt during a run, refuses a second run, and resumes a stopped task', async () => {
    const t = await start();
    t.server.reply({ hold: 'start' });
    const session = await t.open();
    const controller = new AbortController();
    await session.prompt('Hello.');
    const running = session.run({ signal: controller.signal });
    await t.server.received();
    await session.prompt('And be brief.');
    await assert.rejects(session.run(), refused('not_now'));
    controller.abort();
    assert.equal((await running).failure?.code, 'cancelled');
    assert.equal((await session.run()).failure?.code, 'cancelled');
    assert.equal((await session.run({ resume: true })).status, 'done');
    assert.match(JSON.stringify(t.server.requests.at(-1)!.body), /And be brief/);
  });

  it('finishes the task before it hands on the error of a listener', async () => {
    const t = await start();
    const session = await t.open();
    await session.prompt('Hello.');
    const unsubscribe = session.subscribe(() => assert.fail('Mine.'));
    await assert.rejects(session.run(), /Mine/);
    unsubscribe();
    assert.equal((await session.run()).status, 'done');
  });

  it('refuses what is wrong, with a cause', async () => {
    const t = await start();
    const wrong: [unknown, RegExp][] = [
      [{ colour: 1 }, /colour/],
      [{ tools: 'all' }, /tools/],
      [{ tools: [tool({ name: 'two words' })] }, /name/],
      [{ tools: [tool({ run: undefined })] }, /function/],
      [{ tools: [tool({ name: 'ReadFile' })] }, /clashes with the tool read_file/],
      [{ tools: [tool(), tool()] }, /clashes/],
      [{ tools: [tool({ parameters: z.string() })] }, /not "object"/],
      [{ tools: [tool({ parameters: { type: 'object', if: {}, then: {} } })] }, /cannot be used/],
      [
        { tools: [tool({ parameters: { '~standard': { validate: () => ({}) } } as never })] },
        /no JSON Schema/,
      ],
    ];
    for (const [options, cause] of wrong)
      await assert.rejects(t.open(options as never), refused('usage', cause));
    await assert.rejects(t.open({ session: 'abcdef0123' }), library().ReinsError);
    const session = await t.open();
    await assert.rejects(session.prompt(' '), refused('usage'));
    await assert.rejects(session.approve(), refused('not_now'));
    await assert.rejects(session.run(), refused('not_now'));
    await assert.rejects(session.amend('pin', ['i999']), refused('unknown_item'));
    await session.close();
    await assert.rejects(session.prompt('Hello.'), refused('session_closed'));
  });

  describe('with tools of the caller', () => {
    const SCHEMAS = {
      'a Standard Schema': z.object({
        id: z.number().min(1).describe('Its number'),
        as: z.enum(['a', 'b']).default('a'),
      }),
      'JSON Schema': {
        type: 'object',
        properties: {
          id: { type: 'number', minimum: 1, description: 'Its number' },
          as: { enum: ['a', 'b'], default: 'a' },
        },
        required: ['id'],
      } as const,
    };
    for (const [kind, parameters] of Object.entries(SCHEMAS)) {
      it(`describes one by ${kind}, and runs it only on input that passes`, async () => {
        const t = await start();
        t.server.reply(calling(call('ticket', { id: 0 })), calling(call('ticket', { id: 7 })));
        const inputs: unknown[] = [];
        await t.ask({ tools: [tool({ parameters, run: (input) => (inputs.push(input), { open: true }) })] });
        assert.match(JSON.stringify(t.server.requests[0]!.body.tools), /Its number/);
        assert.match(t.told(1), /no arguments for ticket[^]*id/);
        assert.deepEqual([inputs, t.told(2)], [[{ id: 7, as: 'a' }], '{"open":true}']);
      });
    }

    it('runs one that is not read-only in BUILD alone, and asks each time despite yes', async () => {
      const t = await start();
      let runs = 0;
      const tools = [tool({ readOnly: undefined, run: () => ++runs })];
      t.server.reply(calling(call('ticket', {})));
      await t.ask({ tools, yes: true });
      assert.doesNotMatch(JSON.stringify(t.server.requests[0]!.body.tools), /ticket/);

      t.server.reply(calling(call('ticket', {})), calling(call('ticket', {})));
      const { session, result } = await t.ask({ tools, yes: true, mode: 'build' });
      assert.deepEqual(
        [result.status, (await session.question())?.name, runs],
        ['needs_approval', 'ticket', 0],
      );
      await session.approve();
      assert.deepEqual([(await session.run()).status, runs], ['needs_approval', 1]);
      await session.decline('Once is enough.');
      await session.run();
      assert.match(t.told(), /Once is enough/);
      assert.equal(runs, 1);
    });

    it('masks and cuts what one returns or throws', async () => {
      const secret = 'q8Zr3LmX0vTb7YwK5nHd';
      const t = await start({ '.env': `DB_PASSWORD=${secret}\n` });
      const text = `It is ${secret}. ${'And so on. '.repeat(20_000)}`;
      t.server.reply(calling(call('ticket', {})), calling(call('broken', {})));
      await t.ask({
        tools: [
          tool({ run: () => text }),
          tool({ name: 'broken', run: () => Promise.reject(new Error(text)) }),
        ],
      });
      for (const index of [1, 2]) assert.match(t.told(index), /^It is [^]*more characters cut/);
      assert.ok(!JSON.stringify(t.server.requests.map(({ body }) => body)).includes(secret));
    });

    it('stops although a tool never returns', async () => {
      const t = await start();
      const controller = new AbortController();
      t.server.reply(calling(call('ticket', {})));
      const session = await t.open({ tools: [tool({ run: () => new Promise(() => controller.abort()) })] });
      await session.prompt('Do it.');
      assert.equal((await session.run({ signal: controller.signal })).failure?.code, 'cancelled');
    });
  });
});
