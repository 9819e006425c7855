import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { truncateSync } from 'node:fs';
import { createNodeHost } from '../../../core/workspace/node-host';
import type { SearchQuery, Workspace } from '../../../core/workspace/ports';
import { hashOf } from '../../../core/workspace/text';
import { openWorkspace } from '../../../core/workspace/workspace';
import { tempWorkspace } from '../../support/temp-workspace';

async function places(workspace: Workspace, pattern: string, query: Partial<SearchQuery> = {}) {
  const { matches } = await workspace.search({ patterns: [pattern], maxMatches: 100, ...query });
  return matches.map(({ path, line }) => `${path}:${line}`);
}

describe('the Node host', () => {
  it('explains a workspace that is missing or is a file', async () => {
    const { path } = await tempWorkspace({ 'a.txt': '' });
    await assert.rejects(createNodeHost(path('nope')), /does not exist/);
    await assert.rejects(createNodeHost(path('a.txt')), /is not a folder/);
  });
});

describe('paths in the workspace', () => {
  it('accepts every ordinary spelling of a path inside the root', async () => {
    const t = await tempWorkspace({ 'src/a.ts': 'a', '-n a.txt': 'dash', '..dots': 'dots' });
    t.link('alias', 'src');
    t.link('../other-name', t.root);
    const spellings = [
      './src/a.ts',
      'src\\a.ts',
      'x/../src//a.ts',
      'alias/a.ts',
      t.path('src/a.ts'),
      t.path('../other-name/src/a.ts'),
    ];
    for (const path of spellings) assert.equal((await t.open().read(path))?.path, 'src/a.ts', path);
    assert.equal((await t.open().read('-n a.txt'))?.text, 'dash');
    assert.equal((await t.open().read('..dots'))?.text, 'dots');
    assert.equal(await t.open().resolve('alias/new/b.ts'), 'src/new/b.ts');
    assert.equal(await t.open().read('src/a.ts/b'), undefined);
  });

  it('finds an accented name in either normal form', async () => {
    const t = await tempWorkspace({
      ['été/café.md'.normalize('NFD')]: 'one',
      ['naïve.md'.normalize('NFC')]: 'two',
    });
    assert.equal((await t.open().read('été/café.md'.normalize('NFC')))?.text, 'one');
    assert.equal((await t.open().read('naïve.md'.normalize('NFD')))?.text, 'two');
    assert.equal((await t.open().files('café*'.normalize('NFC'))).length, 1);
  });

  it('refuses every way out of the root', async () => {
    const t = await tempWorkspace({ '../out/file.txt': 'needle', '../project-2/a.txt': 'needle' });
    t.link('file', '../out/file.txt');
    t.link('folder', '../out');
    t.link('dangling', '../out/not-yet.txt');
    t.link('chain', 'dangling');
    const ways = [
      '..',
      '../out/file.txt',
      '..\\out\\file.txt',
      t.path('../project-2/a.txt'),
      'file',
      'folder/file.txt',
      'folder/new/deep.txt',
      'dangling',
      'chain',
      '~/x',
      'C:\\x',
      'file:///x',
    ];
    for (const path of ways) await assert.rejects(t.open().resolve(path), /outside the workspace/, path);
    assert.deepEqual(await places(t.open(), 'needle', { glob: '../**' }), []);
    assert.deepEqual(await places(t.open(), 'needle'), []);
  });

  it('keeps secrets and .git out of reads, listings and searches, also through a link', async () => {
    const t = await tempWorkspace({
      '.env': 'needle',
      'a/KEY.PEM': 'needle',
      '.git/config': 'needle',
      '.env.example': 'needle',
    });
    t.link('harmless.txt', '.env');
    t.link('meta', '.git');
    t.buffers.set('.env', 'needle');
    for (const path of ['.env', 'a/KEY.PEM', 'harmless.txt'])
      await assert.rejects(t.open().read(path), /secrets/);
    for (const path of ['.git/config', 'meta/config'])
      await assert.rejects(t.open().read(path), /part of \.git/);
    for (const glob of [undefined, '**', '.env*', '{.env*,.git/*,*.PEM}']) {
      assert.deepEqual(await places(t.open(), 'needle', { glob }), ['.env.example:1']);
      assert.deepEqual(await t.open().files(glob), ['.env.example']);
    }
    assert.equal((await t.open({ secrets: [] }).read('.env'))?.text, 'needle');
  });

  it('explains what cannot be read, and searches past it', async () => {
    const t = await tempWorkspace({ 'huge.log': '', 'src/a.ts': 'needle' });
    truncateSync(t.path('huge.log'), 2 ** 30);
    execFileSync('mkfifo', [t.path('pipe')]);
    t.link('loop', 'loop');
    t.link('sly', 'missing/../sly');
    const reasons = {
      'huge.log': /limit is 16 MB/,
      pipe: /pipe/,
      loop: /loop/,
      sly: /loop/,
      src: /folder/,
      'a\0b': /control/,
      ['a'.repeat(300)]: /too long/,
    };
    for (const [path, reason] of Object.entries(reasons)) await assert.rejects(t.open().read(path), reason);
    assert.deepEqual(await places(t.open(), 'needle'), ['src/a.ts:1']);
  });
});

