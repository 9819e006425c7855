import assert from 'node:assert/strict';
import fc from 'fast-check';
import { ReplyAssembler } from '../../../core/gateway/assembler';
import { chunkSchema } from '../../../core/gateway/stream';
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
    const distinct = fc.uniqueArray(call, { maxLength: 4, selector: String });
    const property = fc.property(distinct, dialect, (calls, server) => {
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

  const whole = '{"path":"a.js","content":"one two"}';
  const prefixes = (text, step) =>
    Array.from({ length: Math.ceil(text.length / step) }, (_, n) => text.slice(0, (n + 1) * step));
  for (const [how, pieces] of Object.entries({
    'again once complete': [whole.slice(0, 15), whole.slice(15), whole],
    'again in pieces': [whole, whole.slice(0, 9), whole.slice(9)],
    'again in another order': [whole, '{ "content": "one two", "path": "a.js" }'],
    'three times': [whole, whole, whole],
    'whole after a beginning': [whole.slice(0, 5), whole.slice(5, 12), whole],
    cumulatively: prefixes(whole, 4),
    'cumulatively, and again': [...prefixes(whole, 1), whole],
  })) {
    it(`makes one call of arguments sent ${how}`, () => {
      for (const repeatsHead of [false, true]) {
        const fragments = pieces.map((text, at) =>
          at === 0 || repeatsHead ? fragment(0, 'a', 'one', text) : fragment(0, null, null, text),
        );
        assert.deepEqual(callsOf(fragments), [['one', whole]]);
      }
    });
  }

  it('takes the last of growing arguments that are closed in every fragment', () => {
    const later = ['{"path":"a"}', '{"path":"a.js"}', '{"path":"a.js","content":"one"}', whole];
    const fragments = [fragment(0, 'a', 'one', '{}'), ...later.map((text) => fragment(0, null, null, text))];
    assert.deepEqual(callsOf(fragments), [['one', whole]]);
  });

  it('does not take long cumulative arguments for an endless reply', () => {
    const long = JSON.stringify({ content: 'word '.repeat(2000) });
    assert.deepEqual(callsOf(prefixes(long, 10).map((text) => fragment(0, 'a', 'one', text))), [
      ['one', long],
    ]);
  });

  it('does not take a nested value for a new beginning', () => {
    const fragments = ['{"a":', '{"a":1}', '}'].map((text) => fragment(0, 'a', 'one', text));
    assert.deepEqual(callsOf(fragments), [['one', '{"a":{"a":1}}']]);
  });

  it('keeps equal calls that the server sets apart', () => {
    assert.equal(callsOf([fragment(0, 'a', 'one', '{}'), fragment(0, 'b', 'one', '{}')]).length, 2);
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
