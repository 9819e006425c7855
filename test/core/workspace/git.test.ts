import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { appendFileSync, chmodSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { diffParts } from '../../../core/search/diff-parts';
import { type DiffScope, type FileDiff, gitDiff } from '../../../core/workspace/git';
import { type Files, tempWorkspace } from '../../support/temp-workspace';

async function repository(files: Files) {
  const t = await tempWorkspace(files);
  t.git('init', '--initial-branch=main');
  t.git('add', '.');
  t.git('commit', '-m', 'First');
  return t;
}

async function filesIn(root: string, scope: DiffScope = { kind: 'working' }) {
  const files: FileDiff[] = [];
  for await (const file of gitDiff(root, scope)) files.push(file);
  return files;
}

async function pathsIn(root: string, scope?: DiffScope) {
  return (await filesIn(root, scope)).filter(({ leftOut }) => !leftOut).map(({ path }) => path);
}

async function shownIn(root: string, scope: DiffScope = { kind: 'working' }) {
  const { parts, remarks } = await diffParts(root, scope, { secrets: ['.env'], budget: Infinity });
  return { text: parts[0]?.content.replace('git diff:\n', '') ?? '', remarks };
}

/** With `sub` as a submodule that holds `s.js`. */
async function withSubmodule() {
  const t = await tempWorkspace({
    'a.js': 'a\n',
    'sub/s.js': 'old\n',
    'sub/.gitattributes': '* filter=own\n',
  });
  for (const folder of ['sub', '.']) {
    t.git('-C', folder, 'init');
    t.git('-C', folder, 'add', '.');
    t.git('-C', folder, 'commit', '-m', 'First');
  }
  return t;
}

const numbered = (count: number, word = 'line') =>
  Array.from({ length: count }, (_, index) => `${word} ${index}\n`).join('');

describe('the git diff', () => {
  it('tells the working tree from the index', async () => {
    const t = await repository({ 'a.js': 'old\n', 'b.js': 'old\n', '.gitignore': '*.log\n' });
    t.write('a.js', 'staged\n');
    t.git('add', 'a.js');
    for (const path of ['b.js', 'new.js', 'x.log', 'node_modules/m/a.js']) t.write(path, 'one\ntwo\n');
    assert.deepEqual(await shownIn(t.root), {
      text: 'a.js\n-| old\n+1| staged\nb.js\n-| old\n+1| one\n+2| two\nnew.js\n+1| one\n+2| two',
      remarks: ['Left out of the diff (installed packages): node_modules/.'],
    });
    assert.deepEqual(await pathsIn(t.root, { kind: 'staged' }), ['a.js']);
  });

  it('compares with the point where the branch was left', async () => {
    const t = await repository({ 'a.js': 'a\n', 'b.js': 'b\n' });
    t.git('branch', 'feature');
    t.write('a.js', 'later on main\n');
    t.git('commit', '-am', 'Main');
    t.git('switch', 'feature');
    t.write('b.js', 'mine\n');
    t.git('commit', '-am', 'Feature');
    assert.deepEqual(await pathsIn(t.root, { kind: 'branch', branch: 'main' }), ['b.js']);
  });

  it('works before the first commit, and in a subfolder', async () => {
    const t = await tempWorkspace({ 'api/a.js': 'a\n', 'api/b.js': 'b\n', 'web/c.js': 'c\n' });
    t.git('init');
    t.git('add', 'api/a.js', 'web');
    assert.deepEqual(await pathsIn(t.path('api')), ['a.js', 'b.js']);
    assert.deepEqual(await pathsIn(t.path('api'), { kind: 'staged' }), ['a.js']);
  });

  it('names odd and renamed files rightly', async () => {
    const names = ['a b/c b/d.js', 'café.js', 'q"uo\tte.js'];
    const t = await repository({
      ...Object.fromEntries(names.map((name) => [name, 'old\n'])),
      from: 'same\n',
    });
    for (const name of names) t.write(name, 'diff --git a/x b/x\n');
    t.git('mv', 'from', 'to');
    assert.deepEqual(await pathsIn(t.root), [...names, 'to']);
  });

  it('shows no secret: changed, new, renamed or linked to', async () => {
    const t = await repository({ '.env': 'A=1\n', 'tls.key': 'hush\n'.repeat(9), '../outside': 'hush\n' });
    t.write('.env', 'A=hush\n');
    t.write('api/.env.local', 'hush\n');
    t.git('mv', 'tls.key', 'notes.txt');
    t.link('link', '../outside');
    const diff = await filesIn(t.root);
    assert.deepEqual(
      diff.map(({ path, leftOut }) => `${path}: ${leftOut}`),
      [
        '.env: may hold secrets',
        'api/.env.local: may hold secrets',
        'notes.txt: may hold secrets',
        'link: undefined',
      ],
    );
    assert.doesNotMatch(JSON.stringify(diff), /hush/);
  });

  it("runs none of the repository's diff helpers and ignores its formats", async () => {
    const t = await repository({ 'a.js': 'old\n', '.gitattributes': '*.js diff=own\n' });
    for (const key of ['diff.external', 'diff.own.textconv', 'core.fsmonitor'])
      t.git('config', key, 'touch ../ran; cat');
    t.git('config', 'diff.noprefix', 'true');
    t.git('config', 'color.ui', 'always');
    t.write('a.js', 'new\n');
    assert.deepEqual(await pathsIn(t.root), ['a.js']);
    assert.equal(t.exists('../ran'), false);
  });

  it('explains a missing repository, branch or git', async () => {
    await assert.rejects(pathsIn((await tempWorkspace()).root), /not in a git repository/);
    const t = await repository({ a: 'a' });
    for (const branch of ['nope', '--output=made', '', 'a\0']) {
      await assert.rejects(pathsIn(t.root, { kind: 'branch', branch }), /no branch/);
    }
    const { PATH } = process.env;
    process.env.PATH = t.root;
    await assert.rejects(
      pathsIn(t.root).finally(() => (process.env.PATH = PATH)),
      /git was not found/,
    );
  });
});

describe("a repository's own programs", () => {
  const FILTERS = [
    ['own', 'clean', '.git/config'],
    ['own', 'process', '.git/config'],
    ['own', 'clean', '.git/included'],
    ['A.b=c', 'clean', '.git/config'],
  ];
  for (const [name, kind, file] of FILTERS) {
    it(`do not run as the ${kind} filter ${name} in ${file}`, async () => {
      const t = await repository({
        'a.js': 'old\n',
        'same.js': 'same\n',
        '.gitattributes': `*.js filter=${name}\n`,
      });
      t.git('config', 'include.path', 'included');
      t.git('config', '--file', file, `filter.${name}.${kind}`, `touch '${t.path('../ran')}'; cat`);
      t.git('config', '--file', file, `filter.${name}.required`, 'true');
      t.write('.git/hooks/post-index-change', `#!/bin/sh\ntouch '${t.path('../ran')}'\n`);
      chmodSync(t.path('.git/hooks/post-index-change'), 0o755);
      t.write('a.js', 'new\n');
      utimesSync(t.path('same.js'), 1, 1);
      const index = t.bytes('.git/index');
      for (const scope of [{ kind: 'working' }, { kind: 'branch', branch: 'main' }] as const) {
        assert.deepEqual(await shownIn(t.root, scope), {
          text: 'a.js\n-| old\n+1| new',
          remarks: ['Compared as on disk, without running its git filter: a.js.'],
        });
      }
      assert.deepEqual([t.exists('../ran'), t.bytes('.git/index')], [false, index]);
    });
  }

  it('stop the diff if their filter cannot be named', async () => {
    const t = await repository({ 'a.js': 'old\n' });
    appendFileSync(t.path('.git/config'), Buffer.from('[filter "\xff"]\nclean = cat\n', 'latin1'));
    await assert.rejects(pathsIn(t.root), /cannot be turned off/);
  });

  it("do not run from a submodule's configuration", async () => {
    const t = await withSubmodule();
    for (const key of ['filter.own.clean', 'core.fsmonitor'])
      t.git('-C', 'sub', 'config', key, `touch '${t.path('../ran')}'; cat`);
    t.write('sub/s.js', 'new\n');
    assert.deepEqual([await pathsIn(t.root), t.exists('../ran')], [['sub/s.js'], false]);
  });

  it('do not run to fetch what a partial clone lacks', async () => {
    const t = await repository({ 'a.js': 'old\n' });
    const blob = t.git('rev-parse', 'HEAD:a.js').trim();
    t.git('config', 'remote.origin.url', t.root);
    t.git('config', 'remote.origin.promisor', 'true');
    t.git('config', 'remote.origin.uploadpack', `touch '${t.path('../ran')}'; false`);
    rmSync(t.path(`.git/objects/${blob.slice(0, 2)}/${blob.slice(2)}`), { force: true });
    t.write('a.js', 'new\n');
    const said = await shownIn(t.root).then(({ remarks }) => remarks.join(), String);
    assert.match(said, /missing from this clone|git failed/);
    assert.equal(t.exists('../ran'), false);
  });

  it('are not needed to tell which files of Git LFS changed', async () => {
    const pointer = (content: string) =>
      `version https://git-lfs.github.com/spec/v1\noid sha256:${createHash('sha256').update(content).digest('hex')}\nsize ${content.length}\n`;
    const t = await repository({
      'same.csv': pointer('1,2\n'),
      'changed.csv': pointer('1,2\n'),
      '.gitattributes': '*.csv filter=lfs diff=lfs -text\n',
    });
    t.write('same.csv', '1,2\n');
    for (const path of ['changed.csv', 'new.csv']) t.write(path, '3,4\n');
    assert.deepEqual(await shownIn(t.root), {
      text: '',
      remarks: ['Left out of the diff (kept in Git LFS): changed.csv, new.csv.'],
    });
  });
});

describe('what a diff shows', () => {
  const utf16 = (text: string) => Buffer.from(`\ufeff${text}`, 'utf16le');
  const latin1 = (text: string) => Buffer.from(text, 'latin1');
  const CASES: [string, Files[string], Files[string], string][] = [
    ['UTF-16', utf16('a\r\nb\r\n'), utf16('a\r\nü\r\n'), ' 1| a\n-| b\n+2| ü'],
    ['a legacy encoding', latin1('café\n'), latin1('cafés\n'), '-| café\n+1| cafés'],
    ['a lone CR', 'a\rb\nc\nd\n', 'a\rb\nc\nD\n', ' 1| a\n 2| b\n 3| c\n-| d\n+4| D'],
    ['new line ends', 'a\n', 'a\r\n', '(line ends: was LF, is CRLF)'],
    ['a lost last line end', 'a\n', 'a', '(end of the last line: was present, is missing)'],
    ['a new encoding', 'a\n', utf16('a\n'), '(encoding: was utf8, is utf16le with a byte order mark)'],
    [
      'a change far into a line',
      `${'x'.repeat(9000)}=1${'y'.repeat(9000)}\n`,
      `${'x'.repeat(9000)}=2${'y'.repeat(9000)}\n`,
      `-| …${'x'.repeat(59)}=1${'y'.repeat(60)}…\n+1| …${'x'.repeat(59)}=2${'y'.repeat(60)}…`,
    ],
  ];
  for (const [what, before, after, rows] of CASES) {
    it(`has ${what}, staged or not, though attributes call the file binary`, async () => {
      const t = await repository({ f: before, '.gitattributes': 'f binary\n' });
      t.write('f', after);
      const expected = { text: `f\n${rows}`, remarks: [] };
      assert.deepEqual(await shownIn(t.root), expected);
      t.git('add', 'f');
      assert.deepEqual(await shownIn(t.root, { kind: 'staged' }), expected);
    });
  }

  it('has no line ends that git converts', async () => {
    const t = await repository({ a: 'a\nb\n', same: 'a\n', '.gitattributes': '* text=auto\n' });
    t.write('a', 'a\r\nB\r\n');
    t.write('same', 'a\r\n');
    assert.equal((await shownIn(t.root)).text, 'a\n 1| a\n-| b\n+2| B');
  });

  it('has all of a long new line, or says that it has not', async () => {
    const t = await repository({ a: '' });
    t.write('long.js', `${'x'.repeat(1000)}END\n`);
    t.write('longer.js', `${'x'.repeat(9000)}\n`);
    const { text, remarks } = await shownIn(t.root);
    assert.match(text, /^\+1\| \(continued\) x+END$/m);
    assert.deepEqual(remarks, [
      'Only partly in the diff (over 4000 changed characters in a line): longer.js.',
    ]);
  });

  it('has the files of a submodule: edited, new, or at another commit', async () => {
    const t = await withSubmodule();
    assert.deepEqual(await shownIn(t.root), { text: '', remarks: [] });
    t.write('sub/s.js', 'new\n');
    t.write('sub/t.js', 'added\n');
    t.write('sub/.env', 'A=1\n');
    const expected = {
      text: 'sub/s.js\n-| old\n+1| new\nsub/t.js\n+1| added',
      remarks: ['Left out of the diff (may hold secrets): sub/.env.'],
    };
    assert.deepEqual(await shownIn(t.root), expected);
    t.git('-C', 'sub', 'add', '--force', '.');
    t.git('-C', 'sub', 'commit', '-m', 'Second');
    assert.deepEqual(await shownIn(t.root), expected);
    t.git('add', 'sub');
    assert.deepEqual(await shownIn(t.root, { kind: 'staged' }), expected);
    rmSync(t.path('sub/.git'), { recursive: true });
    assert.match((await shownIn(t.root, { kind: 'staged' })).remarks.join(), /not checked out\): sub\./);
  });

  it('names each file that it leaves out', async () => {
    const t = await repository({ 'a.png': '\0\0\x01', 'Cargo.lock': 'a\n', 'yarn.lock': 'a\n' });
    t.write('a.png', '\0\0\x02');
    t.write('Cargo.lock', 'b\n');
    t.write('yarn.lock', numbered(20_000));
    writeFileSync(t.path('huge.txt'), Buffer.alloc(17 * 1024 * 1024, 'a'));
    t.git('init', 'nested');
    assert.deepEqual(await shownIn(t.root), {
      text: 'Cargo.lock\n-| a\n+1| b',
      remarks: [
        'Left out of the diff (a repository of its own): nested/.',
        'Left out of the diff (binary): a.png.',
        'Left out of the diff (over 16 MB): huge.txt.',
        'Left out of the diff (a long change to a lock file or in a submodule): yarn.lock.',
      ],
    });
  });

  it('keeps thousands of scattered edits apart, and refuses more than the limit', async () => {
    const t = await repository({ a: numbered(30_000) });
    t.write('a', numbered(30_000).replaceAll('0\n', '0!\n'));
    assert.equal((await shownIn(t.root)).text.match(/^\+/gm)?.length, 3000);
    await assert.rejects(
      diffParts(t.root, { kind: 'working' }, { secrets: [], budget: 900 }),
      /over 50 requests/,
    );
    t.write('b', numbered(200_000));
    await assert.rejects(shownIn(t.root), /over 10000 changed lines.*b has 200000.*stage a part/);
  });

  it('passes both sides through the mask, whole, and still marks the line', async () => {
    const t = await repository({ a: 'key = one\n' });
    t.write('a', 'key = two\n');
    const mask = async (path: string, text: string) => text.replace(/\w+\n$/, `[${path}]\n`);
    const { parts } = await diffParts(t.root, { kind: 'working' }, { secrets: [], budget: 900, mask });
    assert.equal(parts[0].content, 'git diff:\na\n-| key = [a]\n+1| key = [a]');
  });
});
