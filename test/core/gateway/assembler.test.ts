import assert from 'node:assert/strict';
import fc from 'fast-check';
import { ReplyAssembler } from '../../../core/gateway/assembler';
import { chunkSchema } from '../../../core/gateway/chunk';
import { delta, finish } from './helpers';

function assemble(chunks) {
  const assembler = new ReplyAssembler();
  for (const chunk of [...chunks, finish()]) assembler.add(chunkSchema.parse(chunk));
  return assembler.reply();
}

function callsOf(fragments) {
  const { parts } = assemble(fragments.map((fragment) => delta({ tool_calls: [fragment] })));
  return parts.map((part) => [part.name, part.arguments]);
}

const fragment = (index, id, name, text) => ({ index, id, function: { name, arguments: text } });

describe('assembling a streamed reply', () => {
  it('recovers the calls however a server numbers, names and splits them', () => {
    const call = fc.tuple(
      fc.constantFrom('read_file', 'search_text'),
      fc
        .dictionary(fc.string(), fc.oneof(fc.constantFrom('}{', '{}'), fc.jsonValue({ maxDepth: 1 })), {
          maxKeys: 3,
        })
        .map((value) => JSON.stringify(value)),
    );
    const dialect = fc.record({
      index: fc.constantFrom(
        (n) => n,
        () => 0,
        () => undefined,
      ),
      id: fc.constantFrom(
        (n) => `id${n}`,
        () => 'same',
        () => '',
        () => null,
      ),
      repeatsHead: fc.boolean(),
      emptyHead: fc.boolean(),
      size: fc.constantFrom(1, 3, 10_000),
    });
    const property = fc.property(fc.array(call, { maxLength: 4 }), dialect, (calls, server) => {
      const fragments = calls.flatMap(([name, text], n) =>
        [...(server.emptyHead ? [''] : []), ...text.match(new RegExp(`.{1,${server.size}}`, 'gs'))].map(
          (piece, at) =>
            at === 0 || server.repeatsHead
              ? fragment(server.index(n), server.id(n), name, piece)
              : fragment(server.index(n), undefined, undefined, piece),
        ),
      );
      assert.deepEqual(callsOf(fragments), calls);
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });

  it('keeps interleaved calls apart, by index or by id', () => {
    for (const second of [1, 0]) {
      const fragments = [
        fragment(0, 'a', 'one', '{"x":'),
        fragment(second, 'b', 'two', '{"y":'),
        fragment(0, 'a', null, '1}'),
        fragment(second, 'b', null, '2}'),
      ];
      assert.deepEqual(callsOf(fragments), [
        ['one', '{"x":1}'],
        ['two', '{"y":2}'],
      ]);
    }
  });

  it('joins a name sent in pieces, and fragments that each have a fresh id', () => {
    const fragments = [fragment(0, 'a', 'read_'), fragment(0, null, 'file', '{'), fragment(0, 'c', '', '}')];
    assert.deepEqual(callsOf(fragments), [['read_file', '{}']]);
  });

  it('leaves cut-off arguments as they came', () => {
    const fragments = [fragment(0, 'a', 'one', '{"x":"cu'), fragment(0, 'b', 'one', '{}')];
    assert.deepEqual(callsOf(fragments), [
      ['one', '{"x":"cu'],
      ['one', '{}'],
    ]);
  });

  it('takes reasoning once when both fields carry it', () => {
    const { parts } = assemble([delta({ reasoning: 'Hm', reasoning_content: 'Hm' })]);
    assert.deepEqual(parts, [{ channel: 'reasoning', text: 'Hm' }]);
  });

  it('drops malformed statistics and keeps the reply', () => {
    const reply = assemble([{ ...delta({ content: 'ok' }), usage: { prompt_tokens: 'many' }, timings: 3 }]);
    assert.deepEqual(reply, { parts: [{ channel: 'text', text: 'ok' }], finishReason: 'stop' });
  });
});
