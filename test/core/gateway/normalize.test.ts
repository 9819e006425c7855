import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import * as z from 'zod';
import { normalize, previewBlocks } from '../../../core/gateway/normalize';
import { TOOLS as BUILT_IN } from '../../../core/tools';
import { FRAGMENTS } from '../../support/mock-fragments';
import { ask, delta, finish, useServers } from './helpers';

const TOOLS = BUILT_IN.filter(({ listedBy }) => listedBy !== 'none').map((tool) => ({
  ...tool,
  mutates: tool.effect === 'edit' || tool.effect === 'shell',
}));
const CASES = ['tool-calls.jsonl', 'tool-calls-varied.jsonl']
  .flatMap((name) =>
    readFileSync(join(__dirname, '../../cases', name), 'utf8')
      .trim()
      .split('\n'),
  )
  .map((line) => JSON.parse(line));
/** Must not be left in the prose around a call. */
const CALL_SYNTAX = /<|"\w+":|```(?:json|\s*```)|^[`~]+$|\[TOOL_/;

const text = (content) => ({ channel: 'text', text: content });
const native = (name, args) => ({
  channel: 'call',
  name,
  arguments: typeof args === 'string' ? args : JSON.stringify(args),
});
const blocksOf = (reply, finishReason = 'stop', tools = TOOLS) =>
  normalize(
    { parts: [reply].flat().map((part) => (typeof part === 'string' ? text(part) : part)), finishReason },
    tools,
  );
const call = (name, args) => ({ kind: 'call', name, arguments: args });
const kinds = (blocks) => blocks.map((block) => block.kind);
const title = (reply) => JSON.stringify(reply).slice(0, 110);

const JSON_CALL = '{"name": "read_file", "arguments": {"path": "a.ts"}}';
const READ = call('read_file', { path: 'a.ts' });

const SPELLINGS = [
  `<tool_call>{${JSON_CALL}}</tool_call>`,
  '{{"name": "read_file", "arguments": {{"path": "a.ts"}}}}',
  '<function=read_file{"path": "a.ts"}></function>',
  '<function=read_file({"path": "a.ts"})</function>',
  `<tool_call>[${JSON_CALL}]</tool_call>`,
  `<|tool_call|>[${JSON_CALL}]<|end_of_text|>`,
  `<TOOLCALL>[${JSON_CALL}]</TOOLCALL>`,
  `functools[${JSON_CALL}]`,
  `[TOOL_REQUEST]${JSON_CALL}[END_TOOL_REQUEST]`,
  `<tool_call>\n\`\`\`json\n${JSON_CALL}\n\`\`\`\n</tool_call>`,
  `<tool_call>${JSON_CALL}}</tool_call>`,
  `<tool_call>${JSON_CALL.slice(0, -1)}</tool_call>`,
  `<json>${JSON_CALL}</json>`,
  `\`\`\`json\r\n// first\r\n${JSON_CALL}\r\n\`\`\``,
  `\`\`\`json\n${JSON_CALL}`,
  `${JSON_CALL}<|im_end|>`,
  `<tool_response>\n${JSON_CALL}`,
  `<tool_response>\n<tool_call>${JSON_CALL}</tool_call>`,
  `<tool_call>${JSON_CALL}</tool_call>\n<tool_response>x</tool_response>\nIt holds x.\n${JSON_CALL}`,
  '<|START_ACTION|>[{"tool_call_id": "0", "tool_name": "read_file", "parameters": {"path": "a.ts"}}]<|END_ACTION|>',
  '[TOOL_CALLS]read_file[CALL_ID]a1b2c3d4e[ARGS]{"path": "a.ts"}</s>',
  '[TOOL_CALLS]read_file{"path": "a.ts"}',
  '<|tool_calls_section_begin|><|tool_call_begin|>functions.read_file:0<|tool_call_argument_begin|>{"path": "a.ts"}<|tool_call_end|><|tool_calls_section_end|>',
  '<|start|>assistant to=functions.read_file<|channel|>commentary json<|message|>{"path": "a.ts"}<|call|>',
  '<start_function_call>call:read_file{path:<escape>a.ts<escape>}<end_function_call>',
  '<function_calls>\n<invoke name="read_file">\n<parameter name="path">a.ts</parameter>\n</invoke>\n</function_calls>',
  '<minimax:tool_call><invoke name="read_file"><parameter name="path">a.ts</parameter></invoke></minimax:tool_call>',
  '<read_file>\n<path>a.ts</path>\n</read_file>',
  '<read_file path="a.ts" />',
  '<tool_call><name>read_file</name><arguments>{"path": "a.ts"}</arguments></tool_call>',
  '<tool_call>read_file\n{"path": "a.ts"}\n</tool_call>',
  '<function=read_file>\n<parameter=path>\na.ts\n</function>',
  'Action: read_file\nAction Input: {"path": "a.ts"}',
  'read_file("a.ts", None)',
  '<|python_tag|>read_file(path=r"a.ts")',
  '{"action": "Read File", "action_input": {"filename": "a.ts"}}',
  '{"tool": "read-file", "path": "a.ts"}',
  '{"read_file": {"path": "a.ts"}}',
  '{"function_call": {"name": "tools:READ_FILE", "arguments": "{\\"file\\": \\"a.ts\\"}"}}',
  '{name: “read_file”, /* why not */ args: {path: ‘a.ts’, extra: 1,},}',
  '<tool_call>{"name": "read_file" "arguments": {"path": "a.ts"}}</tool_call>',
  native('read_file', '{}{"path": "a.ts"}'),
  native('read_file', '{path: a.ts}'),
  native('read_file', '{"path": "a.ts"'),
  native('read_file', { arguments: { path: 'a.ts', start_line: 'null', end_line: '' } }),
  native('read_file(path="a.ts")', ''),
  native('tool_call', JSON_CALL),
  native('read_fileread_file', { path: 'a.ts' }),
  native('read_filecommentary', { path: 'a.ts' }),
  native('read_file.json', { path: 'a.ts' }),
  '{"name": "read\\_file", "arguments": {"file\\_path": "a.ts"}}',
  '<|python_tag|>read_file.call(path="a.ts")',
  [JSON_CALL, native('ReadFile', { file: 'a.ts' })],
];

