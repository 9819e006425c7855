import assert from 'node:assert/strict';
import { Tiktoken } from 'js-tiktoken/lite';
import ranks from 'js-tiktoken/ranks/cl100k_base';
import { estimateTokens, exactSize, roughSize, sizeOf } from '../../../core/context/tokens';

describe('the tokenizer', () => {
  const line = 'const total = price * 12;\n';

  it('counts as an encoder does that was given all its ranks at once', async () => {
    const plain = new Tiktoken(ranks);
    const everyPart = Array.from({ length: 2000 }, (_, at) => plain.decode([100_255 - at * 50]).slice(0, 20));
    for (const text of [
      ...everyPart,
      'Größenwahn 東京 🙂 <|endoftext|>',
      'if (a !== b) return xyzzyPlugh;\n',
    ])
      assert.equal((await exactSize(text)).tokens, plain.encode(text, [], []).length, text);
  });

  it('lets other work run while it counts a long text, and loses none of it', async () => {
    const { tokens } = await exactSize(line);
    const text = line.repeat(2000);
    let ran = false;
    setImmediate(() => (ran = true));
    assert.deepEqual(await exactSize(text), sizeOf(text, 2000 * tokens));
    assert.ok(ran);
  });

  it('guesses a very long text from all its parts', () => {
    const text = line.repeat(30_000) + '東京'.repeat(100_000);
    const [guess, whole] = [roughSize(text), sizeOf(text, estimateTokens(text))];
    for (const measure of ['tokens', 'digits', 'lines', 'symbols'] as const)
      assert.ok(Math.abs(guess[measure] / whole[measure] - 1) < 0.03, measure);
  });
});
