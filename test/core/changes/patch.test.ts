import assert from 'node:assert/strict';
import fc from 'fast-check';
import { patchText } from '../../../core/changes/patch';
import { closestLine } from '../../../core/changes/patch/closest';
import { findPlaceholder } from '../../../core/changes/patch/placeholder';

const SEVERAL = Symbol('several');
const NONE = Symbol('none');

function patched(text: string, oldText: string, newText: string, every = false) {
  const result = patchText(text, { oldText, newText }, every);
  return result.kind === 'patched' ? result.text : result.kind === 'none' ? NONE : SEVERAL;
}

type Row = [behaviour: string, file: string, oldText: string, newText: string, expected: string | symbol];

function table(title: string, rows: Row[]) {
  describe(title, () => {
    for (const [behaviour, file, oldText, newText, expected] of rows) {
      it(behaviour, () => assert.equal(patched(file, oldText, newText), expected));
    }
  });
}

// prettier-ignore
describe('placing an edit', () => {
  table('line ends', [
    ['uses lone CR in a file that does', 'a\rb\rc\r', 'a\nb\n', 'a\nx\nb\n', 'a\rx\rb\rc\r'],
    ['turns sent CRLF into the LF of the file', 'a\nb\n', 'a\r\nb\r\n', 'a\r\nx\r\nb\r\n', 'a\nx\nb\n'],
    ['gives lines added by a one-line edit the ends of that line', 'a\r\nb\r\n', 'b', 'b\nc', 'a\r\nb\r\nc\r\n'],
    ['keeps each mixed end inside the match', 'a\r\nb\nc\r\nd\n', 'a\nb\nc\nd', 'a\nB\nc\nx\nd', 'a\r\nB\nc\r\nx\r\nd\n'],
    ['follows the neighbours in the odd part of a mixed file', 'a\r\nb\r\nc\nd\n', 'c', 'c\nx', 'a\r\nb\r\nc\nx\nd\n'],
    ['does not split CRLF when the match starts at a line end', 'a\r\nb\r\n', '\nb', '\nx\nb', 'a\r\nx\r\nb\r\n'],
    ['adds no final newline when both texts end in one', 'a\nb', 'b\n', 'c\n', 'a\nc'],
    ['adds lines after a last line that has no end', 'a\r\nb', 'b\n', 'b\nc\n', 'a\r\nb\r\nc'],
    ['does not join lines because the new text lacks its end', 'a\nb\nc\n', 'b\n', 'x', 'a\nx\nc\n'],
    ['removes a line end when that is the whole edit', 'a\nb\n', 'b\n', 'b', 'a\nb'],
    ['prefers the place with the very ends that were sent', 'a\r\nb\r\na\nb\n', 'a\nb', 'x\ny', 'a\r\nb\r\nx\ny\n'],
  ]);

  table('uniqueness', [
    ['counts overlapping matches', 'a\na\na\n', 'a\na\n', 'b\n', SEVERAL],
    ['counts overlapping matches within a line', 'x = "aaa"\n', 'aa', 'b', SEVERAL],
    ['counts a match inside deeper indentation', '  go();\n    go();\n', '  go();', '  stop();', SEVERAL],
    ['counts loose matches', '\tgo();\n\t\tgo();\n', '  go();', '  stop();', SEVERAL],
    ['takes one exact match over loose ones', '\tgo();\n  go();\n', '  go();', '  stop();', '\tgo();\n  stop();\n'],
    ['does not let a line number choose between matches', 'go();\ngo();\n', '2| go();', '2| stop();', SEVERAL],
  ]);

  table('content', [
    ['minds case', 'Total = 1\n', 'total = 1', 'total = 2', NONE],
    ['minds quotes', "s = 'a'\n", 's = "a"', 's = "b"', NONE],
    ['minds space within a line', 's = "a  b"\n', 's = "a b"', 's = "c"', NONE],
    ['minds a line that the old text lacks', 'a\nb\nc\n', 'a\nc', 'a\nd', NONE],
    ['minds a blank line that the old text lacks', 'a\n\nc\n', 'a\nc', 'a\nd', NONE],
    ['does not loosely match the start of a longer value', '\ta\n\tn = 30\n', '  a\n  n = 3', '  a\n  n = 4', NONE],
    ['does not loosely match the end of a longer name', 'discount = 1\n', '  count = 1', '  count = 2', NONE],
    ['does not take a letter from its accent', 'cafe\u0301\n', 'cafe', 'tea', NONE],
    ['matches decomposed old text in a composed file', 'a = "é"\nb = "é"\n', 'a = "e\u0301"', 'a = 1', 'a = 1\nb = "é"\n'],
    ['matches part of a decomposed line', 'f("e\u0301", "cafe\u0301", 1)\n', '"café"', '"tea"', 'f("e\u0301", "tea", 1)\n'],
    ['matches decomposed Hangul', `s = "${'한글'.normalize('NFD')}"\n`, 's = "한글"', 's = ""', 's = ""\n'],
    ['leaves a repeated line decomposed', 'e\u0301\nb\n', 'é\nb', 'é\nc', 'e\u0301\nc\n'],
    ['ignores a copied byte order mark', 'a\n', '\ufeffa', '\ufeffb', 'b\n'],
  ]);

  table('look-alikes', [
    ['keeps a no-break space', 'It costs 5\u00a0EUR per parcel.\n', 'It costs 5 EUR per parcel.', 'It costs 5 EUR per box.', 'It costs 5\u00a0EUR per box.\n'],
    ['keeps curly quotes', 'Say “it’s on” now\n', 'Say "it\'s on" now', 'Say "it\'s off" now', 'Say “it’s off” now\n'],
    ['keeps straight quotes', 'f("a")\n', 'f(“a”)', 'f(“b”)', 'f("b")\n'],
    ['keeps a dash and an ellipsis', '1–2 wait… go\n', '1-2 wait... go', '1-3 wait... stop', '1–3 wait… stop\n'],
    ['keeps invisible characters and ligatures', 'a co\u00adop\u200b ﬁle x\n', 'a coop file x', 'a coop file y', 'a co\u00adop\u200b ﬁle y\n'],
    ['takes the indentation of the file too', 'f:\r\n\ta\u202fb\r\n\tc\r\n', '  a b\n  c\n', '  a b!\n  d\n', 'f:\r\n\ta\u202fb!\r\n\td\r\n'],
    ['prefers an exact match', 'a\u00a0b\na b\n', 'a b', 'c', 'a\u00a0b\nc\n'],
    ['counts several matches', 'a\u00a0b\na\u202fb\n', 'a b', 'c', SEVERAL],
    ['drops spaces put around Chinese', '提示：最多上传5个PDF文件。\n', '最多上传 5 个 PDF 文件', '最多上传 10 个 PDF 或 PNG 文件', '提示：最多上传10个PDF或PNG文件。\n'],
    ['finds them in the middle of a sentence', 'x = "ファイルは5個までです" # 注\n', 'は 5 個まで', 'は 9 個まで', 'x = "ファイルは9個までです" # 注\n'],
    ['keeps spaces that the file has', '// 上传 5 个 文件 x\n', '// 上传5个', '// 上传6个', '// 上传 6 个 文件 x\n'],
    ['keeps full-width punctuation', '共5个，请重试（A）\n', '共 5 个, 请重试 (A)', '共 6 个, 请重试 (A)', '共6个，请重试（A）\n'],
  ]);

  table('indentation', [
    ['shifts lines added at a match inside indentation', '    if a:\n        x = 1\n', '    x = 1', '    x = 1\n    y = 2', '    if a:\n        x = 1\n        y = 2\n'],
    ['shifts a block that replaces a bare line', 'def f():\n    go()\n', 'go()', 'if ok:\n    go()', 'def f():\n    if ok:\n        go()\n'],
    ['shifts a braced block that replaces a bare line', '{\n  go();\n}\n', 'go();', 'if (a) {\n  go();\n}', '{\n  if (a) {\n    go();\n  }\n}\n'],
    ['sees a block open before a comment', 'def f():\n    go()\n', 'go()', 'if ok:  # why\n    go()', 'def f():\n    if ok:  # why\n        go()\n'],
    ['sees a block open without a bracket', 'def f\n  go\nend\n', 'go', 'if ok\n  go\nend', 'def f\n  if ok\n    go\n  end\nend\n'],
    ['shifts a closing brace with a line sent too shallow', 'a {\n  b {\n    x\n', '  x', '  x\n}', 'a {\n  b {\n    x\n  }\n'],
    ['steps out two levels from four spaces to two', 'a\n  b\n    c\n      d\n        e\n', `${' '.repeat(16)}e`, `${' '.repeat(16)}e\n        f`, 'a\n  b\n    c\n      d\n        e\n    f\n'],
    ['leaves later lines that have the depth of the file', 'def f():\n    x = 1\n', 'x = 1', 'x = 1\n    y = 2', 'def f():\n    x = 1\n    y = 2\n'],
    ['leaves a block that has the depth of the file', '{\n  go();\n}\n', 'go();', 'if (a) {\n    go();\n  }', '{\n  if (a) {\n    go();\n  }\n}\n'],
    ['leaves a function added after a return', 'def f():\n    return 1\n', 'return 1', 'return 1\n\ndef g():\n    pass', 'def f():\n    return 1\n\ndef g():\n    pass\n'],
    ['does not double indentation that only the new text has', 'def f():\n    x = 1\n', 'x = 1', '    x = 2', 'def f():\n    x = 2\n'],
    ['indents a line when that is the whole edit', 'a:\n  b\n', 'b', '  b', 'a:\n    b\n'],
    ['uses tabs for a block that replaces a bare line', 'f {\n\tgo()\n}\n', 'go()', 'if a {\n  go()\n}', 'f {\n\tif a {\n\t\tgo()\n\t}\n}\n'],
    ['turns two spaces into tabs', 'f {\n\tif a {\n\t\tb\n\t}\n}\n', '  if a {\n    b\n  }', '  if a {\n    if c {\n      b\n    }\n  }', 'f {\n\tif a {\n\t\tif c {\n\t\t\tb\n\t\t}\n\t}\n}\n'],
    ['turns tabs into spaces', 'f {\n  a\n}\n', '\ta\n', '\tif b {\n\t\ta\n\t}\n', 'f {\n  if b {\n    a\n  }\n}\n'],
    ['turns four spaces into two', 'a:\n  b:\n    c\n', 'a:\n    b:\n        c', 'a:\n    b:\n        c:\n            d', 'a:\n  b:\n    c:\n      d\n'],
    ['turns two spaces into four', 'def f():\n    a\n', 'def f():\n  a', 'def f():\n  if b:\n    a', 'def f():\n    if b:\n        a\n'],
    ['keeps the tab of a recipe', 'all:\n\tcc a.c\n', 'all:\n    cc a.c', 'all:\n    cc a.c\n    strip a', 'all:\n\tcc a.c\n\tstrip a\n'],
    ['keeps the space that aligns a comment', 'f {\n\ta\n}\n', '    a', '    /*\n     * b\n     */\n    a', 'f {\n\t/*\n\t * b\n\t */\n\ta\n}\n'],
    ['takes away indentation that the model added', 'a\nb\n', '    a\n    b', '    a\n    if c:\n        b', 'a\nif c:\n    b\n'],
    ['lets a new line be shallower than all old ones', 'c:\n    d:\n        a\n        b\n', '    a\n    b', '    a\ne', 'c:\n    d:\n        a\n    e\n'],
    ['indents no blank line', 'f:\n    a\n    b\n', 'a\nb', 'a\n\nb', 'f:\n    a\n\n    b\n'],
    ['copes with old text that lost all indentation', 'f {\n  g {\n    a\n  }\n}\n', 'g {\na\n}', 'g {\nb\n}', 'f {\n  g {\n    b\n  }\n}\n'],
    ['copes with a first line that alone lost it', 'f:\n  if a: \n    b\n', 'if a:\n    b', 'if c:\n    b\n  d', 'f:\n  if c:\n    b\n  d\n'],
    ['matches from the middle of a line', '  x = f(a,\n\tb);\n', 'f(a,\n    b)', 'g(a,\n    c)', '  x = g(a,\n\tc);\n'],
    ['changes tabs to spaces when asked to', 'f {\n\ta\n}\n', '\ta', '    a', 'f {\n    a\n}\n'],
  ]);

  table('trailing space', [
    ['keeps it on lines that are only repeated', 'a  \nb\nc \n', 'a\nb\nc', 'a\nx\nc\nd', 'a  \nx\nc \nd\n'],
    ['ignores it in the old text', 'a\nb\n', 'a  \nb ', 'a  \nx', 'a\nx\n'],
    ['matches a blank line that holds spaces', 'a\n  \nb\n', 'a\n\nb', 'a\n\nc', 'a\n  \nc\n'],
    ['ignores blank lines around both texts', 'a\n\tb\nc\n', '\n  b\n\n', '\n  x\n\n', 'a\n\tx\nc\n'],
  ]);

  table('deleting', [
    ['removes a whole line', 'a\r\nb\r\nc\r\n', 'b\n', '', 'a\r\nc\r\n'],
    ['removes the indentation of a bare line', 'f:\n    a\n    b\n', 'a\n', '', 'f:\n    b\n'],
    ['removes loosely matched lines', 'f:\n\ta\n\tb\n\tc\n', '  a\n  b\n', '', 'f:\n\tc\n'],
    ['removes a last line without leaving a final newline', 'a\nb', 'b\n', '', 'a'],
    ['empties a file', 'a\n', 'a\n', '', ''],
  ]);

  const listed = 'f {\n  a\n\n  b\n}\n';
  const shapes = ['#| ', '#|', '# | ', '   #\t', '#: ', '#:', '  #→', 'L#: ', 'src/f.c:#: ', '# ', '#. ', '# │ '];
  const list = (shape: string, lines: string[]) => lines.map((line, at) => shape.replace('#', `${at + 2}`) + line).join('\n');
  table('line numbers', [
    ...shapes.map((shape): Row => [`drops ${JSON.stringify(shape)}`, listed, list(shape, ['  a', '', '  b']), list(shape, ['  a', '', '  c', '  d']), 'f {\n  a\n\n  c\n  d\n}\n']),
    ['drops them from the old text alone', listed, '4|   b', '  c\n  d', 'f {\n  a\n\n  c\n  d\n}\n'],
    ['drops them from the new text alone', listed, '  b', '4|   c\n5|   d', 'f {\n  a\n\n  c\n  d\n}\n'],
    ['drops them where added lines have none', listed, '4|   b\n5| }', '4|   b\n  c\n5| }', 'f {\n  a\n\n  b\n  c\n}\n'],
    ['drops them where the first line has none', listed, '  b\n5| }', '  c\n5| }', 'f {\n  a\n\n  c\n}\n'],
    ['keeps numbers that are in the file', '1| a\n2| b\n', '2| b', '2| c', '1| a\n2| c\n'],
    ['drops only the outer ones of numbered data', '7: a\n8: b\n', '2| 8: b', '2| 8: c', '7: a\n8: c\n'],
    ['keeps a numeric key in the new text', 'm = {\n  a,\n}\n', '2:   a,', '  404: b,\n  a,', 'm = {\n  404: b,\n  a,\n}\n'],
    ['does not take a changed key for one', "m = {\n  2: 'a',\n}\n", "  1: 'a',", "  1: 'b',", NONE],
  ]);

  it('replaces every match only when asked, each at its own depth', () => {
    assert.equal(patched('a\n  a\r\n', 'a', 'a\nb', true), 'a\nb\n  a\r\n  b\r\n');
    assert.equal(patched('aaaaa', 'aa', 'b', true), 'bba');
  });
});