const ANSWERS = [
  `For example, Qwen writes:\n\n\`\`\`\n<tool_call>\n${JSON_CALL}\n</tool_call>\n\`\`\``,
  'The helper is used like so:\n\n```\nread_file("a.ts")\n```',
  '[{"name": "read_file"}, {"name": "search_text"}]',
  `It sent '<tool_call>${JSON_CALL}</tool_call>' twice.`,
  `> <tool_call>${JSON_CALL}</tool_call>`,
  `Send ${JSON_CALL} to read it.`,
  `> ${JSON_CALL}`,
  `const call = ${JSON_CALL};`,
  `Use \`\`${JSON_CALL}\`\` there.`,
  `{\n  "example":\n    ${JSON_CALL}\n}`,
  `Like so:\n\n\`\`\`js\ndispatch(\n${JSON_CALL}\n);\n\`\`\``,
  `Like so:\n\n\`\`\`\`md\n\`\`\`json\n${JSON_CALL}\n\`\`\`\n\`\`\`\``,
  'Try:\n\n```python\nread_file(path="a.ts")\n```',
  '```\nread_file("a.ts")\nprint(x)\n```',
  '{"name": "read_file", "arguments": {"path": "a.ts"}, "result": "ok"}',
  '{"name": "build", "args": ["--watch"]}',
  '{"name": "resize", "parameters": {"width": 3}}',
  '<tools>{"type": "function", "function": {"name": "read_file", "parameters": {"type": "object", "properties": {}}}}</tools>',
  'read_file(path, start_line)',
  'read_file("a.ts") returns a string.',
  'Models think between <think> and </think> tags, then write <tool_call> and stop at <|im_end|>.',
  'If a < b, see [the docs](x.md), <b>now</b>, or use { a: 1 }.',
];

