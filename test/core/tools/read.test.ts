import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { estimateTokens } from '../../../core/context/tokens';
import { findFiles } from '../../../core/tools/read/find-files';
import { listDirectory } from '../../../core/tools/read/list-directory';
import { readFile } from '../../../core/tools/read/read-file';
import { searchText } from '../../../core/tools/read/search-text';
import { hashOf } from '../../../core/workspace/text';
import { type Files, tempWorkspace } from '../../support/temp-workspace';

const TOOLS = {
  read_file: readFile.perform,
  list_directory: listDirectory.perform,
  search_text: searchText.perform,
  find_files: findFiles.perform,
};
type Tool = keyof typeof TOOLS;

async function toolsOn(files: Files) {
  const t = await tempWorkspace(files);
  const call = (tool: Tool, args: object, budget = 2000) =>
    TOOLS[tool](args as never, {
      workspace: t.open(),
      budget,
      seen: new Map(),
      signal: new AbortController().signal,
    });
  const text = async (tool: Tool, args: object, budget?: number) => (await call(tool, args, budget)).content;
  /** Every line of a result, got by making the call that each page ends with. */
  const everyPage = async (tool: Tool, args: object, budget: number): Promise<string[]> => {
    const content = await text(tool, args, budget);
    assert.ok(estimateTokens(content) <= budget, content);
    const next = /For the rest: (\w+) (\{.*\})\]$/.exec(content);
    if (!next) return content.split('\n');
    return [
      ...content.split('\n').slice(0, -1),
      ...(await everyPage(next[1] as Tool, JSON.parse(next[2] ?? ''), budget)),
    ];
  };
  return { ...t, call, text, everyPage };
}

const times = <T>(count: number, make: (number: number) => T) =>
  Array.from({ length: count }, (_, index) => make(index + 1));

describe('read_file', () => {
  it('explains a listed name that is not valid UTF-8', async function () {
    if (process.platform !== 'linux') return this.skip();
    const t = await toolsOn({});
    writeFileSync(Buffer.concat([Buffer.from(t.path('caf')), Buffer.of(0xe9)]), 'text');
    const path = await t.text('find_files', { glob: 'caf*' });
    await assert.rejects(
      t.call('read_file', { path }),
      /its name is not valid UTF-8\. Ask the user to rename/,
    );
  });

  it('numbers the lines and records what was shown', async () => {
    const t = await toolsOn({ 'src/a.ts': 'one\r\ntwo\r\nthree\r\n' });
    assert.deepEqual(await t.call('read_file', { path: './src/a.ts', start_line: 2 }), {
      label: 'src/a.ts:2-3',
      content: '2| two\n3| three',
      evidence: [{ path: 'src/a.ts', startLine: 2, endLine: 3, hash: hashOf(t.bytes('src/a.ts')) }],
    });
  });

  it('forgives sloppy ranges, and explains one past the end', async () => {
    const t = await toolsOn({ a: 'one\ntwo\nthree' });
    const label = async (args: object) => (await t.call('read_file', { path: 'a', ...args })).label;
    assert.equal(await label({ start_line: 0, end_line: 0 }), 'a:1-3');
    assert.equal(await label({ start_line: 2, end_line: 99 }), 'a:2-3');
    assert.equal(await label({ start_line: 2, end_line: 1 }), 'a:1-2');
    assert.equal(await label({ path: 'a:2-2' }), 'a:2-2');
    await assert.rejects(label({ start_line: 9 }), /only 3 lines/);
  });

  it('gives the outline and the beginning of a long file', async () => {
    const source = times(12, (n) => `export function step${n}() {\n${'  work();\n'.repeat(48)}}\n`).join('');
    const { content, evidence } = await (
      await toolsOn({ 'a.ts': source })
    ).call('read_file', { path: 'a.ts' }, 400);
    assert.match(content, /^551-600 .*step12$/m);
    assert.match(content, /^1\| export function step1/m);
    assert.ok(
      content.endsWith(`read_file {"path":"a.ts","start_line":${(evidence?.[0]?.endLine ?? 0) + 1}}]`),
    );
  });

  it('shortens a huge line without losing those around it', async () => {
    const t = await toolsOn({ 'a.txt': `before\n${'x'.repeat(1e6)}\nafter\n` });
    assert.match(
      await t.text('read_file', { path: 'a.txt' }),
      /^1\| before\n2\| x+…\n3\| after\n\[Line 2 is cut.*"end_line":2\}\]$/,
    );
    assert.match(
      await t.text('read_file', { path: 'a.txt:2-2' }),
      /^2\| x{1000,}…\n\[Line 2 is cut\. search_text/,
    );
  });

  it('explains binary and empty files, and lists a folder', async () => {
    const t = await toolsOn({ 'a.png': Buffer.from([137, 0, 1, 2, 0]), empty: '', 'src/a.ts': '' });
    assert.match(await t.text('read_file', { path: 'a.png' }), /binary file of 5 bytes/);
    assert.match(await t.text('read_file', { path: 'empty' }), /empty/);
    assert.equal(await t.text('read_file', { path: 'src' }), 'src/a.ts');
  });

  it('names the file that was probably meant, but never a secret', async () => {
    const t = await toolsOn({ 'src/slugify.ts': '', 'src/utils/index.ts': '', 'README.md': '', '.env': '' });
    const meant = {
      'slugify.js': 'src/slugify.ts',
      '/src/slugify.ts': undefined,
      'src/slugfiy.ts': 'src/slugify.ts',
      'src/utils.ts': 'src/utils/index.ts',
      readme: 'README.md',
    };
    for (const [path, nearest] of Object.entries(meant)) {
      await assert.rejects(
        t.call('read_file', { path }),
        new RegExp(nearest ? `Did you mean ${nearest}\\?` : 'relative'),
      );
    }
    await assert.rejects(t.call('read_file', { path: 'env' }), /Use find_files/);
  });
});

