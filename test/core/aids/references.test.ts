import assert from 'node:assert/strict';
import { describeCitation, referencesIn } from '../../../core/aids/evidence/references';

describe('the references of a text', () => {
  const found = (text: string) => {
    const { citations, paths, names } = referencesIn(text);
    return [...citations.map(describeCitation), ...paths, ...names];
  };

  const CASES: [text: string, ...references: string[]][] = [
    ['`parseDate` is defined in src/date.js:12.', 'src/date.js:12', 'parseDate'],
    ['It is the function `load`, in helpers.py.', 'helpers.py', 'load'],
    ['The retry_count is read by loadConfig.', 'retry_count', 'loadConfig'],
    ['It calls `res.sendXml(body)`.', 'res', 'sendXml', 'body'],
    ['It calls flush() on the HTTPServer.', 'flush', 'HTTPServer'],
    ['See [it](src/a.js#L2-L4) and `./src/b.js:1–2`.', 'src/a.js:2-4', 'src/b.js:1-2'],
    ['See lines 3-5 of `a.js`, and **b.js** (line 7).', 'a.js:3-5', 'b.js:7'],
    ['It is in src\\a.js:9-2.', 'src/a.js:9'],
    ['It reads ./tls.key at start.', 'tls.key'],
    ['The helpers are in src/utils/.', 'src/utils/'],
    ['It is in src/données.js:3.', 'src/données.js:3'],
    ['见src/a.js:3和src/数据.js：4行，都在lib/目录下。', 'src/a.js:3', 'src/数据.js:4', 'lib/'],
    ['a.js, a.js, `one` and `one`', 'a.js', 'one'],
    ['```js\nfunction makeSlug() {}\n```\n`slug` is in a.js:1.', 'a.js:1', 'slug'],
    ['Call it so:\n```js\nconst myValue = require("./lib/mine.js");\n```'],
    ['See https://example.com/docs/a.html:80 or 127.0.0.1:8080.'],
    ['It reads and/or writes, i.e. at 10:30, in version 1.2.'],
  ];
  for (const [text, ...references] of CASES) {
    it(`are ${references.join(', ') || 'none'} in ${JSON.stringify(text)}`, () =>
      assert.deepEqual(found(text), references));
  }

  it('are the same whatever is said around them', () => {
    for (const text of [
      'There is no `parseDate`, and src/date.js does not exist.',
      'You could add src/date.js (new) with `parseDate()`.',
      'If the title is missing, parseDate in src/date.js would throw.',
      'Die Funktion `parseDate` steht in src/date.js.',
      'parseDate定义在src/date.js中。',
    ])
      assert.deepEqual(found(text), ['src/date.js', 'parseDate'], text);
  });

  it('are bounded, however long the text', () => {
    const many = Array.from({ length: 5000 }, (_, n) => `a${n}.js:1 b${n}.js \`name${n}\``).join(' ');
    assert.equal(found(many).length, 300);
    for (const piece of ['_', '_a ', '中', '`', '.', '/', ' ', 'line 1 of '])
      assert.deepEqual(found(piece.repeat(100_000)), []);
  });
});