const REFUSED = [
  native('create_file', '{"path": "VERSION", "content": 1.10}'),
  '<tool_call>{"name": "create_file", "arguments": {"path": "a", "content": "x"}</tool_call>',
  '<tool_call>{"name": "create_file", "arguments": {"path": "a", "content": "say "hi" now"}}</tool_call>',
  '{"name": "create_file", "arguments": {"path": "a", "content": "x',
  '[create_file(path="a", content="x',
  `<function=create_file><parameter=path>a</parameter><parameter=content>\nx\n${JSON_CALL}\n`,
  '<tool_call>create_file<arg_key>path</arg_key><arg_value>a</arg_value><arg_key>content</arg_key><arg_value>x',
  '<tool_call>\nplease read it\n</tool_call>',
  '<tool_call>{"path": "a.ts"}</tool_call>',
  '{"name": "send_email", "arguments": {"to": "a"}}',
  '[TOOL_CALLS]send_email[ARGS]{}',
  native('read_file', '{"path": "a.t'),
  native('read_file', { path: 'a', start_line: 1.5 }),
  native('read_file', { path: ['a', 'b'] }),
  native('create_file', { path: 'a', content: null }),
  native('create_file', '{"path": "a", "content": "f("}")"}'),
  native('read_file', `{"path": "a", "x": ${'['.repeat(40)}${']'.repeat(40)}}`),
];

