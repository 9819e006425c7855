/** Texts built to be awkward. Quadratic work on the large ones would run far past the suite's time limit. */
import assert from 'node:assert/strict';
import fc from 'fast-check';
import { ReinsError } from '../../../core/base/errors';
import { summarizeOutput } from '../../../core/changes/checks';
import { plainLines } from '../../../core/changes/checks/failures';
import { patchText } from '../../../core/changes/patch';
import { findPlaceholder } from '../../../core/changes/patch/placeholder';
import { BoundedOutput, plainTextStream } from '../../../core/workspace/output';

const textOf = (pieces: readonly string[], maxLength: number) =>
  fc.string({ unit: fc.constantFrom(...pieces), maxLength, size: 'max' });

const CODE = [
  'a',
  'if a',
  ' ',
  '  ',
  '\t',
  '\n',
  '\r\n',
  '\r',
  ':',
  '{',
  '}',
  '1| ',
  '2| ',
  '3: ',
  '// ...',
  '<a',
  'é',
  'e\u0301',
  '\u0301',
  '😀',
  '\u00a0',
  '\u2028',
  '\ufeff',
  '$&',
  '\0',
];
const OUTPUT = [
  'a',
  ' ',
  '\n',
  '\r',
  '\r\n',
  '\x1b',
  '\x1b[',
  '31m',
  '\x1b]8;',
  '\x07',
  '😀',
  'not ok 1 - ',
  'FAIL ',
  ' > ',
  '● ',
  '✖ ',
  '  1 failing\n',
  '  1) ',
  ':',
  'a.ts(1,2): ',
  'error TS1: ',
  'FAILED a.py::',
  ' - ',
  ' (1ms)',
  '1',
  '.',
  '/',
  '_',
];

function attempt(file: string, oldText: string, newText: string, every: boolean) {
  try {
    findPlaceholder('a.ts', oldText, newText);
    return patchText(file, { oldText, newText }, every);
  } catch (error) {
    if (error instanceof ReinsError) return undefined;
    throw error;
  }
}

describe('the edit locator, fuzzed', () => {
  it('finds whole lines that were copied from the file, and never splits a character', () => {
    const edit = fc.property(
      textOf(CODE, 30),
      fc.nat(),
      fc.nat(3),
      textOf(CODE, 8),
      fc.boolean(),
      (file, from, more, newText, every) => {
        const lines = file.split(/\r\n|\r|\n/);
        const oldText = lines
          .slice(from % lines.length)
          .slice(0, more + 1)
          .join('\n');
        const result = attempt(file, oldText, newText, every);
        if (oldText.trim() !== '' && !oldText.startsWith('\ufeff')) assert.notEqual(result?.kind, 'none');
        if (result?.kind === 'patched') assert.doesNotMatch(result.text, /\p{Surrogate}|undefined/u);
      },
    );
    fc.assert(edit, { seed: 1, numRuns: 1500 });
  });

  it('gives an answer for any three texts', () => {
    const edit = fc.property(
      textOf(CODE, 30),
      textOf([...CODE, '\ud83d'], 3),
      textOf(CODE, 8),
      fc.boolean(),
      (file, oldText, newText, every) => {
        const result = attempt(file, oldText, newText, every);
        if (result?.kind === 'patched') assert.doesNotMatch(result.text, /\p{Surrogate}|undefined/u);
      },
    );
    fc.assert(edit, { seed: 2, numRuns: 1500 });
  });

  it('does not take half of a surrogate pair for a match', () => {
    for (const half of ['\ud83d', '\ude00']) assert.equal(attempt('😀', half, '', false)?.kind, 'none');
  });

  it('gets through long runs of anything', () => {
    for (const [a, b] of fc.sample(fc.tuple(textOf(CODE, 3), textOf(CODE, 3)), { seed: 7, numRuns: 4 })) {
      const [first, second] = [a.repeat(30_000), b.repeat(30_000)];
      assert.equal(attempt(`${first}!${second}`, `${second}?`, first, true)?.kind, 'none');
      assert.equal(attempt(`${first}!${second}`, `!${second}`, `?${first}`, true)?.kind, 'patched');
    }
  });
});

describe('the output of a check, fuzzed', () => {
  const received = (chunks: readonly string[]) => {
    const output = new BoundedOutput();
    chunks.forEach(plainTextStream((text) => output.append(text)));
    return output.text();
  };

  it('reads the same however it is cut into chunks', () => {
    const cutting = fc.property(textOf(OUTPUT, 60), fc.array(fc.nat(200)), (raw, at) => {
      const cuts = [0, ...at.sort((a, b) => a - b)];
      const whole = received([raw]);
      assert.equal(received(cuts.map((cut, index) => raw.slice(cut, cuts[index + 1]))), whole);
      assert.deepEqual(plainLines(whole), plainLines(raw));
      assert.doesNotMatch(summarizeOutput(whole, 30), /\p{Surrogate}|[^\P{Cc}\n\t]/u);
    });
    fc.assert(cutting, { seed: 3, numRuns: 500 });
  });
});
