import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { join } from 'node:path';
import iconv from 'iconv-lite';
import { ReinsError } from '../../../core/base/errors';
import { combine } from '../../../core/changes/change-set';
import { Ledger } from '../../../core/changes/ledger';
import { reviewOf } from '../../../core/changes/review';
import { estimateTokens } from '../../../core/context/tokens';
import { base64, change, failsWith, stored, textOf, toolContext } from '../../support/edits';
import { applyPatch } from '../../../core/tools/edit/apply-patch';
import { createFile, deleteFile, moveFile } from '../../../core/tools/edit/files';
import { tempWorkspace } from '../../support/temp-workspace';

async function edit(
  before: string | Uint8Array,
  old_text: string,
  new_text: string,
  replace?: 'every_match' | 'whole_file',
) {
  const t = await tempWorkspace({ 'a.txt': before });
  const output = await applyPatch.perform(
    { path: 'a.txt', old_text, new_text, replace },
    await toolContext(t, ['a.txt']),
  );
  return { ...output, after: output.staged?.[0]?.after };
}

describe('the edit cases', () => {
  const lines = ['edits.jsonl', 'edits-varied.jsonl'].flatMap((name) =>
    fs
      .readFileSync(join(__dirname, '../../cases', name), 'utf8')
      .trim()
      .split('\n'),
  );
  for (const { id, why, path, before_base64, mode, symlink, call, expect } of lines.map((l) =>
    JSON.parse(l),
  )) {
    it(why ? `${id}: ${why}` : id, async () => {
      const t = await tempWorkspace({ [path]: Buffer.from(before_base64, 'base64') });
      if (mode) fs.chmodSync(t.path(path), parseInt(mode, 8));
      if (symlink) t.link(symlink, path);
      const modeBefore = fs.statSync(t.path(path)).mode;
      const patching = applyPatch.perform(call, await toolContext(t, [call.path]));
      if (expect.refused) return assert.rejects(patching, ReinsError);

      const { staged = [] } = await patching;
      assert.equal(base64(t.bytes(path)), before_base64);
      await new Ledger(t.host, t.stateDir).apply(staged, { id, session: 's', task: 1 });
      assert.equal(base64(t.bytes(path)), expect.after_base64);
      assert.equal(fs.statSync(t.path(path)).mode, modeBefore);
      if (symlink) assert.ok(fs.lstatSync(t.path(symlink)).isSymbolicLink());
    });
  }
});

