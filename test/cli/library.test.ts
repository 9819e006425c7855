import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { calling, create } from '../support/scripted';
import { EXAMPLE } from './library-example';
import { useCli } from './support';

describe('the built library', () => {
  const start = useCli();
  const library = (): typeof import('../../core/index') => createRequire(__filename)('../../dist/index.js');

  it('exports what it promised, and nothing else', () => {
    assert.deepEqual(Object.keys(library()).sort(), ['ReinsError', 'runTask']);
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
