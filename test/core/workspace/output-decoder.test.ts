import assert from 'node:assert/strict';
import fc from 'fast-check';
import iconv from 'iconv-lite';
import { OutputDecoder } from '../../../core/workspace/output-decoder';

async function decoded(bytes: Buffer, size: number) {
  let text = '';
  const decoder = new OutputDecoder((part) => (text += part));
  for (let at = 0; at < bytes.length; at += size) decoder.write(bytes.subarray(at, at + size));
  await decoder.end();
  return text;
}

describe("decoding a program's output", () => {
  for (const [encoding, text] of [
    ['utf8', '✓ 通过 😀\nпорядок'],
    ['windows1251', 'FAIL\nError: неверная сумма заказа\nя\n'],
    ['windows1252', 'Größe: 5 €\n'],
    ['shiftjis', 'エラー: 一覧を表示する機能\n'],
    ['gbk', '错误：显示用户列表，然后排序\n'],
  ] as const) {
    it(`reads ${encoding}, however it is cut`, async () => {
      const property = fc.asyncProperty(fc.integer({ min: 1, max: 40 }), async (size) =>
        assert.equal(await decoded(iconv.encode(text, encoding), size), text),
      );
      await fc.assert(property, { seed: 5, numRuns: 40 });
    });
  }

  it('reads UTF-16', async () => {
    const text = 'Error: неверная сумма\r\n';
    assert.equal(await decoded(Buffer.from(`\ufeff${text}`, 'utf16le'), 1000), text);
  });

  it('leaves lines of UTF-8 between legacy ones as they are', async () => {
    const legacy = iconv.encode('неверная сумма\n', 'windows1251');
    const text = await decoded(Buffer.concat([legacy, Buffer.from('✖ тест\n'), legacy]), 1000);
    assert.equal(text, 'неверная сумма\n✖ тест\nневерная сумма\n');
  });

  it('cuts no character of an endless line', async () => {
    const text = `a${'я'.repeat(100_000)}`;
    assert.equal(await decoded(Buffer.from(text), 4096), text);
  });

  it('passes a legacy line on while the program still runs', async () => {
    const shown = await new Promise((resolve) =>
      new OutputDecoder(resolve).write(iconv.encode('Größe\n', 'windows1252')),
    );
    assert.equal(shown, 'Größe\n');
  });
});