describe('any edit', () => {
  const line = fc.record({
    indent: fc.constantFrom('', '  ', '    ', '\t'),
    text: fc.constantFrom('x', 'é', 'e\u0301', '😀', '$&', '}'),
    space: fc.constantFrom('', '', ' '),
    end: fc.constantFrom('\n', '\r\n', '\r'),
  });

  it('keeps every character outside the line that it changes, however sloppily it is sent', () => {
    const edit = fc.tuple(fc.array(line, { minLength: 1, maxLength: 8 }), fc.nat(), fc.nat(2), fc.nat(4));
    fc.assert(
      fc.property(edit, ([lines, pick, context, sloppiness]) => {
        const at = pick % lines.length;
        const body = (index: number, word: string) =>
          `${lines[index].text} ${index === at ? word : 'v'}${index};`;
        const file = (word: string) =>
          lines.map((l, i) => l.indent + body(i, word) + l.space + l.end).join('');
        const sent = (word: string) =>
          lines
            .map(({ indent, space }, i) => {
              const exact = indent + body(i, word) + space;
              const spaced = exact.replaceAll('\t', '    ');
              return [exact, spaced, `  ${exact}`, `${i + 1}| ${exact}`, body(i, word) + space][sloppiness];
            })
            .slice(Math.max(0, at - context), at + context + 1)
            .join('\n');
        assert.equal(patched(file('old'), sent('old'), sent('new')), file('new'));
      }),
      { seed: 8, numRuns: 1000 },
    );
  });

  it('changes nothing but white space beyond swapping the old text for the new', () => {
    const text = (maxLength: number) =>
      fc.string({ unit: fc.constantFrom('a', 'b', ' ', '\t', '\n', '\r\n', ':'), maxLength });
    const visible = (some: string) => some.replace(/\s/g, '');
    fc.assert(
      fc.property(text(20), text(5), text(8), (file, oldText, newText) => {
        const result = patched(file, oldText, newText);
        if (typeof result !== 'string') return;
        const [all, old, fresh] = [file, oldText, newText].map(visible);
        const swaps = [...`${all} `].flatMap((_, at) =>
          all.startsWith(old, at) ? [all.slice(0, at) + fresh + all.slice(at + old.length)] : [],
        );
        assert.ok(swaps.includes(visible(result)));
      }),
      { seed: 9, numRuns: 5000 },
    );
  });

  // Quadratic work on these sizes would run for minutes, far past the suite's time limit.
  for (const unit of ['a', ' ', '\n', 'a\n', ' a \r\n', '1| ', '\u0301\u0323', '// ... ']) {
    it(`copes with a large file of ${JSON.stringify(unit)}`, () => {
      const repeat = (length: number) => unit.repeat(length / unit.length);
      const [file, part] = [repeat(300_000), repeat(100_000)];
      assert.equal(patched(file, `${part}!`, part), NONE);
      assert.equal(patched(`${file}!${part}`, `!${part}`, `?${part}`), `${file}?${part}`);
      assert.notEqual(typeof patched(file, part, 'x'), 'string');
      assert.doesNotThrow(() => closestLine(file.split('\n'), part.split('\n')));
      assert.doesNotThrow(() => findPlaceholder('a.js', part, file));
    });
  }

  it('is refused when it would touch too many places', () => {
    assert.throws(() => patched('a'.repeat(20_000), 'a', 'b', true), /at most/);
  });
});

