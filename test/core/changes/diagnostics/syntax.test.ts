import assert from 'node:assert/strict';
import { newSyntaxErrors } from '../../../../core/changes/diagnostics/syntax';

const first = async (path, after, before = '') => {
  const [problem] = await newSyntaxErrors(path, before, after);
  return problem && `${problem.line}: ${problem.message}`;
};

describe('new syntax errors', () => {
  it('gives the path, the line, the message and the text of the line', async () => {
    assert.deepEqual(await newSyntaxErrors('a.ts', 'let a = 1;\n', '\uFEFFlet a = 1;\r\n  }\r\n'), [
      { path: 'a.ts', line: 2, message: 'Syntax error: "}" closes nothing.', text: '}', source: 'syntax' },
    ]);
  });

  const broken: [string, string, RegExp][] = [
    ['a.js', 'function f() {\n  if (a) {\n    b();\n}\n', /^1: .*"\{" is never closed/],
    ['a.ts', 'const a = 1;\nconst b = = 2;\n', /^2: Syntax error/],
    ['a.ts', 'f(1,\n  [2);\n', /^2: .*"\)" does not close the "\[" of line 2/],
    ['a.tsx', 'const a = <div>\n  <b>x</b>\n;\n', /Syntax error/],
    ['a.py', 'def f()\n    return 1\n', /^1: Syntax error/],
    ['a.py', 'def f():\n    a = 1\n      b = 2\n', /^3: .*indentation/],
    ['a.py', 'def f():\n    a = 1\n  b = 2\n', /^3: .*indentation/],
    ['a.py', 'def f():\nprint(1)\n', /^1: .*indented block/],
    ['a.py', 'def f():\n    a = 1\nreturn a\n', /^3: .*outside a function/],
    ['a.py', 'a = 1\r  b = 2\r', /^2: .*indentation/],
    ['a.go', 'package a\nfunc f() {\n\tx := \n}\n', /Syntax error/],
    ['a.rs', 'fn f() {\n    g(1;\n}\n', /^3: .*"\(" of line 2/],
    ['a.c', 'int f() {\n  return 1;\n', /^1: .*never closed/],
    ['package.json', '{\n  "a": 1\n  "b": 2\n}\n', /^3: Invalid JSON: comma expected/],
    ['package.json', '{ "a": 1, }', /^1: Invalid JSON/],
    ['tsconfig.json', '{\n  // why\n  "a": 1\n', /^3: Invalid JSON: close brace expected/],
  ];
  for (const [path, text, expected] of broken) {
    it(`finds the error in ${path}: ${JSON.stringify(text)}`, async () =>
      assert.match((await first(path, text)) ?? 'none', expected));
  }

  const sound = [
    ['a.ts', "export type * from './b';\n"],
    ['a.ts', 'interface A<in T> {\n  abstract?: T;\n}\n'],
    ['a.ts', "let a: import('./b').B<string>;\n"],
    ['a.ts', 'const a = `${b}}` + "(" + /[)]/.source; // {\n'],
    ['a.tsx', 'const a = <p>this & that</p>;\n'],
    ['a.js', '// @flow\nfunction f(a: number): ?string {}\n'],
    ['a.py', 'class A[T = int]:\n    pass\n'],
    ['a.py', 'if a: b; c\nelse:\n    # why\n\n    d = (1,\n  2)\n  # odd\n    e()\n'],
    ['a.h', 'API(void) f(int a) NOTHROW;\nFOR_EACH(a, b) { c(); }\n'],
    ['a.sh', 'case $a in b) c ;; esac\n${(f)a}\n'],
    ['tsconfig.json', '{ /* why */ "a": [1,], }'],
    ['deep.json', '['.repeat(100_000) + ']'.repeat(100_000)],
    ['notes.txt', '}}}'],
  ];
  for (const [path = '', text = ''] of sound) {
    it(`raises no alarm over ${path}: ${JSON.stringify(text.slice(0, 50))}`, async () =>
      assert.equal(await first(path, text), undefined));
  }

  it('points from a bracket that is never closed to the edit that lost it', async () => {
    const before = 'class A {\n  a() {\n  }\n  b() {\n  }\n  c() {\n  }\n}\n';
    const after = before.replace('  c() {', '  d() {\n    return 1;\n  c() {');
    const problems = await newSyntaxErrors('a.js', before, after);
    assert.ok(problems.length > 0);
    assert.ok(
      problems.every(({ line, message }) => (line >= 5 && line <= 8) || /edit at line 6/.test(message)),
    );
  });

  it('says nothing of a file that did not parse before', async () => {
    assert.equal(await first('a.ts', '\n\nlet = = 1;\n}', 'let = = 1;\n'), undefined);
    assert.equal(await first('a.json', '{{ b }}', '{{ a }}'), undefined);
  });

  it('lets JSON that had comments keep them', async () => {
    assert.equal(await first('a.json', '// why\n[1, 2,]', '// why\n[1]'), undefined);
    assert.match((await first('a.json', '// why\n[1 2]', '// why\n[1]')) ?? '', /^2: /);
  });
});