describe('list_directory', () => {
  it('lists folders, then files, without what is ignored or secret', async () => {
    const t = await toolsOn({
      '.gitignore': 'dist',
      'dist/a.js': '',
      'dist/.env': '',
      '.env': '',
      'src/a.ts': '',
      'src/b/c.ts': '',
    });
    mkdirSync(t.path('empty'));
    t.link('lib', 'src');
    t.link('out', '..');
    for (const path of ['', '.', '/']) {
      assert.equal(
        await t.text('list_directory', { path }),
        'src/ (2 files)\n.gitignore\nempty/\nlib -> src',
      );
    }
    assert.equal(await t.text('list_directory', { path: 'src/' }), 'src/b/ (1 file)\nsrc/a.ts');
    assert.equal(await t.text('list_directory', { path: 'dist' }), 'dist/a.js');
  });

  it('teaches when given a file or a wrong name', async () => {
    const t = await toolsOn({ 'src/utils/a.ts': '' });
    await assert.rejects(t.call('list_directory', { path: 'src/utils/a.ts' }), /is a file. Use read_file/);
    await assert.rejects(t.call('list_directory', { path: 'util' }), /Did you mean src\/utils\?/);
  });
});

describe('search_text', () => {
  const source = 'function slugify(text) {\n  return a || b[0];\n}\nconst Cut = 1;\n';
  const lines = {
    'slugify(': [1],
    'b[0]': [2],
    'a || b': [2],
    'function\\s+\\w+': [1],
    'slugify|Cut': [1, 4],
    'slugify(|b[': [1, 2],
    '^}$': [3],
    '/slug.fy/i': [1],
    '\btext\b': [1],
    '"Cut"': [4],
    'const cut': [4],
    'function slugify(text) {\n  ret': [1],
    'x || y': [],
  };
  for (const [query, expected] of Object.entries(lines)) {
    it(`understands ${JSON.stringify(query)}`, async () => {
      const { evidence = [] } = await (await toolsOn({ 'a.js': source })).call('search_text', { query });
      assert.deepEqual(
        evidence,
        expected.map((line) => ({ path: 'a.js', startLine: line, endLine: line })),
      );
    });
  }

  it('ranks the code by a description that no line has, within the glob', async () => {
    const total = 'function roundTotal(invoice) {\n  return cents(invoice);\n}';
    const t = await toolsOn({ 'a.js': source, 'b/bill.js': total });
    const query = 'where an invoice total is rounded';
    assert.match(
      await t.text('search_text', { query }),
      /^No exact match.*\nb\/bill\.js:1-3\n.*function roundTotal/,
    );
    assert.match(await t.text('search_text', { query, glob: 'a.js' }), /^No matches/);
  });

  it('says where a name is defined, and which functions use it', async () => {
    const t = await toolsOn({
      'a.js': source,
      'b.js': 'function urlOf(page) {\n  return slugify(page);\n}\n',
    });
    assert.match(
      await t.text('search_text', { query: 'slugify' }),
      /^Defined at a\.js:1\. Used in urlOf \(b\.js:1\)\.\na\.js:1\|/,
    );
  });

  it('says why nothing was found', async () => {
    const t = await toolsOn({ 'src/deep/a.js': source });
    assert.equal(
      await t.text('search_text', { query: 'Cut', glob: 'a.js' }),
      'src/deep/a.js:4| const Cut = 1;',
    );
    assert.match(
      await t.text('search_text', { query: 'nothing', glob: '*.js' }),
      /^No matches.*leave out the glob/,
    );
    assert.match(
      await t.text('search_text', { query: 'Cut', glob: 'src/*.js' }),
      /^No file matches.*src\/deep\/a.js/,
    );
  });

  it('shows something of every file before all of one, and the match within a long line', async () => {
    const t = await toolsOn({ 'a.js': 'hit\n'.repeat(99), 'z.js': `${'x '.repeat(300)}hit` });
    assert.match(await t.text('search_text', { query: 'hit' }, 200), /^z\.js:1\| …[x ]+hit$/m);
  });
});

