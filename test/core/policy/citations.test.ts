import assert from 'node:assert/strict';
import { findingsIn } from '../../../core/policy/citations';

const SHOWN = [
  { path: 'src/a.js', startLine: 10, endLine: 20 },
  { path: 'b.js', startLine: 15, endLine: 30 },
];

const placesIn = (answer: string) =>
  findingsIn(answer, SHOWN).real.map(({ path, line }) => `${path}:${line}`);

describe('the findings of a review', () => {
  it('puts a bare line in the only file where it was shown', () => {
    assert.deepEqual(placesIn('- path: line: 26, it is never deleted'), ['b.js:26']);
    assert.deepEqual(placesIn('Line 12: off by one\n**Line 28**: unused'), ['src/a.js:12', 'b.js:28']);
  });

  it('puts a bare line in the file last named', () => {
    const answer = '## src/a.js\n- Line 16: off by one\n- Line 17: unused\n\n## b.js\n- Line 16: leaks';
    assert.deepEqual(placesIn(answer), ['src/a.js:16', 'src/a.js:17', 'b.js:16']);
  });

  it('keeps to the heading when a finding speaks of another file', () => {
    const answer =
      '## src/a.js\n- Line 16: breaks the caller in b.js\n- Line 17: see test/a.test.js\n- Line 18: x';
    assert.deepEqual(placesIn(answer), ['src/a.js:16', 'src/a.js:17', 'src/a.js:18']);
  });

  it('takes no line in running text for a finding, and reports one that was not shown', () => {
    assert.deepEqual(placesIn('No bugs found. The guard on line 12 is correct.'), []);
    assert.deepEqual(findingsIn('## src/a.js\n- Line 99: leaks', SHOWN).unfounded, ['src/a.js:99']);
  });

  it('guesses no file for a line that two have, or that the named one lacks', () => {
    assert.deepEqual(placesIn('- Line 16: off by one'), []);
    assert.deepEqual(placesIn('## src/a.js\n- Line 28: unused'), []);
    assert.deepEqual(placesIn('- In lib/gone.js, see line 12.'), []);
  });
});
