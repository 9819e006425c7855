import assert from 'node:assert/strict';
import { pathToFileURL } from 'node:url';
import { absentWords } from '../../../core/search/absence';
import { lookAtFailure } from '../../../core/search/failure';
import { searchFor } from '../../../core/search/look';
import { tempWorkspace, type TempWorkspace } from '../../support/temp-workspace';

const signal = new AbortController().signal;
const query = { prompt: 'The tests fail.', earlier: [], budget: 1100, aim: 'diagnosis', signal } as const;

describe('the look at a failure', function () {
  this.timeout(60_000);
  let project: TempWorkspace;
  before(async () => {
    project = await tempWorkspace({
      'my lib/price.js':
        "const { round } = require('./round');\n\nmodule.exports = function (cart) {\n  return round(cart.sum);\n};\n",
      'my lib/round.js':
        'function round(n) {\n  return n.toFixed(1);\n}\n\nfunction idle() {\n  return 0;\n}\n',
      'test/price.test.js':
        "const cost = require('../my lib/price');\n\ntest('has cents', () => {\n  assert.equal(cost({ sum: 1 }), '1.00');\n});\n",
      'guard.js': "function guard() {\n  throw new TypeError('no');\n}\n",
      'till.js': [
        'class Till {',
        '  constructor(float) {',
        ...Array.from({ length: 16 }, (_, drawer) => `    this.drawer${drawer} = float;`),
        '  }',
        '}',
        'function range(count) {',
        '  return [...Array(count).keys()];',
        '}',
        'function openShop(count) {',
        '  return range(count).map(() => new Till(50));',
        '}',
      ].join('\n'),
      'api/tax.py': 'def rate(land):\n    return RATES[land]\n\n\ndef tax(land):\n    return rate(land)\n',
      'api/test_tax.py': 'def test_tax():\n    assert tax("fr") == 20\n',
    });
  });
  const labels = async (output: string, broad = true) =>
    (await lookAtFailure(project.open(), { ...query, broad }, output)).flatMap(({ fits, label }) =>
      fits ? [label] : [],
    );
  const PRICE = 'my lib/price.js:3-5';
  const ROUND = 'my lib/round.js:1-3';
  const TEST = 'test/price.test.js:3-5';

  it('goes from a failed assertion to what the test calls, and on to what that calls', async () => {
    const file = project.path('test/price.test.js');
    const output = `not ok 1 - has cents\n  location: '${file}:1:900'\n    TestContext.<anonymous> (${file}:4:10)\n`;
    assert.deepEqual(await labels(output), [PRICE, ROUND, TEST]);
  });

  it('finds the test by its title when there is no trace', async () => {
    assert.deepEqual(await labels('✖ has cents (1.2ms)\n'), [PRICE, ROUND, TEST]);
  });

  it('passes over a place in the compiled test, which lies beyond the end of its line', async () => {
    const output = "not ok 1 - has cents\n  location: 'test/price.test.js:1:900'\n";
    assert.deepEqual(await labels(output), [PRICE, ROUND, TEST]);
  });

  it('follows the calls of a function that the prompt names, and a class to its constructor', async () => {
    const found = await lookAtFailure(project.open(), { ...query, prompt: 'openShop is wrong.' }, 'Failed.');
    assert.deepEqual(
      found.map(({ label }) => label),
      ['till.js:24-26', 'till.js:21-23', 'till.js:2-19'],
    );
  });

  it("puts the innermost frame first, and leaves out libraries' frames", async () => {
    const output = [
      'TypeError: n.toFixed is not a function',
      `    at round (${pathToFileURL(project.path('my lib/round.js')).href}:2:12)`,
      `    at ${project.path('my lib/price.js')}:4:10`,
      '    at run (node:internal/test_runner/test:796:25)',
    ].join('\r\n');
    assert.deepEqual(await labels(output), [ROUND, PRICE]);
    assert.equal((await searchFor(project.open(), { ...query, prompt: `Why?\n${output}` }))[0]?.label, ROUND);
  });

  it('shows a weak model only the function that crashed, unless that threw on purpose', async () => {
    const trace = (file: string) =>
      `TypeError: no\n    at f (${file}:2:3)\n    at g (my lib/price.js:4:10)\n    at test/price.test.js:4:10`;
    assert.deepEqual(await labels(trace('my lib/round.js'), false), [ROUND]);
    assert.deepEqual((await labels(trace('guard.js'), false)).slice(0, 2), ['guard.js:1-3', PRICE]);
  });

  it("reads a Python traceback from the bottom, with paths from a package's own folder", async () => {
    const output = [
      'Traceback (most recent call last):',
      '  File "test_tax.py", line 2, in test_tax',
      '  File "tax.py", line 6, in tax',
      '  File "tax.py", line 2, in rate',
      "KeyError: 'fr'",
    ].join('\n');
    assert.deepEqual(await labels(output), ['api/tax.py:1-2', 'api/tax.py:5-6', 'api/test_tax.py:1-2']);
  });

  it("reads pytest's report from the bottom too, up to the banner after it", async () => {
    const output = [
      '____ test_tax ____',
      'test_tax.py:2: ',
      '_ _ _ _ _ _',
      'tax.py:6: in tax',
      "E   KeyError: 'fr'",
      'tax.py:2: KeyError',
      '==== warnings summary ====',
      'tax.py:5: DeprecationWarning',
    ].join('\n');
    assert.deepEqual(await labels(output, false), ['api/tax.py:1-2']);
  });

  it('finds nothing in output that points nowhere, or outside the workspace', async () => {
    project.write('../outside.js', 'function leak() {}\n');
    for (const output of [
      '',
      'Killed',
      `    at leak (${project.path('../outside.js')}:1:1)`,
      'a.js:'.repeat(50_000),
    ])
      assert.deepEqual(await labels(output), []);
  });
});

describe('absent names', () => {
  it('are those that no text or path has as a whole word', async () => {
    const temp = await tempWorkspace({ 'SideBar.vue': 'res.sendFile(x);\n' });
    const names = ['sendFile', 'SideBar', 'send', 'sendfile', 'res.sendFile', 'a/b.js', '(*'];
    assert.deepEqual(await absentWords(temp.open(), names, signal), ['send', 'sendfile', 'a/b.js']);
    assert.deepEqual(await absentWords(temp.open(), ['res'], signal), []);
  });
});
