import assert from 'node:assert/strict';
import { join } from 'node:path';
import { until } from '../support/mcp';
import { calling, create, patch } from '../support/scripted';
import { useCli } from './support';
import { isRunning } from '../support/processes';

const PYRIGHT = join(__dirname, '../../node_modules/pyright');
const HANG = "require('fs').writeFileSync('../pid', String(process.pid)); setInterval(() => {}, 1000)";

describe('language servers in the terminal', function () {
  this.timeout(120_000);
  const start = useCli();

  for (const [path, text, error] of [
    ['a.ts', "export const n: number = 'one';\n", /a\.ts:1: Type 'string' is not assignable/],
    ['a.py', "n: int = 'one'\n", /a\.py:1: Type .* is not assignable/],
  ] as const) {
    it(`sends a type error in ${path} back to the model, and applies the repair`, async () => {
      const t = await start();
      t.link('node_modules/pyright', PYRIGHT);
      t.server.reply(calling(create(path, text)), 'Done.', calling(patch(path, "'one'", '1')));
      const { last } = await t.run('--mode', 'build', '--yes');
      assert.match(JSON.stringify(t.server.requests.at(-1)!.body.messages), error);
      assert.deepEqual([last.status, t.read(path)], ['done', text.replace("'one'", '1')]);
    });
  }

  it('applies a change whose server crashes, and says that it is unchecked', async () => {
    const t = await start({ 'node_modules/pyright/langserver.index.js': 'process.exit(3)' });
    t.server.reply(calling(create('a.py', 'n = 1\n')));
    const { code, stderr, last } = await t.run('--mode', 'build', '--yes');
    assert.match(last.remarks.join('\n'), /Not checked by the .* language server/);
    assert.deepEqual([code, stderr, t.read('a.py')], [0, '', 'n = 1\n']);
  });

  for (const signal of ['SIGINT', 'SIGKILL'] as const) {
    it(`leaves no server behind after ${signal}`, async () => {
      const t = await start({ 'node_modules/pyright/langserver.index.js': HANG });
      t.server.reply(calling(create('a.py', 'n = 1\n')));
      const { child, ended } = t.launch('run', 'Do it.', '--mode', 'build', ...t.model, ...t.places);
      await until(() => t.exists('../pid') && t.read('../pid'));
      child.kill(signal);
      await ended;
      await until(() => !isRunning(Number(t.read('../pid'))));
    });
  }
});
