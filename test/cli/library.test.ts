import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { promisify } from 'node:util';
import ts from 'typescript';
import { declarationsOf } from '../../scripts/build/declarations';
import { call, calling, create, patch } from '../support/scripted';
import { EXAMPLE, SESSION_EXAMPLE } from './library-example';
import { useCli } from './support';

describe('the built library', () => {
  const start = useCli();
  const library = (): typeof import('../../core/index') => createRequire(__filename)('../../dist/index.js');

  it('exports what it promised, and nothing else', () => {
    assert.deepEqual(Object.keys(library()).sort(), ['ReinsError', 'defineTool', 'openSession', 'runTask']);
  });

  it('runs a task, and writes only with yes', async () => {
    const t = await start();
    const options = {
      prompt: 'Go.',
      cwd: t.root,
      stateDir: t.stateDir,
      baseUrl: t.server.baseUrl,
      mode: 'build',
    } as const;
    t.server.reply(calling(create('a.txt', 'a')), 'Done.', calling(create('a.txt', 'a')));
    assert.deepEqual(
      [(await library().runTask(options)).status, t.exists('a.txt')],
      ['needs_approval', false],
    );
    assert.deepEqual((await library().runTask({ ...options, yes: true })).changed, ['a.txt']);
  });

  it('runs the example of its page, imported by name', async () => {
    const t = await start({ 'port.js': 'export const port = 8080;\n', '../ask.mjs': EXAMPLE });
    t.link('../node_modules/reins', join(__dirname, '../..'));
    t.server.always('In port.js:1.');
    const { stdout } = await promisify(execFile)(
      process.execPath,
      [t.path('../ask.mjs'), t.root, t.server.baseUrl],
      {
        env: { ...t.env, REINS_STATE_DIR: t.stateDir },
      },
    );
    assert.equal(stdout, 'In port.js:1.\nport.js:1-1\n');
  });

  it('runs the example of a session', async () => {
    const t = await start({ 'port.js': 'export const port = 8080;\n', '../fix.mjs': SESSION_EXAMPLE });
    t.link('../node_modules/reins', join(__dirname, '../..'));
    t.server.reply(calling(call('read_ticket', { id: 7 })), calling(patch('port.js', '8080', '9090')));
    const { stdout } = await promisify(execFile)(
      process.execPath,
      [t.path('../fix.mjs'), t.root, t.server.baseUrl],
      {
        env: { ...t.env, REINS_STATE_DIR: t.stateDir },
      },
    );
    assert.match(
      stdout,
      /^The first request takes \d+ of \d+ tokens.\ncalls read_ticket\ncalls apply_patch\ndone port.js\n$/,
    );
    assert.match(JSON.stringify(t.server.requests[1]!.body), /The port must be 9090/);
    assert.equal(t.read('port.js'), 'export const port = 9090;\n');
  });

  it('has types that need no other package, and type the input of a tool', async () => {
    const types = declarationsOf(join(__dirname, '../../core/index.ts'));
    assert.doesNotMatch(types, /\bimport\b/);
    const t = await start({
      'reins.d.ts': types,
      'use.ts': `import * as z from 'zod';
        import { defineTool, openSession } from './reins';
        const tool = defineTool({ name: 'a', description: '', parameters: z.object({ id: z.number() }), run: ({ id }) => id.toFixed() });
        // @ts-expect-error
        defineTool({ name: 'a', description: '', parameters: z.object({ id: z.number() }), run: ({ id }) => id.trim() });
        const plain = defineTool<{ id: number }>({ name: 'b', description: '', parameters: { type: 'object', required: [] }, run: ({ id }) => id });
        const session = await openSession({ tools: [tool, plain] });
        session.subscribe((event) => event.type === 'result' && event.unknown.join());
        await session.amend('pin', [(await session.context()).items[0].id]);`,
    });
    t.link('node_modules/zod', join(__dirname, '../../node_modules/zod'));
    const program = ts.createProgram([t.path('use.ts')], {
      strict: true,
      target: ts.ScriptTarget.ES2023,
      module: ts.ModuleKind.Preserve,
      types: [],
    });
    const errors = ['use.ts', 'reins.d.ts'].flatMap((name) =>
      ts.getPreEmitDiagnostics(program, program.getSourceFile(t.path(name))),
    );
    assert.deepEqual(
      errors.map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, '\n')),
      [],
    );
  }).timeout(120_000);

  it('stops on its signal', async () => {
    const t = await start();
    const controller = new AbortController();
    t.server.reply(() => (controller.abort(), { hold: 'start' }));
    const { failure } = await library().runTask({
      prompt: 'Go.',
      cwd: t.root,
      stateDir: t.stateDir,
      baseUrl: t.server.baseUrl,
      signal: controller.signal,
    });
    assert.equal(failure?.code, 'cancelled');
  });
});