describe('normalize', () => {
  for (const { id, message, finish_reason, expect } of CASES) {
    it(`reads the case ${id}`, () => {
      const calls = (message.tool_calls ?? []).map((each) =>
        native(each.function.name, each.function.arguments),
      );
      const blocks = blocksOf([message.content ?? '', ...calls], finish_reason);
      assert.deepEqual(
        blocks.filter((block) => block.kind === 'call'),
        expect.calls.map((each) => call(each.name, each.arguments)),
      );
      assert.equal(kinds(blocks).includes('invalid'), expect.invalid ?? false);
      if (expect.calls.length === 0) return;
      for (const block of blocks) if (block.kind === 'text') assert.doesNotMatch(block.text, CALL_SYNTAX);
    });
  }

  for (const reply of SPELLINGS) {
    it(`finds the call and nothing else in ${title(reply)}`, () => assert.deepEqual(blocksOf(reply), [READ]));
  }
  for (const reply of ANSWERS) {
    it(`leaves the answer ${title(reply)} as it is`, () =>
      assert.deepEqual(blocksOf(reply), [{ kind: 'text', text: reply }]));
  }
  for (const reply of REFUSED) {
    it(`refuses ${title(reply)}`, () => assert.deepEqual(kinds(blocksOf(reply)), ['invalid']));
  }

  for (const reply of [
    `I will read it, like so:\n\`\`\`json\n${JSON_CALL}\n\`\`\``,
    'Need it.assistantcommentary to=functions.read_file json{"path": "a.ts"}',
  ]) {
    it(`finds the call after the prose of ${title(reply)}`, () =>
      assert.deepEqual(blocksOf(reply).slice(1), [READ]));
  }

  for (const content of ['<![CDATA[x]]>', 'Open it with `<parameter=path>` first.\n']) {
    it(`keeps ${title(content)} whole as a parameter's value`, () => {
      const reply = `<function=create_file>\n<parameter=path>\na\n</parameter>\n<parameter=content>\n${content}\n</parameter>\n</function>`;
      assert.deepEqual(blocksOf(reply), [call('create_file', { path: 'a', content })]);
    });
  }

  it('keeps text, reasoning and calls in the order produced', () => {
    const fenced = `\`\`\`json\n${JSON_CALL}\n\`\`\``;
    const blocks = blocksOf(
      `<think>a</think>First: ${JSON_CALL}\nThen:\n${fenced}\n${fenced}\n\`\`\`ts\nx();\n\`\`\``,
    );
    assert.deepEqual(kinds(blocks), ['reasoning', 'text', 'call', 'text', 'call', 'call', 'text']);
  });

  it('runs no call that stands in a thought', () => {
    for (const [open, close] of [
      ['[THINK]', '[/THINK]'],
      ['<|channel>thought\n', '<channel|>'],
      ['', '</think>'],
      ['<|channel|>analysis<|message|>', '<|end|><|start|>assistant<|channel|>final<|message|>'],
    ]) {
      assert.deepEqual(blocksOf(`${open}${JSON_CALL}${close}No.`), [
        { kind: 'reasoning', text: JSON_CALL },
        { kind: 'text', text: 'No.' },
      ]);
    }
    assert.deepEqual(kinds(blocksOf(`<think>${JSON_CALL}`)), ['reasoning']);
    assert.deepEqual(kinds(blocksOf(`<think>End with \`</think>\`.\n${JSON_CALL}</think>`)), ['reasoning']);
    assert.deepEqual(kinds(blocksOf({ channel: 'reasoning', text: JSON_CALL })), ['reasoning']);
  });

  it("understands other agents' edit arguments", () => {
    const edit = { path: 'a', old_text: 'x', new_text: '' };
    assert.deepEqual(blocksOf(native('apply_patch', { file: 'a', search: 'x', replace: '' })), [
      call('apply_patch', edit),
    ]);
    assert.deepEqual(blocksOf(native('apply_patch', { ...edit, replace_all: true })), [
      call('apply_patch', { ...edit, replace: 'every_match' }),
    ]);
  });

  it('reads Python strings as Python does', () => {
    const reply = String.raw`[create_file(path = 'a', content='''it's "\x41" /\d\//\n''')]`;
    assert.deepEqual(blocksOf(reply), [call('create_file', { path: 'a', content: 'it\'s "A" /\\d\\//\n' })]);
  });

  it('follows the schema of a tool it has never seen, and fills in no defaults', () => {
    const parameters = z.object({ ids: z.array(z.number()), dry: z.boolean(), limit: z.number().default(5) });
    const reply =
      '<function=db.drop><parameter=ids>[1, 2.0]</parameter><parameter=Dry>True</parameter></function>';
    assert.deepEqual(blocksOf(reply, 'stop', [{ name: 'db.drop', parameters, mutates: true }]), [
      call('db.drop', { ids: [1, 2], dry: true }),
    ]);
  });

  it('teaches the nearest name and the right shape', () => {
    assert.match(blocksOf(native('read_fle', {}))[0].reason, /Did you mean read_file\?/);
    assert.equal(
      blocksOf(native('read_file', {}))[0].reason,
      '"path" is missing. Call read_file with {"path": ...}.',
    );
  });

  it('runs whole reads but no write from a reply that ran out of tokens', () => {
    assert.deepEqual(kinds(blocksOf([JSON_CALL, native('delete_file', { path: 'a' })], 'length')), [
      'call',
      'invalid',
    ]);
  });

  it('takes an empty list for no call', () => {
    assert.deepEqual(blocksOf('<tool_call>[]</tool_call>\nHello.'), [{ kind: 'text', text: 'Hello.' }]);
  });

  it('takes 64 calls and refuses the rest', () => {
    assert.deepEqual(kinds(blocksOf(`${JSON_CALL}\n`.repeat(200))), [...Array(64).fill('call'), 'invalid']);
  });
});

