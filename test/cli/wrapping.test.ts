import assert from 'node:assert/strict';
import fc from 'fast-check';
import { wrapped } from '../../cli/show/markdown';

describe('wrapping a reply', () => {
  it('breaks prose between words, and leaves fenced code alone', () => {
    const words = 'one two three four five six seven eight';
    assert.equal(
      wrapped(`${words}\n\`\`\`\n${words}\n\`\`\``, 30),
      `one two three four five six\nseven eight\n\`\`\`\n${words}\n\`\`\``,
    );
  });

  it('never has to take back what it showed of a part', () => {
    const texts = fc.array(fc.constantFrom('a', 'word', '漢字', ' ', ' ', '\n', '```'), {
      maxLength: 80,
      size: 'max',
    });
    fc.assert(
      fc.property(texts, fc.nat(200), (parts, cut) => {
        const text = parts.join('');
        assert.equal(wrapped(text, 30).length, text.length);
        assert.ok(wrapped(text, 30).startsWith(wrapped(text.slice(0, cut), 30, false)));
      }),
      { seed: 7, numRuns: 500 },
    );
  });
});
