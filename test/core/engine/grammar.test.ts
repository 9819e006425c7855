import assert from 'node:assert/strict';
import fc from 'fast-check';
import * as z from 'zod';
import { jsonGrammar } from '../../../core/gateway/constraints/gbnf';
import { shapeOf } from '../../../core/gateway/constraints/shape';

describe('a grammar made from a JSON schema', () => {
  let llama;
  before(async () => {
    llama = await (await import('node-llama-cpp')).getLlama({ build: 'never', gpu: false });
  });

  /** llama.cpp's own matcher, which the library exposes for its tests. */
  async function matcher(schema) {
    const grammar = await llama.createGrammar({ grammar: jsonGrammar(shapeOf(schema)) });
    return (text) => grammar._testText(text);
  }

  async function assertAgrees(schema, values) {
    const accepts = await matcher(z.toJSONSchema(schema));
    for (const value of values) {
      for (const text of [JSON.stringify(value), JSON.stringify(value, null, 2)]) {
        assert.equal(accepts(text), schema.safeParse(value).success, text);
      }
    }
  }

  it('lets any optional property be left out, and no required one', async () => {
    const subsets = [0, 1, 2, 3, 4, 5, 6, 7].map((bits) =>
      Object.fromEntries(['a', 'b', 'c'].filter((_, index) => bits & (1 << index)).map((key) => [key, true])),
    );
    const schema = z.strictObject({ a: z.boolean(), b: z.boolean().optional(), c: z.boolean().optional() });
    for (const variant of [schema, schema.partial(), schema.required(), z.strictObject({})]) {
      await assertAgrees(variant, [...subsets, { a: true, other: true }, { a: 1 }]);
    }
  });

  it('follows types, alternatives, literals and lower bounds', async () => {
    const values = [
      null,
      false,
      -1,
      0,
      1,
      2.5,
      '',
      'a',
      'é "\\\n',
      [],
      ['a'],
      ['a', 'b'],
      [1],
      {},
      { a: [1] },
    ];
    for (const schema of [
      z.int(),
      z.int().positive(),
      z.int().min(0),
      z.number(),
      z.string().min(1),
      z.string().nullable(),
      z.enum(['a', 'é "\\\n']),
      z.literal(false),
      z.array(z.string()),
      z.array(z.string()).min(1),
      z.record(z.string(), z.unknown()),
    ]) {
      await assertAgrees(schema, values);
    }
  });

  it('follows a schema that refers to itself', async () => {
    const tree = z.strictObject({
      get children() {
        return z.array(tree);
      },
    });
    await assertAgrees(tree, [{ children: [{ children: [] }] }, { children: [{}] }]);
  });

  it('accepts any JSON where the schema is empty', async () => {
    const accepts = await matcher({});
    const value = fc.letrec((tie) => ({
      any: fc.oneof(
        { maxDepth: 3 },
        fc.oneof(fc.string({ unit: 'grapheme' }), fc.integer(), fc.boolean(), fc.constant(null)),
        fc.array(tie('any'), { maxLength: 3 }),
        fc.dictionary(fc.string(), tie('any'), { maxKeys: 3 }),
      ),
    })).any;
    fc.assert(
      fc.property(value, (json) => accepts(JSON.stringify(json))),
      { seed: 1 },
    );
    assert.equal(accepts('{"a": }'), false);
  });

  it('bounds whitespace', async () => {
    assert.equal((await matcher({ type: 'object' }))(`{${'\n'.repeat(50)}}`), false);
  });
});
