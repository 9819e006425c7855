import assert from 'node:assert/strict';
import fc from 'fast-check';
import { estimateTokens } from '../../../core/context/size';
import { hashOf } from '../../../core/host/text';
import { look } from '../../../core/retrieval/look';
import type { LookQuery, Passage } from '../../../core/retrieval/passage';
import { tempWorkspace, type Files, type TempWorkspace } from '../../support/temp-workspace';

const SLUGIFY = `/** Turns a title into the last part of a URL. */
export function slugify(title) {
  return title.toLowerCase().replace(/\\W+/g, '-');
}
`;

const filler = (count: number, name = 'step') =>
  Array.from(
    { length: count },
    (_, index) => `  const ${name}${index} = advance(${name}${index - 1});\n`,
  ).join('');

const PROJECT: Files = {
  'package.json':
    '{\n  "name": "blog",\n  "description": "A static blog",\n  "scripts": {\n    "lint": "eslint ."\n  }\n}\n',
  'README.md': '# Blog\n\n[![CI](badge.svg)](ci)\n\nBuilds pages from notes.\n',
  'CONTRIBUTING.md': `# Contributing\n\n## Style\n\n${'Keep it plain and short.\n\n'.repeat(40)}## Commits\n\nA commit subject has at most 50 characters.\n`,
  'src/text/slug.js': SLUGIFY,
  'src/text/wrap.js': 'export function wrap(text) {\n  return text;\n}\n',
  'src/limits.js': `export const UPPER_BOUND = 4096;\n\nexport function other() {\n${filler(60)}}\n`,
  'src/upload.js': `import { UPPER_BOUND } from './limits.js';

export function upload(file) {
${filler(80)}  if (file.attachment.size > UPPER_BOUND) {
    throw new RangeError('attachment too heavy');
  }
${filler(80, 'stage')}}
`,
  'src/page.js':
    "import { slugify } from './text/slug.js';\n\nexport const urlOf = (page) => slugify(page.title);\n",
  'test/slug.test.js': "test('slugify', () => {\n  assert.equal(slugify('A b'), 'a-b');\n});\n",
  'dist/slug.js': SLUGIFY,
  'dist/blog.min.js': SLUGIFY,
};

function lookIn(temp: TempWorkspace, prompt: string, query: Partial<LookQuery> = {}) {
  return look(temp.open(), {
    prompt,
    earlier: [],
    budget: 700,
    signal: new AbortController().signal,
    ...query,
  });
}

const textOf = (passages: Passage[]) =>
  passages.flatMap(({ fits, content }) => (fits ? [content] : [])).join('\n\n');