describe('normalize, fuzzed', () => {
  const soup = fc
    .array(fc.constantFrom(...FRAGMENTS), { maxLength: 30, size: 'max' })
    .map((all) => all.join(''));

  it('never throws and gives no empty block', () => {
    fc.assert(
      fc.property(soup, (reply) => {
        const blocks = [...blocksOf([reply, native('read_file', reply)]), ...previewBlocks([text(reply)])];
        assert.ok(blocks.every((block) => block.text !== ''));
      }),
      { seed: 1, numRuns: 1500 },
    );
  });

  it('never alters what a write holds, nor runs a write cut short', () => {
    fc.assert(
      fc.property(soup, fc.nat(), (content, cut) => {
        const args = { path: 'a', content };
        const reply = JSON.stringify({ name: 'create_file', arguments: args });
        assert.deepEqual(blocksOf(reply), [call('create_file', args)]);
        assert.deepEqual(blocksOf(native('create_file', args)), [call('create_file', args)]);
        assert.ok(!kinds(blocksOf(reply.slice(0, cut % reply.length))).includes('call'));
      }),
      { seed: 2, numRuns: 500 },
    );
  });

  const start = useServers();

  it('gives the same blocks however the reply is cut into events and packets', async () => {
    const server = await start();
    const cuts = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1, maxLength: 5 });
    function* pieces(whole, sizes) {
      for (let at = 0, turn = 0; at < whole.length;)
        yield whole.slice(at, (at += sizes[turn++ % sizes.length]));
    }
    await fc.assert(
      fc.asyncProperty(soup, soup, cuts, cuts, async (said, content, events, packets) => {
        const reply = `${said}é😀`;
        const args = JSON.stringify({ path: 'a', content });
        const fragment = (fields) => delta({ tool_calls: [{ index: 0, function: fields }] });
        const chunks = [
          ...Array.from(pieces(reply, events), (piece) => delta({ content: piece })),
          fragment({ name: 'create_file' }),
          ...Array.from(pieces(args, events), (piece) => fragment({ arguments: piece })),
          finish(),
        ];
        const bytes = Buffer.from(chunks.map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`).join(''));
        server.reply({
          raw(response) {
            response.writeHead(200, { 'content-type': 'text/event-stream' });
            for (const packet of pieces(
              bytes,
              packets.map((size) => 7 * size),
            ))
              response.write(packet);
            response.end();
          },
        });
        assert.deepEqual(
          normalize(await ask(server.endpoint), TOOLS),
          blocksOf([reply, native('create_file', args)]),
        );
      }),
      { seed: 3, numRuns: 40 },
    );
  });

  for (const fragment of FRAGMENTS) {
    it(`gets through a long run of ${title(fragment)}`, () => {
      for (const unit of [fragment, `${fragment}\n`]) {
        const reply = unit.repeat(50_000 / unit.length);
        const blocks = blocksOf([reply, `<tool_call>${reply}`, native('read_file', reply)]);
        assert.ok(blocks.filter((block) => block.kind === 'call').length <= 64);
      }
    });
  }
});

describe('previewBlocks', () => {
  it('shows no call syntax at any point of a stream', () => {
    for (const syntax of [
      JSON_CALL,
      `<tool_call>\n${JSON_CALL}\n</tool_call>`,
      `\`\`\`json\n${JSON_CALL}\n\`\`\``,
      '[TOOL_CALLS]read_file[ARGS]{"path": "a"}',
      '[read_file(path="a")]',
      '<function=read_file><parameter=path>a</parameter></function>',
    ]) {
      for (let length = 0; length <= syntax.length; length++) {
        assert.deepEqual(
          previewBlocks([text(`<think>Hm.</think>Looking.\n${syntax.slice(0, length)}`)]),
          [
            { kind: 'reasoning', text: 'Hm.' },
            { kind: 'text', text: 'Looking.' },
          ],
          syntax.slice(0, length),
        );
      }
    }
  });

  it('shows a code sample while it streams', () => {
    const reply = 'So:\n```ts\nconst a = { b: 1';
    assert.deepEqual(previewBlocks([text(reply)]), [{ kind: 'text', text: reply }]);
  });
});
