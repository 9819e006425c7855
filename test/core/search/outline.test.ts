import assert from 'node:assert/strict';
import fc from 'fast-check';
import type { OutlineEntry } from '../../../core/search/declarations';
import { outline, quickOutline } from '../../../core/search/outline';
import { numberLines } from '../../../core/search/passages';

const brief = (entries: OutlineEntry[]) =>
  entries.map(({ name, startLine, endLine, depth }) => `${'>'.repeat(depth)}${name} ${startLine}-${endLine}`);

const CODE: Record<string, [source: string, expected: string[]]> = {
  'a.js': [
    'const LIMIT = 3;\nclass Box {\n  open() {\n    const lid = 1;\n  }\n}\nconst shut = (box) => {\n  return box;\n};',
    ['LIMIT 1-1', 'Box 2-6', '>open 3-5', 'shut 7-9'],
  ],
  'a.ts': [
    'interface Lid {\n  tight: boolean;\n}\nexport async function open(\n  lid: Lid,\n): Promise<void> {\n  await lid;\n}',
    ['Lid 1-3', 'open 4-8'],
  ],
  'a.tsx': ['export function Lid() {\n  return <b>lid</b>;\n}', ['Lid 1-3']],
  'a.py': [
    'LIMIT = 3\n\nclass Box:\n    def open(self):\n        """Opens.\n\ndef fake():\n"""\n        return 1\n\ndef shut():\n    pass',
    ['LIMIT 1-1', 'Box 3-9', '>open 4-9', 'shut 11-12'],
  ],
  'a.go': [
    'package a\n\ntype Box struct {\n\tlid int\n}\n\nfunc (b *Box) Open() {\n\tb.lid++\n}',
    ['Box 3-5', 'Open 7-9'],
  ],
  'a.rs': ['impl Box {\n    pub fn open(&self) {\n        lift();\n    }\n}', ['Box 1-5', '>open 2-4']],
  'A.java': ['public class Box {\n  public void open() {\n    lift();\n  }\n}', ['Box 1-5', '>open 2-4']],
  'A.cs': ['public class Box\n{\n  public void Open()\n  {\n    Lift();\n  }\n}', ['Box 1-7', '>Open 3-6']],
  'a.c': ['static struct box *open_box(int lid)\n{\n  return 0;\n}', ['open_box 1-4']],
  'a.rb': ['class Box\n  def open\n    lift\n  end\nend', ['Box 1-5', '>open 2-4']],
  'a.php': ['<?php\nclass Box {\n  public function open() {\n    lift();\n  }\n}', ['Box 2-6', '>open 3-5']],
  'a.sh': ['open_box() {\n  echo open\n}', ['open_box 1-3']],
};

describe('outline', function () {
  this.timeout(60_000);

  for (const [path, [source, expected]] of Object.entries(CODE)) {
    it(`finds the definitions of ${path}, with the parser and without`, async () => {
      assert.deepEqual(brief(await outline(path, source)), expected);
      assert.deepEqual(brief(await outline(path, source.replaceAll('\n', '\r\n'))), expected);
      assert.deepEqual(brief(quickOutline(path, source.split('\n'))), expected);
    });
  }

  it('parses code that is not indented', async () => {
    const source = 'function open() {\nif (lid) {\nlift();\n}\n}';
    assert.deepEqual(brief(await outline('a.js', source)), ['open 1-5']);
  });

  it('reads a language that has no grammar by its indentation', async () => {
    assert.deepEqual(brief(await outline('a.kt', 'class Box {\n  fun open() {\n    lift()\n  }\n}')), [
      'Box 1-5',
      '>open 2-4',
    ]);
  });

  it('is not misled by a backtick in a string, a comment or a regular expression', () => {
    const lines = [
      'function a() {',
      "  return '`' + /[/`]/.source; // `",
      '}',
      'function b() {',
      "  return `it's`;",
      '}',
    ];
    assert.deepEqual(brief(quickOutline('a.js', lines)), ['a 1-3', 'b 4-6']);
  });

  it('nests Markdown headings, and skips code fences and front matter', async () => {
    const text = '---\ntitle: x\n---\n# Guide\n\n## Install\n```sh\n# comment\n```\n\nUse\n---\ntext\n';
    assert.deepEqual(brief(await outline('README.md', text)), ['Guide 4-13', '>Install 6-9', '>Use 11-13']);
  });

  it('takes the levels of reStructuredText from the order of its underlines', async () => {
    const text = 'Guide\n~~~~~\n\nInstall\n=======\ntext';
    assert.deepEqual(brief(await outline('guide.rst', text)), ['Guide 1-6', '>Install 4-6']);
  });

  it('lists the keys of JSON, YAML and TOML', async () => {
    const json = '{\n  "scripts": {\n    "test": "mocha"\n  }\n}';
    assert.deepEqual(brief(await outline('package.json', json)), ['scripts 2-4', '>test 3-3']);
    assert.deepEqual(brief(await outline('ci.yml', 'jobs:\n  test: 1\nname: ci')), [
      'jobs 1-2',
      '>test 2-2',
      'name 3-3',
    ]);
    assert.deepEqual(brief(await outline('a.toml', '[tool.ruff]\nline-length = 88\n')), [
      'tool.ruff 1-2',
      '>line-length 2-2',
    ]);
  });

  it('keeps every entry inside the file, whatever the text', () => {
    const piece = fc.constantFrom(
      'function a() {',
      '}',
      '  ',
      '`',
      '"""',
      '# h',
      '---',
      '```',
      'a: 1',
      '[t]',
      '\n',
      '\n',
    );
    fc.assert(
      fc.property(
        fc.array(piece, { maxLength: 60 }),
        fc.constantFrom('a.js', 'a.md', 'a.rst', 'a.toml'),
        (pieces, path) => {
          const lines = pieces.join('').split('\n');
          for (const { startLine, endLine } of quickOutline(path, lines)) {
            assert.ok(startLine >= 1 && startLine <= endLine && endLine <= lines.length);
          }
        },
      ),
      { seed: 1, numRuns: 300 },
    );
  });
});

describe('numberLines', () => {
  it('leads each line with its number', () => {
    assert.equal(numberLines(['a', '  b'], 9), '9| a\n10|   b');
  });
});