describe('the first look', function () {
  this.timeout(60_000);
  let project: TempWorkspace;
  before(async () => (project = await tempWorkspace(PROJECT)));
  const sent = async (prompt: string, query?: Partial<LookQuery>) =>
    textOf(await lookIn(project, prompt, query));

  it('puts a definition with its comment first, and says where it is from and why', async () => {
    const [first] = await lookIn(project, 'What does `slugify` return?');
    assert.deepEqual(first, {
      label: 'src/text/slug.js:1-4',
      content: `src/text/slug.js:1-4\n${SLUGIFY.trim()}`,
      evidence: [{ path: 'src/text/slug.js', startLine: 1, endLine: 4, hash: hashOf(Buffer.from(SLUGIFY)) }],
      reason: 'defines slugify',
      fits: true,
    });
  });

  it('numbers the lines when the budget is large', async () => {
    assert.match(
      await sent('What does `slugify` return?', { budget: 2500 }),
      /^2\| export function slugify/m,
    );
  });

  it('finds a function by what its comment says it does', async () => {
    assert.match(await sent('What computes the last part of a URL?'), /^src\/text\/slug\.js/);
  });

  it("leaves out a build's copies, unless there is nothing else", async () => {
    assert.doesNotMatch(await sent('Where is slugify defined?'), /dist\//);
    const built = await tempWorkspace({ 'dist/slug.js': SLUGIFY });
    assert.match(textOf(await lookIn(built, 'Where is slugify defined?')), /^dist\/slug\.js/);
  });

  it('sends the uses of a name too when it is to be renamed', async () => {
    const text = await sent('Rename slugify to toSlug');
    for (const line of [/function slugify/, /import \{ slugify/, /=> slugify\(/]) assert.match(text, line);
  });

  it('prefers tests when they are asked for', async () => {
    assert.match(await sent('Which test covers slugify?'), /^test\/slug\.test\.js/);
  });

  it('narrows a long function to the lines that matter, under its signature', async () => {
    const text = await sent('What happens if an attachment is too heavy?');
    assert.match(text, /export function upload\(file\) \{\n(?:.*\n)*\.\.\.\n(?:.*\n)*.*throw new RangeError/);
    assert.doesNotMatch(text, /step40|stage40/);
  });

  it('brings the value of a constant from another file', async () => {
    assert.match(await sent('What happens if an attachment is too heavy?'), /UPPER_BOUND = 4096/);
  });

  it('prefers the line that sets a value when asked for a default', async () => {
    const temp = await tempWorkspace({
      'a.js': `function timeout(request) {\n  return request.timeout;\n}\n\nfunction create() {\n${filler(50)}  this.timeout = 750;\n}\n`,
    });
    const [first] = await lookIn(temp, 'What is the default timeout?');
    assert.match(first?.content ?? '', /timeout = 750/);
  });

  it('finds a rule in Markdown and a key in configuration', async () => {
    const rule = await sent('How long may a commit subject be?');
    assert.match(rule, /## Commits\n\nA commit subject has at most 50/);
    assert.doesNotMatch(rule, /plain and short/);
    assert.match(await sent('What does the lint script run?'), /"lint": "eslint \."/);
  });

  it('finds a name in another spelling, and a quoted message', async () => {
    assert.match(await sent('What is upperBound?'), /UPPER_BOUND = 4096/);
    assert.match(await sent('Who says "too heavy"?'), /too heavy/);
  });

  it('finds the one definition among many uses', async () => {
    const uses = Array.from({ length: 40 }, (_, index) => [
      `a/use${index}.js`,
      'makeThing(1);\nmakeThing(2);\n',
    ]);
    const temp = await tempWorkspace({
      ...Object.fromEntries(uses),
      'z/core.js': 'function makeThing(n) {\n  return n;\n}\n',
    });
    assert.match(textOf(await lookIn(temp, 'What does makeThing do?')), /^z\/core\.js/);
  });

  it('gives the right lines far down a very long file', async () => {
    const temp = await tempWorkspace({
      'long.py': `${'a.alias =\n'.repeat(9000)}\ndef needle():\n    return 7\n`,
    });
    assert.equal(
      textOf(await lookIn(temp, 'What does needle() return?')),
      'long.py:9002-9003\ndef needle():\n    return 7',
    );
  });

  it('lists a folder that the prompt names', async () => {
    for (const prompt of [
      'What is in src/text?',
      'Which files are in the text folder?',
      'Show the folder text',
      'list src\\text',
    ]) {
      assert.equal(await sent(prompt), 'The folder src/text/ holds: slug.js, wrap.js');
    }
  });

  it('shows a named file, or the named line of it', async () => {
    assert.equal(
      await sent('Explain wrap.js'),
      `src/text/wrap.js:1-3\n${String(PROJECT['src/text/wrap.js']).trim()}`,
    );
    assert.match(await sent('Explain src/upload.js:44'), /step40 = /);
    assert.match(await sent(`Explain ${project.path('src/upload.js')}:44:7`), /step40 = /);
  });

  it('describes the project by its manifest, README and layout', async () => {
    const text = await sent('What does this project do?');
    for (const part of [/A static blog/, /Builds pages from notes/, /top folder holds: .*src\//])
      assert.match(text, part);
    assert.doesNotMatch(text, /badge/);
  });

  it('says that a name or a file does not exist', async () => {
    assert.match(await sent('How does renderFeed sort entries?'), /found no `renderFeed`/);
    assert.match(await sent('What is in src/feed.js?'), /found no `src\/feed\.js`/);
    assert.match(await sent('Where is Kafka configured?'), /found no `Kafka`/);
  });

  it('sends nothing to build a false answer on, but does for a request to add the name', async () => {
    assert.match(await sent('How does uploadAttachment work?'), /^A search .* not exist here\.$/);
    assert.match(await sent('Add uploadAttachment'), /function upload\(/);
  });

  it('does not deny a name that only a file or an ignored file has', async () => {
    const temp = await tempWorkspace({
      'SideBar.vue': '<p/>\n',
      '.gitignore': 'out\n',
      'out/a.js': 'built();\n',
    });
    assert.doesNotMatch(textOf(await lookIn(temp, 'What is SideBar for?')), /found no/);
    assert.match(textOf(await lookIn(temp, 'Explain out/a.js')), /built\(\)/);
  });

  it('takes what looks like a file name for code, if no file has it', async () => {
    const temp = await tempWorkspace({ 'a.js': 'res.json = function json(body) {\n  return body;\n};\n' });
    assert.match(textOf(await lookIn(temp, 'What does res.json do?')), /^a\.js:1-3/);
  });

  it('does not deny the plural of a name or an acronym', async () => {
    assert.doesNotMatch(await sent('Where are RangeErrors thrown for URLs?'), /found no/);
  });

  it('adds nothing to a greeting or a general question', async () => {
    for (const prompt of [
      'hello!',
      'Thanks.',
      '',
      'What is the capital of France?',
      'Is TypeScript faster than Node.js?',
    ]) {
      assert.deepEqual(await lookIn(project, prompt), [], prompt);
    }
  });

  it('gives a follow-up the subject of the prompt before it, but not a new question or thanks', async () => {
    const earlier = ['And why?', 'What does `slugify` return?'];
    assert.match(await sent('Now make it shorter', { earlier }), /function slugify/);
    assert.doesNotMatch(await sent('How long may a commit subject be?', { earlier }), /slugify/);
    assert.equal(await sent('Thanks, that is all', { earlier }), '');
  });

  it('sees unsaved edits in place of the disk', async () => {
    const temp = await tempWorkspace({ 'a.js': 'function oldName() {}\n' });
    temp.buffers.set('a.js', 'function newName() {}\n');
    assert.match(textOf(await lookIn(temp, 'Where is newName?')), /function newName/);
    assert.match(textOf(await lookIn(temp, 'Where is oldName?')), /found no `oldName`/);
  });

  it('never sends a secret, a binary file or a file outside the workspace', async () => {
    const temp = await tempWorkspace({
      '.env': 'API_TOKEN=hunter2\n',
      'blob.bin': Buffer.from('\0API_TOKEN hunter2'),
      '../outside.js': 'const API_TOKEN = "hunter2";\n',
    });
    temp.link('link.js', '../outside.js');
    for (const prompt of [
      'What is API_TOKEN?',
      'Show .env',
      'Show ../outside.js',
      'Show link.js',
      'Show ./blob.bin',
    ]) {
      assert.doesNotMatch(JSON.stringify(await lookIn(temp, prompt)), /hunter2/, prompt);
    }
  });

  it('reads files with CRLF, a byte order mark or UTF-16 like clean ones', async () => {
    const crlf = `\uFEFF${SLUGIFY.replaceAll('\n', '\r\n')}`;
    for (const content of [crlf, Buffer.from(crlf, 'utf16le')]) {
      const temp = await tempWorkspace({ '-my é.js': content });
      assert.equal(textOf(await lookIn(temp, 'Where is slugify?')), `-my é.js:1-4\n${SLUGIFY.trim()}`);
    }
  });

  it('stops when it is cancelled', async () => {
    await assert.rejects(lookIn(project, 'Where is slugify?', { signal: AbortSignal.abort() }), {
      name: 'AbortError',
    });
  });

  it('keeps to the budget and quotes lines verbatim, whatever the prompt', async () => {
    const word = fc.oneof(
      fc.constantFrom(
        'slugify',
        'attachment',
        'src/',
        'upload.js:90',
        'default',
        'commit',
        'step7',
        '`a(`',
        'größe',
        '1.2',
        '[*',
      ),
      fc.string({ unit: 'grapheme', maxLength: 8 }),
    );
    const property = fc.asyncProperty(
      fc.array(word, { maxLength: 8 }),
      fc.integer({ min: 0, max: 1100 }),
      async (words, budget) => {
        const passages = await lookIn(project, words.join(' '), { budget });
        const fitting = passages.filter(({ fits }) => fits);
        assert.deepEqual(passages.slice(0, fitting.length), fitting);
        assert.ok(fitting.reduce((sum, { content }) => sum + estimateTokens(content), 0) <= budget);
        for (const { label, content, evidence } of passages) {
          const runs = evidence?.map(({ path, startLine, endLine }) =>
            project
              .read(path)
              .split('\n')
              .slice(startLine - 1, endLine)
              .join('\n'),
          );
          if (runs) assert.equal(content, `${label}\n${runs.join('\n...\n')}`);
        }
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 60 });
  });
});