describe('placeholders', () => {
  const body = 'f() {\n  one();\n  two();\n  three();\n}';
  const check = (line: string, path = 'a.js') =>
    findPlaceholder(path, body, `f() {\n  zero();\n  ${line}\n}`);

  for (const line of [
    '// ... rest of the code ...',
    '// rest of the function remains the same',
    '# ... existing code ...',
    '# existing logic here',
    '/* unchanged */',
    '/* ... */',
    '// ...',
    '...',
    '…',
    '<!-- rest of the page unchanged -->',
    '{/* ... other components ... */}',
    '-- remaining code omitted for brevity',
    '// (previous implementation)',
    '// same as before',
    '// implementation goes here',
    'if (a) { /* ... */ }',
    '// ... other cases',
    '// ...existing code...',
    '// The other handlers stay the same',
    '// keep the existing code',
    '... rest of the code ...',
    '[rest of file unchanged]',
    'if (a) { /* existing code */ }',
    '# ... 其余代码保持不变 ...',
    '//其余代码不变……',
    '# ... остальной код без изменений',
    '/* resto del código... */',
    '<!-- … 以下省略 -->',
    '... übriger Code ...',
  ]) {
    it(`refuses ${line}`, () => assert.equal(check(line), line));
  }

  for (const line of [
    '...rest',
    '...existingCode,',
    '[...other]',
    'const { a, ...rest } = b;',
    'log("Loading...");',
    'expect("a // ... rest of the code ...");',
    '// The rest of the code assumes sorted input.',
    '// Skip the rest of the line',
    '# keep existing values',
    '// An approval holds only while what was shown stays the same.',
    '// Wait for the server...\n  wait();',
    '// two(...)',
    '// remaining items go to the queue',
    'x = a[..., 0]',
    '#include <other/file.h>',
    'case 1 ... 5:',
  ]) {
    it(`allows ${line}`, () => assert.equal(check(line), undefined));
  }

  it('allows an ellipsis in a comment where no code is lost', () => {
    assert.equal(findPlaceholder('a.py', 'a()\nb()\nc()\nd()', '# ... 等待\na()\nb()'), undefined);
  });

  it('allows a stub body in Python, but not an ellipsis among statements', () => {
    const old = 'def f():\n    a()\n    b()\n    return 1';
    assert.equal(findPlaceholder('a.py', old, 'def f():\n    ...'), undefined);
    assert.equal(findPlaceholder('a.py', old, 'def f():\n    ...\n    return 2'), '...');
  });

  it('allows one that the file already had, and one in an example added to a document', () => {
    const line = '// ... rest of the code ...';
    assert.equal(findPlaceholder('a.js', `a\n${line}`, `b\n${line}`), undefined);
    assert.equal(findPlaceholder('a.md', 'Use:', `Use:\n${line}`), undefined);
    assert.equal(findPlaceholder('a.md', '# Old', '# Existing code'), undefined);
  });
});