describe('apply_patch', () => {
  for (const [encoding, addBOM, word, other] of [
    ['utf16be', true, 'Größe', '寸法'],
    ['utf16be', false, 'Größe', '😀'],
    ['utf16le', false, 'Größe', 'Maß'],
    ['windows1252', false, 'Preço', '“Ação” €'],
    ['shiftjis', false, '一覧を表示する', 'ソートする'],
    ['windows1251', false, 'Привет всем', 'Пока'],
    ['gbk', false, '显示列表内容', '排序'],
    ['euckr', false, '목록을 표시합니다', '정렬'],
  ] as const) {
    it(`edits words beyond ASCII in ${encoding}${addBOM ? ' with a mark' : ''}`, async () => {
      const file = (value: string) =>
        iconv.encode(`// ${word}\r\nname = "${value}";\r\n`, encoding, { addBOM });
      assert.equal(
        (await edit(file(word), `name = "${word}";`, `name = "${other}";`)).after,
        stored(file(other)),
      );
    });
  }

  it('refuses a character that a legacy file cannot hold', async () => {
    await assert.rejects(
      edit(iconv.encode('Preço = 1\n', 'windows1252'), '1', '😀'),
      failsWith('unencodable'),
    );
  });

  it('keeps a stray byte in a UTF-8 file, and writes UTF-8 beside it', async () => {
    const file = (word: string) => Buffer.concat([Buffer.from(`größe ${word}\n`), Buffer.of(0xe9, 10)]);
    assert.equal((await edit(file('é'), 'größe é', 'größe ü')).after, stored(file('ü')));
  });

  it('shows the edited lines as they now stand', async () => {
    const { content, evidence } = await edit('a\nb\nc\nd\ne\n', 'c', 'x\ny');
    assert.equal(content, 'Edited a.txt. It now reads:\n2| b\n3| x\n4| y\n5| d');
    assert.deepEqual(
      evidence?.map(({ startLine, endLine }) => [startLine, endLine]),
      [[2, 5]],
    );
  });

  it('keeps its result within the budget', async () => {
    const { content } = await edit('a\n', 'a', `${'word, '.repeat(500)}\n`.repeat(500));
    assert.ok(estimateTokens(content) <= 1000);
  });

  it('answers a miss with the closest lines, and several matches with each of them', async () => {
    const file = 'one\ntwo\nthree\nconst limit = 45;\nfive\nsix\ntwo\n';
    await assert.rejects(edit(file, 'const limit = 30;', 'x'), /3\| three\n4\| const limit = 45;\n5\| five$/);
    await assert.rejects(edit(file, 'two', 'x'), /2 times[^]*2\| two[^]*7\| two/);
    await assert.rejects(edit(file, 'unheard of', 'y'), /a\.txt\. Read the file/);
    await assert.rejects(edit(file, 'limit = 30', 'limit = 45'), /may already be made/);
  });

  it('refuses an edit that changes nothing, and a binary file', async () => {
    await assert.rejects(edit('\ta\r\n', '  a\n', '  a\n'), failsWith('no_change'));
    await assert.rejects(edit(Buffer.of(97, 0, 0, 1), 'a', 'b'), failsWith('binary'));
  });

  it('fills an empty file from empty old text', async () => {
    assert.equal(textOf((await edit('', '', 'a\n')).after), 'a\n');
  });

  it('says how many matches it replaced', async () => {
    assert.match((await edit('a b a\n', 'a', 'c', 'every_match')).content, /in 2 places[^]*1\| c b c/);
  });

  it('keeps the mark, line ends and final newline when it replaces a whole file', async () => {
    assert.equal(
      textOf((await edit('\ufeffa\r\nb\r\n', '', 'x\ny', 'whole_file')).after),
      '\ufeffx\r\ny\r\n',
    );
    assert.equal(textOf((await edit('a', '', '1| x\n2| y\n', 'whole_file')).after), 'x\ny');
    await assert.rejects(
      edit('a\nb\n', '', 'x\n// rest of the file', 'whole_file'),
      failsWith('placeholder'),
    );
  });

  it('patches a file that was not read, but replaces all of it only once it was', async () => {
    const t = await tempWorkspace({ 'a.txt': 'a\n' });
    const call = { path: 'a.txt', old_text: 'a', new_text: 'b' };
    const whole = { ...call, replace: 'whole_file' } as const;
    await assert.rejects(applyPatch.perform(whole, await toolContext(t)), failsWith('unread'));
    const { staged } = await applyPatch.perform(call, await toolContext(t));
    const again = { ...whole, old_text: 'b', new_text: 'c' };
    await assert.rejects(applyPatch.perform(again, await toolContext(t, [], staged)), failsWith('unread'));
    const second = await applyPatch.perform(again, await toolContext(t, ['a.txt'], staged));
    assert.deepEqual(second.staged, [change('a.txt', 'b\n', 'c\n')]);
  });
});