describe('layers of the workspace', () => {
  it('sees staged files over buffers over the disk', async () => {
    const t = await tempWorkspace({ a: 'disk', b: 'disk', c: 'disk', gone: 'disk' });
    t.buffers.set('b', 'x\nbuffer').set('c', 'buffer');
    const staged = new Map([
      ['c', Buffer.from('staged')],
      ['new/d', Buffer.from('\n\nstaged')],
      ['gone', null],
    ]);
    const workspace = t.open({ staged });
    const files = await Promise.all(['a', 'b', 'c', 'gone'].map((path) => workspace.read(path)));
    assert.deepEqual(
      files.map((file) => file?.origin),
      ['disk', 'buffer', 'staged', undefined],
    );
    assert.deepEqual(await workspace.files(), ['a', 'b', 'c', 'new/d']);
    assert.deepEqual(await places(workspace, 'disk'), ['a:1']);
    assert.deepEqual(await places(workspace, 'buffer|staged', { regex: true }), ['b:2', 'c:1', 'new/d:3']);
  });

  it('gives a buffer the bytes that saving it would write', async () => {
    const t = await tempWorkspace({ 'wide.txt': Buffer.from('\ufeffold', 'utf16le') });
    t.link('alias.txt', 'wide.txt');
    t.buffers.set('alias.txt', 'né');
    assert.equal((await t.open().read('wide.txt'))?.hash, hashOf(Buffer.from('\ufeffné', 'utf16le')));
  });
});

describe('ignore rules', () => {
  const project = {
    '.gitignore': 'dist/\n*.log\n',
    'dist/a.js': 'needle',
    'a.log': 'needle',
    'node_modules/m/a.js': 'needle',
    '.github/ci.yml': 'needle',
  };

  for (const repository of [true, false]) {
    it(`hold ${repository ? 'in' : 'without'} a repository, whatever the wildcard or an open buffer`, async () => {
      const t = await tempWorkspace({ ...project, '../.gitignore': '*\n' });
      if (repository) t.git('init');
      t.buffers.set('a.log', 'needle');
      assert.deepEqual(await places(t.open(), 'needle'), ['.github/ci.yml:1']);
      for (const glob of ['**/a.js', '*.log', '*/a.js']) assert.deepEqual(await t.open().files(glob), []);
      assert.equal((await t.open().read('node_modules/m/a.js'))?.text, 'needle');
    });
  }

  it('reach a workspace inside a repository, unless they ignore the workspace itself', async () => {
    const t = await tempWorkspace({
      '.gitignore': 'dist\nout/**\n',
      'api/a.js': '',
      'api/dist/a.js': '',
      'node_modules/m/dist/a.js': '',
      'out/x/a.js': '',
    });
    t.git('init');
    const filesOf = async (folder: string) => openWorkspace(await createNodeHost(t.path(folder))).files();
    assert.deepEqual(await filesOf('api'), ['a.js']);
    assert.deepEqual(await filesOf('node_modules/m'), ['dist/a.js']);
    assert.deepEqual(await filesOf('out/x'), ['a.js']);
  });

  it("are not changed by the user's ripgrep configuration", async () => {
    const t = await tempWorkspace({ ...project, '../rgrc': '--no-ignore\n--json\n' });
    process.env.RIPGREP_CONFIG_PATH = t.path('../rgrc');
    const found = await places(t.open(), 'needle').finally(() => delete process.env.RIPGREP_CONFIG_PATH);
    assert.deepEqual(found, ['.github/ci.yml:1']);
  });
});

describe('searching', () => {
  it('cuts a long result at the same place every time', async () => {
    const names = Array.from({ length: 200 }, (_, index) => `d${index % 7}/f${index}.txt`);
    const t = await tempWorkspace(Object.fromEntries(names.map((name) => [name, 'hit\nhit\n'])));
    const result = await t.open().search({ patterns: ['hit'], maxMatches: 10, maxPerFile: 1 });
    assert.deepEqual(
      result.matches.map(({ path }) => path),
      names.sort().slice(0, 10),
    );
    assert.equal(result.truncated, true);
  });

  it('reads files as people save them, and skips binary ones', async () => {
    const t = await tempWorkspace({
      crlf: 'a end\r\n',
      wide: Buffer.from('\ufeffb end', 'utf16le'),
      legacy: Buffer.from('é end', 'latin1'),
      binary: '\0 end',
    });
    const { matches } = await t.open().search({ patterns: ['end$'], regex: true, maxMatches: 9 });
    assert.deepEqual(
      matches.map(({ text }) => text),
      ['a end', 'é end', 'b end'],
    );
  });

  it('shows the match in a very long line', async () => {
    const t = await tempWorkspace({ 'a.js': `${'é'.repeat(500_000)}needle${'é'.repeat(500_000)}` });
    const { matches } = await t.open().search({ patterns: ['needle'], maxMatches: 9 });
    assert.match(matches[0]?.text ?? '', /^…é{30}needleé{1,500}…$/);
  });

  it('takes a query for a query, never for an option', async () => {
    const t = await tempWorkspace({ a: 'use --files here', b: 'no' });
    assert.deepEqual(await places(t.open(), '--files'), ['a:1']);
  });

  it('explains a bad query and a broken ripgrep, and stops when cancelled', async () => {
    const t = await tempWorkspace({ a: 'a' });
    await assert.rejects(places(t.open(), 'a(', { regex: true }), /unclosed group/);
    await assert.rejects(places(t.open(), 'a\0'), /one line/);
    await assert.rejects(openWorkspace({ ...t.host, ripgrep: t.path('none') }).files(), /could not start/);
    await assert.rejects(places(t.open(), 'a', { signal: AbortSignal.abort() }), { name: 'AbortError' });
  });
});
