import assert from 'node:assert/strict';
import { calling, create, read, useScripts } from '../../support/scripted';

describe('create_file on a file that exists', () => {
  const start = useScripts();
  const files = { 'a.txt': 'old\r\nlines\r\n' };
  const [FRESH, AS_SENT] = ['fresh\ntext\n', '(as sent for a.txt)'];
  const building = (...replies) => start({ mode: 'build', files, replies });

  it('replaces one that the model has read, and keeps its line ends', async () => {
    const s = await building(calling(read('a.txt')), calling(create('a.txt', FRESH)));
    await s.askYes();
    assert.match(s.item('tool_result', 1).content, /^Replaced a\.txt/);
    assert.deepEqual([s.read('a.txt'), s.session.result().status], ['fresh\r\ntext\r\n', 'done']);
  });

  it('shows the model one that it has not, and then takes the content by reference', async () => {
    const s = await building(
      calling(create('./a.txt', FRESH)),
      calling(create('a.txt', '(as sent for ./a.txt)')),
    );
    await s.askYes();
    assert.match(s.sent(1), /already exists.*\(as sent for \.\/a\.txt\)[^]*1\| old\n2\| lines/);
    assert.deepEqual([s.read('a.txt'), s.session.result().status], ['fresh\r\ntext\r\n', 'done']);
  });

  it('puts that content at another path', async () => {
    const s = await building(calling(create('a.txt', FRESH)), calling(create('b.txt', AS_SENT)));
    await s.askYes();
    assert.deepEqual([s.read('a.txt'), s.read('b.txt')], [files['a.txt'], FRESH]);
    assert.equal(s.session.result().status, 'done');
  });

  it('does not replace it by reference before the model has seen it', async () => {
    const s = await building(calling(create('a.txt', FRESH), create('a.txt', AS_SENT)));
    await s.askYes();
    assert.deepEqual([s.read('a.txt'), s.session.result().status], [files['a.txt'], 'failed']);
  });

  it('does not replace what the user wrote since it was read', async () => {
    const s = await building(calling(read('a.txt')), () => {
      s.write('a.txt', 'mine\n');
      return calling(create('a.txt', FRESH));
    });
    await s.askYes();
    assert.ok(s.sent(2).includes(AS_SENT));
    assert.equal(s.read('a.txt'), 'mine\n');
  });

  it('never writes the reference itself, nor a content that the user excluded', async () => {
    const s = await building(calling(create('a.txt', FRESH)), 'Stuck.');
    await s.askYes();
    await s.session.send({ type: 'amend', op: 'exclude', items: [s.item('tool_call').id] });
    s.server.reply(calling(create('a.txt', AS_SENT)));
    await s.askYes();
    assert.match(s.sent(), /no earlier content for a\.txt/);
    assert.equal(s.read('a.txt'), files['a.txt']);
  });

  it('takes the same content again for no failure', async () => {
    const s = await building(calling(create('b.txt', FRESH)), calling(create('b.txt', FRESH)));
    await s.askYes();
    assert.deepEqual([s.read('b.txt'), s.session.result().status], [FRESH, 'done']);
  });
});