describe('the edit tools', () => {
  const patch = (path: string) => ({ path, old_text: 'a', new_text: 'b' });

  it('refuse a file that changed since it was read, on disk or in its buffer', async () => {
    const t = await tempWorkspace({ disk: 'a\n', buffer: 'a\n' });
    const context = await toolContext(t, ['disk', 'buffer']);
    t.write('disk', 'a\nmore\n');
    t.buffers.set('buffer', 'a\nmore\n');
    for (const path of ['disk', 'buffer']) {
      await assert.rejects(applyPatch.perform(patch(path), context), failsWith('stale'));
      await assert.rejects(deleteFile.perform({ path }, context), failsWith('stale'));
      await assert.rejects(moveFile.perform({ path, new_path: 'c' }, context), failsWith('stale'));
    }
  });

  for (const [path, code] of [
    ['../out', 'outside_workspace'],
    ['door/out', 'outside_workspace'],
    ['.git/config', 'git_folder'],
    ['lib/.GIT/hooks/x', 'git_folder'],
    ['inner/config', 'git_folder'],
    ['.env', 'secret'],
  ]) {
    it(`keep away from ${path}`, async () => {
      const t = await tempWorkspace({ a: 'a', '../out': 'a', '.git/config': 'a', '.env': 'a' });
      t.link('door', '..');
      t.link('inner', '.git');
      const context = await toolContext(t);
      await assert.rejects(applyPatch.perform(patch(path), context), failsWith(code));
      await assert.rejects(createFile.perform({ path, content: 'b' }, context), failsWith(code));
      await assert.rejects(deleteFile.perform({ path }, context), failsWith(code));
      await assert.rejects(moveFile.perform({ path, new_path: 'b' }, context), failsWith(code));
      await assert.rejects(moveFile.perform({ path: 'a', new_path: path }, context), failsWith(code));
    });
  }

  it('never overwrite what the model does not know: not an ignored, a binary or an unsaved file', async () => {
    const t = await tempWorkspace({
      a: 'a',
      '.gitignore': 'ignored',
      ignored: 'x',
      empty: '',
      binary: Buffer.of(0, 1, 0, 255, 0),
    });
    t.buffers.set('unsaved', 'x');
    const context = await toolContext(t, [], [change('staged', null, 'x')]);
    for (const path of ['ignored', 'binary', 'unsaved'])
      await assert.rejects(createFile.perform({ path, content: 'b' }, context), failsWith('exists'));
    for (const path of ['ignored', 'empty', 'staged', 'unsaved'])
      await assert.rejects(moveFile.perform({ path: 'a', new_path: path }, context), failsWith('exists'));
  });

  it('put no file in place of a folder or beneath a file', async () => {
    const t = await tempWorkspace({ 'src/a': 'a' });
    const context = await toolContext(t, [], [change('staged', null, 'x')]);
    const create = (path: string) => createFile.perform({ path, content: '' }, context);
    for (const path of ['src', 'new/']) await assert.rejects(create(path), failsWith('is_folder'));
    for (const path of ['src/a/b/c', 'staged/b'])
      await assert.rejects(create(path), failsWith('not_a_folder'));
  });

  it('stage a new file as it was sent', async () => {
    const t = await tempWorkspace();
    const { staged } = await createFile.perform(
      { path: './x\\y.py', content: 'def f(): ...\r\n' },
      await toolContext(t),
    );
    assert.deepEqual(staged, [change('x/y.py', null, 'def f(): ...\r\n')]);
    assert.deepEqual(fs.readdirSync(t.root), []);
  });

  it('do not delete or move the target of a link', async () => {
    const t = await tempWorkspace({ 'docs/a': 'a' });
    t.link('a', 'docs/a');
    t.link('folder', 'docs');
    const context = await toolContext(t);
    await assert.rejects(deleteFile.perform({ path: './a' }, context), failsWith('symlink'));
    await assert.rejects(
      moveFile.perform({ path: t.path('a'), new_path: 'b' }, context),
      failsWith('symlink'),
    );
    assert.equal((await deleteFile.perform({ path: 'folder/a' }, context)).staged?.[0]?.path, 'docs/a');
  });

  it('refuse a read-only file before anything is staged', async () => {
    const t = await tempWorkspace({ a: 'a' });
    fs.chmodSync(t.path('a'), 0o444);
    await assert.rejects(applyPatch.perform(patch('a'), await toolContext(t)), failsWith('read_only'));
  });

  it('carry the origin and mode of a file through two moves and an edit', async () => {
    const t = await tempWorkspace({ one: 'a\n' });
    fs.chmodSync(t.path('one'), 0o750);
    const { mode } = fs.statSync(t.path('one'));
    let staged = combine(
      [],
      (await moveFile.perform({ path: 'one', new_path: 'two' }, await toolContext(t))).staged ?? [],
    );
    const again = await moveFile.perform(
      { path: 'two', new_path: 'bin/three' },
      await toolContext(t, [], staged),
    );
    staged = combine(staged, again.staged ?? []);
    staged = combine(
      staged,
      (await applyPatch.perform(patch('bin/three'), await toolContext(t, [], staged))).staged ?? [],
    );

    assert.deepEqual(
      (await reviewOf(staged)).map(({ kind, movedFrom }) => [kind, movedFrom]),
      [['moved', 'one']],
    );
    await new Ledger(t.host, t.stateDir).apply(staged, { id: 'x', session: 's', task: 1 });
    assert.deepEqual(
      [t.exists('one'), t.read('bin/three'), fs.statSync(t.path('bin/three')).mode],
      [false, 'b\n', mode],
    );
  });
});