describe('find_files', () => {
  it('takes a glob, a name, a part of one, or an absolute path', async () => {
    const t = await toolsOn({ 'src/slugify.ts': '', 'b.js': '' });
    for (const glob of ['**/*.ts', '*.ts', 'slugify.ts', 'slug', '.ts', t.path('src/*')]) {
      assert.equal(await t.text('find_files', { glob }), 'src/slugify.ts', glob);
    }
    assert.match(await t.text('find_files', { glob: 'slugify.js' }), /^No file matches.*src\/slugify.ts/);
  });
});

describe('a cut result', () => {
  const names = times(40, (n) => `src/f${n + 10}.ts`);

  it('ends with a call that gets the rest, until nothing is missing', async () => {
    const lines = times(60, (n) => `line ${n}`);
    const t = await toolsOn({
      ...Object.fromEntries(names.map((name) => [name, 'hit'])),
      'a.txt': lines.join('\n'),
    });
    for (const budget of [60, 150]) {
      assert.deepEqual(
        await t.everyPage('read_file', { path: 'a.txt' }, budget),
        lines.map((line, index) => `${index + 1}| ${line}`),
      );
      assert.deepEqual(await t.everyPage('find_files', { glob: '*.ts' }, budget), names);
      assert.deepEqual(await t.everyPage('list_directory', { path: 'src' }, budget), names);
      assert.deepEqual(
        await t.everyPage('search_text', { query: 'hit' }, budget),
        names.map((name) => `${name}:1| hit`),
      );
    }
  });

  it('is within any budget, whatever the lines and names', async () => {
    const folder = 'a-folder_with/Many-Parts.1.2.3/'.repeat(4);
    const t = await toolsOn({});
    const line = fc.tuple(fc.constantFrom('x ', '😀x', 'x', '{}x', '漢x'), fc.constantFrom(1, 9, 200, 5000));
    const property = fc.asyncProperty(
      fc.array(line, { minLength: 1, maxLength: 30 }),
      fc.integer({ min: 60, max: 900 }),
      fc.constantFrom('a.md', `${folder}a.md`),
      async (parts, budget, path) => {
        t.write(path, parts.map(([text, count]) => `# ${text.repeat(count)}`).join('\n'));
        const results = [
          await t.text('read_file', { path }, budget),
          await t.text('search_text', { query: 'x' }, budget),
          await t.text('find_files', { glob: '*' }, budget),
        ];
        for (const content of results) {
          assert.ok(estimateTokens(content) <= budget, content);
          assert.doesNotMatch(content, /\p{Surrogate}/u);
        }
        if (results[0]?.includes('…')) assert.match(results[0], /\n\[.*cut.*\]$/);
      },
    );
    await fc.assert(property, { seed: 3, numRuns: 30 });
  });
});

