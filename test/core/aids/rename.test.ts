import assert from 'node:assert/strict';
import { textsAfter } from '../../../core/aids/placing/place';
import { renameIn } from '../../../core/aids/placing/rename';
import { fenced, placed } from '../../support/placing';
import { tempWorkspace } from '../../support/temp-workspace';

const WORDS = 'It gets a new name.';
const CONFIRMED = { from: 'oldName', to: 'newName' };

describe('a rename', () => {
  /** `§` is a reference to the symbol, and `oldName` is something else. */
  const CASES: [string, Record<string, string>, string][] = [
    [
      'a parameter',
      {
        'a.js': 'function f(§) {\n  return run("WHERE oldName = ?", §);\n}\nconst oldName = 1;\n',
        'b.py': 'x = {"oldName": oldName}\n',
      },
      'function f(§) {\n  return run("WHERE oldName = ?", §);\n}',
    ],
    [
      'a local',
      {
        'a.js':
          'function f(a) {\n  const § = load(a, true);\n  return §.oldName;\n}\nfunction g(oldName) {}\n',
      },
      'function f(a) {\n  const § = load(a, true);\n  return §.oldName;\n}',
    ],
    [
      'an export',
      {
        'a.ts': 'export function §() {}\n// oldName\n§(`oldName ${§}`, x.oldName, (oldName) => oldName);\n',
        'b.ts': "import { § } from './a.js';\n§();\n{\n  const oldName = 1;\n  use(oldName);\n}\n",
        'c.ts': "import * as a from './a';\nimport { § as other } from './index';\na.§(other);\n",
        'index.ts': "export { § } from './a';\n",
        'd.ts': 'export function oldName(x) {}\n',
        'e.ts': "import { oldName } from './d';\n",
        'f.py': 'from a import oldName\n',
      },
      WORDS,
    ],
    [
      'a CommonJS export',
      {
        'a.js': 'function §() {}\nmodule.exports = { § };\n',
        'b.js': "const { § } = require('./a');\nconst a = require('./a');\n§(a.§);\n",
        'c.js': "const a = require('./a');\nconst { § } = a;\n§();\n",
      },
      WORDS,
    ],
    [
      'a default export',
      {
        'a.js': 'const § = (a) => a\nmodule.exports = §\n',
        'lib/b.js': "class B {\n  c() { §() }\n}\nconst § = require('../a')\n",
      },
      WORDS,
    ],
    [
      'a Python function',
      {
        'p/a.py':
          'def §(x):\n    return x\n\ndef g(oldName=§):\n    return oldName\n\ny = §(oldName=1).oldName\n',
        'p/b.py': 'from .a import §\n§("oldName")\n',
        'c.py': 'from p import a\nimport p.a as m\na.§(m.§, [oldName for oldName in z])\n',
      },
      WORDS,
    ],
  ];
  const spelled = (files: Record<string, string>, name: string) =>
    Object.fromEntries(Object.entries(files).map(([path, text]) => [path, text.replaceAll('§', name)]));
  const rename = async (files: Record<string, string>, code: string, prompt = 'oldName → newName') => {
    const shown = [{ path: Object.keys(files)[0], startLine: 1, endLine: 99 }];
    const texts = await textsAfter(
      {
        prompt,
        shown,
        ...(code === WORDS ? { answer: code, rename: CONFIRMED } : { answer: fenced(code, '') }),
      },
      (await tempWorkspace(files)).open(),
    );
    return { ...files, ...Object.fromEntries(texts) };
  };
  for (const [what, files, code] of CASES)
    it(`reaches the references to ${what}, and nothing else`, async () =>
      assert.deepEqual(
        await rename(spelled(files, 'oldName'), code.replaceAll('§', 'newName')),
        spelled(files, 'newName'),
      ));

  it('keeps the key of a shorthand property', async () =>
    assert.deepEqual(await rename({ 'a.js': 'const oldName = 4;\nsend({ oldName });\n' }, WORDS), {
      'a.js': 'const newName = 4;\nsend({ oldName: newName });\n',
    }));

  const js = { 'a.js': 'export const oldName = 4;\n' };
  const py = { 'a.py': 'oldName = 4\n' };
  const cjs = { 'a.js': 'const oldName = 4;\nexports.oldName = oldName;\n' };
  const UNCLEAR: Record<string, Record<string, string>> = {
    'the new name is taken': { ...js, 'b.js': "import { oldName } from './a';\nconst newName = 1;\n" },
    'an import cannot be followed': { ...js, 'b.js': "import { oldName } from '@/a';\n" },
    'Vue imports it': { ...js, 'b.vue': "<script>\nimport { oldName } from './a';\n</script>\n" },
    'Svelte imports it': { ...js, 'b.svelte': "<script>\nimport { oldName } from './a';\n</script>\n" },
    'a script takes it for a global': { 'a.js': 'var oldName = 4;\n', 'b.js': 'use(oldName);\n' },
    'its module is passed on': {
      ...cjs,
      'b.js': "const a = require('./a');\nconst b = a;\nuse(b.oldName);\n",
    },
    'its module is promised': { ...js, 'b.js': "import('./a').then(({ oldName }) => oldName);\n" },
    'a string picks it': { ...js, 'b.js': "import * as a from './a';\nuse(a['oldName']);\n" },
    'its own file reads the export': { 'a.js': `${cjs['a.js']}use(exports.oldName);\n` },
    '__all__ lists it': { 'a.py': '__all__ = ["oldName"]\noldName = 4\n' },
    "a package's __all__ lists it": { ...py, '__init__.py': 'from .a import *\n__all__ = ["oldName"]\n' },
    'a test patches it by its path': { ...py, 'b.py': 'patch("a.oldName")\n' },
    'a stub declares it': { ...py, 'a.pyi': 'oldName: int\n' },
    'two symbols have the name': { 'a.js': 'function f(oldName) {}\nfunction g(oldName) {}\n' },
  };
  for (const [why, files] of Object.entries(UNCLEAR))
    it(`is not begun where ${why}`, async () => assert.deepEqual(await rename(files, WORDS), files));

  it('is carried on from an edit of the declaration, wholly or not at all', async () => {
    const edit =
      '<<<<<<< SEARCH\nexport const oldName = 4;\n=======\nexport const newName = 4;\n>>>>>>> REPLACE';
    const files = { 'a.js': 'export const § = 4;\n', 'b.js': "import { § } from './a';\n" };
    assert.deepEqual(await rename(spelled(files, 'oldName'), edit), spelled(files, 'newName'));
    assert.deepEqual(await rename(UNCLEAR['Vue imports it'], edit), UNCLEAR['Vue imports it']);
  });

  it('may come with code, fenced or not', async () => {
    const workspace = (await tempWorkspace({ 'a.js': 'const oldName = 1;\nuse(oldName);\n' })).open();
    const reply = {
      prompt: 'Rename oldName to newName.',
      shown: [{ path: 'a.js', startLine: 1, endLine: 2 }],
    };
    for (const answer of ['const newName = 2;', fenced('const newName = 2;')])
      assert.deepEqual(
        [...(await textsAfter({ ...reply, answer, rename: CONFIRMED }, workspace)).values()],
        ['const newName = 2;\nuse(newName);\n'],
      );
  });

  it('is guessed only from a prompt that opens by ordering it', () => {
    for (const prompt of [
      'Rename oldName to newName.',
      'Please rename the function `oldName()` in a.js to `newName`',
    ])
      assert.deepEqual(renameIn(prompt), CONFIRMED);
    for (const prompt of [
      'Add a copy b of a.',
      'Do not rename a to b.',
      "Don't rename a to b.",
      'Rename a to b.js',
      'Add c. Later I rename a to b.',
    ])
      assert.equal(renameIn(prompt), undefined, prompt);
  });

  it('is not answered with a copy', async () =>
    assert.deepEqual(
      await placed({ 'a.js': 'function f() {}\n' }, 'Rename f to run.', fenced('function run() {}')),
      {},
    ));

  it('is not made of words alone', async () =>
    assert.deepEqual(
      await placed({ 'a.js': 'const oldName = 4;\n' }, 'Rename oldName to newName.', 'I use newName.'),
      {},
    ));

  it('is not seen in a call of another function', async () => {
    const code = (name: string) => `function f() {\n  return ${name}();\n}\n`;
    assert.deepEqual(await rename({ 'a.js': `${code('oldName')}function oldName() {}\n` }, code('newName')), {
      'a.js': `${code('newName')}function oldName() {}\n`,
    });
  });
});
