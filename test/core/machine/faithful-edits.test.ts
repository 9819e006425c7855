import assert from 'node:assert/strict';
import { call, calling, create, patch, read, type Scripted, useScripts } from '../../support/scripted';

const numbered = (count: number) => Array.from({ length: count }, (_, n) => `line ${n + 1}\n`).join('');
const whole = (path: string, new_text = 'new\n', old_text = '') =>
  call('apply_patch', { path, old_text, new_text, replace: 'whole_file' });
const lines = (path: string, start_line: number, end_line: number) =>
  call('read_file', { path, start_line, end_line });
const remove = (path: string) => call('delete_file', { path });
const move = (path: string, new_path: string) => call('move_file', { path, new_path });
const results = (s: Scripted) =>
  s.session.state.items.flatMap(({ kind, content }) => (kind === 'tool_result' ? [content] : [])).join('\n');

describe('faithful edits', () => {
  const start = useScripts();
  /** One reply for each list of calls. */
  async function build(files: Record<string, string>, turns: ReturnType<typeof call>[][], prompt?: string) {
    const s = await start({ mode: 'build', files, replies: turns.map((calls) => calling(...calls)) });
    await s.askYes(prompt);
    // A change that may be incomplete is not approved unseen.
    if (!s.session.state.tasks.at(-1)!.end) await s.approve();
    return { ...s, end: s.session.state.tasks.at(-1)!.end! };
  }

  describe('replacing a whole file', () => {
    const text = numbered(60);
    for (const [how, ...turns] of [
      ['after a part was read', [lines('a.txt', 1, 7)], [whole('a.txt')]],
      ['after a search showed every line', [call('search_text', { query: 'line' })], [whole('a.txt')]],
      ['in the reply that reads it', [read('a.txt'), whole('a.txt')]],
      ['when old_text is one line of it', [read('a.txt')], [whole('a.txt', 'x', 'line 60')]],
      ['by deleting and creating it', [remove('a.txt'), create('a.txt', 'new\n')]],
      ['by deleting it and moving another there', [remove('a.txt')], [move('b.txt', 'a.txt')]],
      [
        'by moving it, deleting that and creating it',
        [move('a.txt', 'c.txt'), remove('c.txt'), create('a.txt', 'new\n')],
      ],
    ] as const) {
      it(`is refused ${how}`, async () => {
        const s = await build({ 'a.txt': text, 'b.txt': 'b\n' }, turns);
        assert.deepEqual([s.read('a.txt'), s.end.failure?.code], [text, 'edit_failed']);
      });
    }

    it('is refused after a patch or a move of the unread file', async () => {
      const s = await build({ 'a.txt': text }, [
        [patch('a.txt', 'line 60', 'end')],
        [move('a.txt', 'b.txt')],
        [whole('b.txt')],
      ]);
      assert.deepEqual([s.read('b.txt'), s.end.status], [text.replace('line 60', 'end'), 'escalated']);
    });

    it('keeps an unread file that was moved aside for another', async () => {
      const s = await build({ 'a.txt': text }, [
        [move('a.txt', 'old.txt'), create('a.txt', 'new\n'), remove('old.txt')],
      ]);
      assert.deepEqual([s.read('old.txt'), s.end.status], [text, 'escalated']);
    });

    for (const long of [`a\n${'word '.repeat(20_000)}\nb\n`, 'word '.repeat(20_000)]) {
      it(`is refused when a read cut a line of ${long.split('\n').length}`, async () => {
        const s = await build({ 'a.txt': long }, [[read('a.txt')], [whole('a.txt')]]);
        assert.deepEqual([s.read('a.txt') === long, s.end.failure?.code], [true, 'edit_failed']);
      });
    }

    for (const op of ['exclude', 'elide', 'revise'] as const) {
      it(`is refused when the user chose to ${op} the file before it was sent`, async () => {
        const s = await start({
          mode: 'build',
          files: { 'a.txt': text },
          replies: [calling(whole('a.txt'))],
        });
        await s.session.send({ type: 'attach', attachment: { kind: 'file', path: 'a.txt' } });
        await s.session.send({ type: 'amend', op, items: [s.item('attachment').id], text: 'less' });
        await s.askYes();
        assert.equal(s.read('a.txt'), text);
      });
    }

    for (const [how, ...turns] of [
      ['after all its pages were read', [lines('a.txt', 1, 30)], [lines('a.txt', 31, 60)], [whole('a.txt')]],
      ['when old_text is all of it', [read('a.txt')], [whole('a.txt', 'new\n', text)]],
      [
        'after a read and patches',
        [read('a.txt')],
        [patch('a.txt', 'line 60', 'x')],
        [patch('a.txt', 'line 9\n', '')],
        [whole('a.txt')],
      ],
      [
        'after a read and a move',
        [read('a.txt')],
        [move('a.txt', 'b.txt')],
        [whole('b.txt'), move('b.txt', 'a.txt')],
      ],
      [
        'by deleting and creating a file that was read',
        [read('a.txt')],
        [remove('a.txt'), create('a.txt', 'new\n')],
      ],
    ] as const) {
      it(`is allowed ${how}`, async () => {
        const s = await build({ 'a.txt': text }, turns);
        assert.deepEqual([s.read('a.txt'), s.end.status], ['new\n', 'done']);
      });
    }

    it('is allowed for a file that the model wrote, or read before it was elided', async () => {
      const s = await build({ 'a.txt': text }, [[read('a.txt'), create('b.txt', text)]]);
      await s.session.send({ type: 'amend', op: 'elide', items: [s.item('tool_result').id] });
      s.server.reply(calling(whole('a.txt'), whole('b.txt')));
      await s.askYes();
      assert.deepEqual([s.read('a.txt'), s.read('b.txt')], ['new\n', 'new\n']);
    });

    it('tells the user of a file that was deleted unread', async () => {
      const s = await build({ 'a.txt': text }, [[remove('a.txt')]]);
      assert.deepEqual([s.exists('a.txt'), s.end.status], [false, 'done']);
      assert.match(s.item('note', -1).metadata.remarks!.join(), /delete a\.txt without having read/);
    });
  });

  describe('edits that are dropped or doubled', () => {
    const creations = (count: number) => Array.from({ length: count }, (_, n) => create(`f${n}.txt`, 'x\n'));
    const patches = Array.from({ length: 70 }, (_, n) => patch('a.txt', `line ${n + 1}\n`, `row ${n + 1}\n`));

    it('names each edit past the limit of a reply', async () => {
      const s = await build({}, [creations(140), [create('f64.txt', 'x\n')]]);
      assert.equal(s.end.status, 'escalated');
      assert.match(s.end.failure!.cause, /^An edit to f65\.txt, .*f139\.txt failed/);
    });

    for (const [again, status] of [
      [0, 'escalated'],
      [5, 'escalated'],
      [6, 'done'],
    ] as const) {
      it(`ends ${status} when ${again} of 6 dropped edits of one file are sent again`, async () => {
        const later = again > 0 ? [patches.slice(64, 64 + again)] : [];
        assert.equal((await build({ 'a.txt': numbered(70) }, [patches, ...later])).end.status, status);
      });
    }

    for (const [how, lost] of Object.entries({
      'finds no place': patch('./a.txt', 'absent', 'x'),
      'lacks an argument': call('apply_patch', { path: './a.txt', old_text: 'line 1' }),
      'names a tool that is not there': call('str_replace', {
        file_path: 'a.txt',
        old_str: 'line 1',
        new_str: 'x',
      }),
      'gives a key twice': {
        name: 'apply_patch',
        arguments: '{"path":"a.txt","old_text":"line 1","new_text":"x","old_text":"line 3","new_text":"y"}',
      },
    })) {
      it(`does not let a neighbour make good an edit that ${how}`, async () => {
        const turn = [lost, patch('a.txt', 'line 2', 'two')];
        assert.match(
          (await build({ 'a.txt': numbered(3) }, [turn])).end.failure!.cause,
          /edit to a\.txt failed/,
        );
        const mended = await build({ 'a.txt': numbered(3) }, [turn, [patch('a.txt', 'line 1', 'x')]]);
        assert.equal(mended.end.status, 'done');
      });
    }

    it('makes an edit once that comes twice in a reply, unless it was taken back in between', async () => {
      const [add, other] = [patch('a.txt', 'one', 'one more'), patch('a.txt', 'two', '2')];
      const s = await build({ 'a.txt': 'one two\n' }, [
        [add, other, create('b', ''), add, other, create('b', '')],
      ]);
      assert.deepEqual([s.read('a.txt'), s.end.status], ['one more 2\n', 'done']);
      const back = await build({ 'a.txt': 'one\n' }, [[add, patch('a.txt', 'one more', 'one'), add]]);
      assert.equal(back.read('a.txt'), 'one more\n');
    });
  });

  it('names the file of an edit that was cut off', async () => {
    const cut = { name: 'create_file', arguments: '{"path":"b.txt","content":"on' };
    const s = await start({
      mode: 'build',
      replies: [
        { calls: [create('a.txt', 'a'), cut], finishReason: 'length' },
        calling(create('a.txt', 'a')),
      ],
    });
    await s.askYes();
    await s.approve();
    assert.match(s.session.state.tasks[0].end!.failure!.cause, /^An edit to b\.txt failed/);
  });

  describe('text that is escaped twice', () => {
    for (const [path, content] of [
      ['NOTES.md', String.raw`# Notes\n\n- one\n- it's two\n- it's three\n`],
      ['NOTES.md', '# Notes\\n\\n- one\n'],
      ['a.py', String.raw`# settings\nB = "a\\n"\nC = 3`],
      ['a.js', String.raw`const a = 'x';\r\nconst b = 'y';`],
      ['a.yml', String.raw`a: 1\nb: 2`],
      ['a.html', String.raw`<a href=\"x\">y</a>`],
    ]) {
      it(`is refused in ${path}: ${JSON.stringify(content)}`, async () => {
        const created = await build({}, [[create(path, content)]]);
        const patched = await build({ [path]: '\nhere\n' }, [[patch(path, 'here', content)]]);
        assert.deepEqual([created.exists(path), patched.read(path)], [false, '\nhere\n']);
        for (const s of [created, patched]) assert.match(results(s), /escape \\[n"].*escaped twice/);
      });
    }

    for (const [path, before, oldText, newText] of [
      ['a.py', 'print("a")\n', 'print("a")', String.raw`print("a\nb", f'\n{c}')`],
      ['a.py', 'print("a b")\n', 'a b', String.raw`a\nb \"c\"`],
      ['a.js', 'x = `\nab\n`;\n', 'ab', String.raw`a\nb`],
      ['a.js', 's.split(x);\n', 'x', String.raw`/a\nb/`],
      ['a.js', '// x\n', 'x', String.raw`split at \n and trim`],
      ['a.md', 'x\n', 'x', 'Write `a\\nb` in C:\\new'],
      ['a.tex', 'x\n', 'x', String.raw`\newcommand{\foo}{a}`],
      ['a.properties', 'm=a\\nb\n', String.raw`a\nb`, String.raw`a\nc`],
    ]) {
      it(`stays where it is meant, in ${path}: ${newText}`, async () => {
        const s = await build({ [path]: before }, [[patch(path, oldText, newText)]]);
        assert.equal(s.read(path), before.replace(oldText, newText));
      });
    }

    it('is named when old_text misses for it, as is a letter of another script', async () => {
      const s = await build({ 'a.txt': 'one\ntwo\nthe c\u0430t sat\n' }, [
        [patch('a.txt', 'one\\ntwo', 'x'), patch('a.txt', 'the cat sat', 'x')],
      ]);
      assert.match(results(s), /escapes such as \\n[^]*U\+0430/);
    });
  });

  describe('paths with spaces put around Chinese and Japanese', () => {
    const files = { 'AI模块/a.js': '// 最多5个\n', 'docs/3月报告v2.md': 'report\n' };

    it('lead to what is there, in every tool', async () => {
      const s = await build(files, [
        [read('docs/3 月报告 v2.md'), call('list_directory', { path: 'AI 模块' })],
        [
          call('find_files', { glob: '**/3 月*.md' }),
          call('search_text', { query: '最多 5 个', glob: 'AI 模块/*' }),
        ],
        [
          create('AI 模块/b.js', ''),
          patch('AI 模块/a.js', '5', '6'),
          move('docs/3 月报告 v2.md', 'AI 模块/r.md'),
        ],
        [create('新A/a.js', ''), create('新 A/b.js', ''), remove('新 A/a.js')],
      ]);
      assert.match(results(s), /^1\| report\nAI模块\/a\.js\ndocs\/3月报告v2\.md\n.*\nAI模块\/a\.js:1/);
      const paths = ['AI模块/b.js', 'AI模块/r.md', '新A/b.js', 'AI 模块', '新 A', '新A/a.js'];
      assert.deepEqual(
        [s.end.status, ...paths.map(s.exists)],
        ['done', true, true, true, false, false, false],
      );
    });

    it('take the spelling of the user for a new name', async () => {
      const s = await build(
        files,
        [[create('4 月报告.md', ''), create('AI 模块/c.js', '')]],
        '新建4月报告.md和AI 模块/c.js',
      );
      assert.deepEqual(['4月报告.md', 'AI 模块/c.js'].map(s.exists), [true, true]);
    });

    it('stay as they are where both spellings exist', async () => {
      const s = await build({ '3月.md': 'a', '3 月.md': 'b' }, [[remove('3 月.md')], [remove('3 月.md')]]);
      assert.deepEqual(['3月.md', '3 月.md'].map(s.exists), [true, false]);
    });
  });
});