describe('a dependency or an ignored folder', () => {
  const files = {
    '.gitignore': 'node_modules\nout/*\n!out/.gitkeep\n*.log\n',
    'src/a.js': 'pad',
    'src/a.log': 'pad',
    'src/out/b.js': 'pad',
    'out/.gitkeep': '',
    'out/c.js': 'pad',
    'node_modules/leftpad/.gitignore': 'lib',
    'node_modules/leftpad/lib/i.js': 'pad',
    'node_modules/leftpad/.env': 'pad',
    'node_modules/.store/other@1/i.js': 'pad',
    '.aws/config': 'pad',
    '../outside/i.js': 'pad',
  };

  for (const repository of [true, false]) {
    it(`is searched and listed only when it is named, ${repository ? 'in' : 'without'} a repository`, async () => {
      const t = await toolsOn(files);
      if (repository) t.git('init');
      t.link('node_modules/other', '.store/other@1');
      const found = async (glob?: string) =>
        (await t.call('search_text', { query: 'pad', glob })).evidence?.map(({ path }) => path);
      for (const glob of [
        'node_modules/leftpad/**',
        './node_modules/leftpad/',
        '**/node_modules/leftpad/**/*.js',
        t.path('node_modules/leftpad/lib/i.js'),
      ])
        assert.deepEqual(await found(glob), ['node_modules/leftpad/lib/i.js'], glob);
      assert.deepEqual(await found('node_modules/other/*.js'), ['node_modules/.store/other@1/i.js']);
      assert.deepEqual(await found('out'), ['out/c.js', 'src/out/b.js']);
      for (const glob of [undefined, 'src/**', '**/*.js', '!out/c.js'])
        assert.deepEqual(await found(glob), ['src/a.js', 'src/out/b.js'], glob);
      assert.equal(
        await t.text('find_files', { glob: 'node_modules/leftpad/**' }),
        'node_modules/leftpad/.gitignore\nnode_modules/leftpad/lib/i.js',
      );
      assert.equal(
        await t.text('list_directory', { path: 'node_modules/leftpad' }),
        'node_modules/leftpad/.gitignore\nnode_modules/leftpad/lib/',
      );
      assert.equal(await t.text('list_directory', { path: 'out' }), 'out/.gitkeep\nout/c.js');
    });
  }

  it('does not open what is secret, part of git or outside, by name or through a link', async () => {
    const t = await toolsOn(files);
    t.git('init');
    t.link('node_modules/keys', '../.aws');
    t.link('node_modules/far', '../../outside');
    for (const glob of [
      'node_modules/leftpad/.env',
      '.aws/**',
      '.git/**',
      '../outside/**',
      'node_modules/keys/*',
      'node_modules/far/*',
    ])
      assert.deepEqual(await t.open().files(glob), [], glob);
  });
});
