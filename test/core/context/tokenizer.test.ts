import assert from 'node:assert/strict';
import { Tiktoken } from 'js-tiktoken/lite';
import ranks from 'js-tiktoken/ranks/cl100k_base';
import { loadTokenizer } from '../../../core/context/tokenizer';

describe('the tokenizer', () => {
  it('counts as an encoder does that was given all its ranks at once', async () => {
    const [measure, plain] = [await loadTokenizer(), new Tiktoken(ranks)];
    const everyPart = Array.from({ length: 2000 }, (_, at) => plain.decode([100_255 - at * 50]).slice(0, 20));
    for (const text of [
      ...everyPart,
      'Größenwahn 東京 🙂 <|endoftext|>',
      'if (a !== b) return xyzzyPlugh;\n',
    ])
      assert.equal(measure(text).tokens, plain.encode(text, [], []).length, text);
  });
});
