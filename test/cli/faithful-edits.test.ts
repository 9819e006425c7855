import assert from 'node:assert/strict';
import { delta, finish } from '../core/gateway/helpers';
import { call, calling, create, patch } from '../support/scripted';
import { useCli } from './support';

describe('edits from the command line', () => {
  const start = useCli();
  const BUILD = ['--mode', 'build', '--yes'];

  it('makes one edit of arguments that the server sends again', async () => {
    const t = await start({ 'a.txt': 'MARK\n' });
    const whole = JSON.stringify(patch('a.txt', 'MARK', 'MARK twice').arguments);
    const fragments = [
      { id: 'a', function: { name: 'apply_patch', arguments: whole.slice(0, 16) } },
      ...[whole.slice(16), whole].map((text) => ({ function: { arguments: text } })),
    ];
    t.server.reply({
      chunks: [...fragments.map((each) => delta({ tool_calls: [{ index: 0, ...each }] })), finish()],
    });
    assert.deepEqual([(await t.run(...BUILD)).code, t.read('a.txt')], [0, 'MARK twice\n']);
  });

  it('does not replace a file of which the first look showed a part', async () => {
    const text = Array.from({ length: 3000 }, (_, n) => `export const value${n} = ${n};\n`).join('');
    const t = await start({ 'a.js': text });
    const edit = { path: 'a.js', old_text: '', new_text: 'export const value7 = 0;', replace: 'whole_file' };
    t.server.reply(calling(call('apply_patch', edit)));
    const { last } = await t.reins('run', 'Set value7 in a.js to 0', '--json', ...t.model, ...BUILD);
    assert.match(t.server.requests[0].raw, /value7 = 7/);
    assert.deepEqual([last.failure.code, t.read('a.js') === text], ['edit_failed', true]);
  });

  it('does not approve a change whose last edits were dropped', async () => {
    const t = await start();
    t.server.reply(calling(...Array.from({ length: 70 }, (_, n) => create(`f${n}.txt`, 'x\n'))));
    const { last, stdout } = await t.run(...BUILD, '--context', '32768');
    assert.deepEqual([last.status, t.exists('f0.txt')], ['needs_approval', false]);
    assert.match(stdout, /An edit to f69\.txt failed/);
  });
});
