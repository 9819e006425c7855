/**
 * The counter's estimate against the true prompt length, from a session's third request on. A script plays
 * the model and reads real files; each request is counted by a real template and vocabulary, and that count
 * is what the server reports back. Every session starts uncalibrated.
 */
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import type { Protocol } from '../core/gateway/setup';
import type { RequestBody } from '../core/gateway/stream';
import { createNodeHost } from '../core/internal';
import { ROOT } from '../scripts/build';
import { startLlamaServer, testModel } from '../scripts/live';
import type { Turn } from '../test/support/mock-server';
import { call, calling, open } from '../test/support/scripted';
import { tempFolder } from '../test/support/temp-workspace';
import { llamaRepository, loadTemplate, type TemplateName } from '../test/support/templates';
import { median } from './statistics';

type Count = (body: RequestBody) => number | Promise<number>;

const reading = (path: string, from: number, to: number): Turn =>
  calling(call('read_file', { path, start_line: from, end_line: to }));

/** A package, the word asked about, and two files of it. */
const SUBJECTS = [
  ['minimatch', 'braceExpand', 'dist/commonjs/ast.js', 'dist/commonjs/index.d.ts'],
  ['semver', 'satisfies', 'classes/range.js', 'internal/re.js'],
  ['undici', 'keepAliveTimeout', 'lib/core/util.js', 'types/client.d.ts'],
  ['iconv-lite', 'decodeStream', 'lib/index.js', 'encodings/utf16.js'],
  ['jsonrepair', 'jsonrepair', 'lib/esm/regular/jsonrepair.js', 'lib/esm/utils/stringUtils.js'],
  ['proper-lockfile', 'unlock', 'lib/lockfile.js', 'lib/adapter.js'],
  ['fs-extra', 'copySync', 'lib/copy/copy.js', 'lib/util/stat.js'],
] as const;

function script(word: string, first: string, second: string): Turn[] {
  return [
    calling(call('search_text', { query: word })),
    reading(first, 1, 60),
    calling(call('list_directory', { path: '.' }), call('read_file', { path: 'package.json' })),
    { text: `It is defined in ${first}:12, and used from there.` },
    reading('README.md', 1, 70),
    reading(second, 1, 50),
    calling(call('find_files', { glob: '**/*.js' })),
    reading(first, 60, 160),
    reading('README.md', 60, 140),
    { text: 'The README describes its options.' },
  ];
}

async function errorsOf(count: Count, protocol: Protocol): Promise<number[]> {
  const errors: number[] = [];
  for (const [name, word, first, second] of SUBJECTS) {
    const replies = script(word, first, second).map((turn) => async (body: RequestBody): Promise<Turn> => ({
      ...turn,
      usage: { promptTokens: await count(body) },
    }));
    const host = await createNodeHost(join(ROOT, 'node_modules', name));
    const t = await open({ replies, model: { protocol, help: 'standard' } }, () =>
      Promise.resolve({ host, stateDir: tempFolder() }),
    );
    t.session.subscribe((update) => {
      const replied = update.kind === 'events' && update.events.some(({ type }) => type === 'reply.received');
      const { estimated = 0, reported = 0 } = t.session.state.lastRequest ?? {};
      if (replied && t.server.requests.length >= 3) errors.push(Math.abs(estimated / reported - 1));
    });
    for (const prompt of [`What does ${word} do?`, 'And how is it documented?']) {
      const { status, reason } = await t.ask(prompt);
      if (status !== 'done') throw new Error(reason);
    }
    await t.close();
  }
  return errors;
}

async function offline(template: TemplateName, vocabulary: string): Promise<Count> {
  const modelPath = join(tempFolder(), vocabulary);
  const show = ['--git-dir', llamaRepository(), 'show', `HEAD:models/${vocabulary}`];
  writeFileSync(modelPath, execFileSync('git', show, { maxBuffer: 2 ** 28 }));
  const { getLlama, LlamaLogLevel } = await import('node-llama-cpp');
  const llama = await getLlama({ build: 'never', logLevel: LlamaLogLevel.error });
  const model = await llama.loadModel({ modelPath, vocabOnly: true });
  const render = await loadTemplate(template);
  return (body) => model.tokenize(render(body), true).length;
}

/** Counts by the server's own template and tokenizer; the first count is checked against a real completion's. */
function live(baseUrl: string): Count {
  const post = async (path: string, body: object): Promise<unknown> =>
    (await fetch(new URL(path, baseUrl), { method: 'POST', body: JSON.stringify(body) })).json();
  let confirmed = false;
  return async (body) => {
    const { prompt } = z.object({ prompt: z.string() }).parse(await post('/apply-template', body));
    const { length } = z
      .object({ tokens: z.array(z.number()) })
      .parse(await post('/tokenize', { content: prompt, add_special: true })).tokens;
    if (!confirmed) {
      const completion = await post('/v1/chat/completions', {
        ...body,
        stream: false,
        stream_options: undefined,
        max_tokens: 1,
      });
      z.object({ usage: z.object({ prompt_tokens: z.literal(length) }) }).parse(completion);
      confirmed = true;
    }
    return length;
  };
}

async function report(name: string, count: Count, protocol: Protocol): Promise<void> {
  const errors = await errorsOf(count, protocol);
  const percent = (share: number): string => `${(100 * share).toFixed(1)}%`;
  console.log(
    `| ${name} | ${protocol} | ${errors.length} | ${percent(median(errors))} | ${percent(Math.max(...errors))} |`,
  );
}

async function measure(): Promise<void> {
  console.log('| Model | Protocol | Requests | Median error | Worst |\n|---|---|---|---|---|');
  for (const [name, vocabulary] of [
    ['Qwen3.5', 'ggml-vocab-qwen35.gguf'],
    ['Gemma 4', 'ggml-vocab-gemma-4.gguf'],
  ] as const) {
    const count = await offline(name, vocabulary);
    for (const protocol of ['native', 'text'] as const) await report(name, count, protocol);
  }
  if (process.argv.includes('--offline')) return;
  const server = await startLlamaServer({ model: await testModel('1.7B') });
  try {
    await report('SmolLM2 1.7B on llama.cpp', live(server.baseUrl), 'text');
  } finally {
    await server.stop();
  }
}

void measure();
