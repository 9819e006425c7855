/** Puts questions to a real model through the built command line. An interrupted run goes on where it stopped. */
import { spawn } from 'node:child_process';
import { appendFileSync, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { parseArgs } from 'node:util';
import * as z from 'zod';
import { evidenceSchema } from '../../core/context/item';
import { startLlamaServer, testModel, type LiveServer } from '../../scripts/live';
import { isRight, loadQuestions, packageFolder, type Question } from './questions';
import { mean, resultsFile, successTable } from './report';

const ROWS = resultsFile('questions.jsonl');
const TIME_LIMIT_MS = 600_000;

const resultSchema = z.object({
  status: z.string(),
  answer: z.string(),
  evidence: z.array(evidenceSchema.omit({ hash: true })),
  turns: z.number(),
  usage: z.object({ promptTokens: z.number(), cachedTokens: z.number(), completionTokens: z.number() }),
});
const rowSchema = z.object({ id: z.string(), model: z.string(), seconds: z.number(), ...resultSchema.shape });
type Row = z.infer<typeof rowSchema>;

async function ask(question: Question, cli: string, { baseUrl, model }: LiveServer): Promise<Row> {
  const stateDir = mkdtempSync(path.join(tmpdir(), 'reins-bench-'));
  const places = ['--cwd', packageFolder(question.package), '--state-dir', stateDir];
  const args = [cli, 'run', '--json', ...places, '--base-url', baseUrl, '--model', model, question.prompt];
  const start = performance.now();
  const child = spawn(process.execPath, args, {
    stdio: ['ignore', 'pipe', 'inherit'],
    timeout: TIME_LIMIT_MS,
  });
  const last = (await text(child.stdout)).trim().split('\n').at(-1);
  const seconds = Math.round((performance.now() - start) / 100) / 10;
  rmSync(stateDir, { recursive: true, force: true });
  if (!last) throw new Error(`${cli} printed nothing. Run "npm run build" first.`);
  return { id: question.id, model, seconds, ...resultSchema.parse(JSON.parse(last)) };
}

function savedRows(): Row[] {
  const lines = existsSync(ROWS) ? readFileSync(ROWS, 'utf8').split('\n').filter(Boolean) : [];
  return lines.map((line) => rowSchema.parse(JSON.parse(line)));
}

async function serverFor(baseUrl: string | undefined, model: string | undefined): Promise<LiveServer> {
  if (baseUrl === undefined) return startLlamaServer({ model: await testModel('1.7B') });
  if (model === undefined) throw new Error('--base-url needs --model.');
  return { baseUrl, model, stop: () => Promise.resolve() };
}

function report(questions: readonly Question[], rows: readonly Row[]): string {
  const outcomes = questions.flatMap((question) => {
    const row = rows.find(({ id }) => id === question.id);
    return row ? [{ question, success: row.status === 'done' && isRight(question, row.answer) }] : [];
  });
  const average = (measure: (row: Row) => number, digits = 0): string =>
    mean(rows.map(measure)).toFixed(digits);
  const costs = [
    average(({ turns }) => turns, 2),
    average(({ usage }) => usage.promptTokens - usage.cachedTokens),
    average(({ usage }) => usage.cachedTokens),
    average(({ usage }) => usage.completionTokens),
    average(({ seconds }) => seconds, 1),
  ];
  return [
    successTable(outcomes, `Right, with ${rows[0]?.model}`),
    '',
    '| Mean turns | Tokens read | Tokens cached | Tokens written | Seconds |',
    '|---|---|---|---|---|',
    `| ${costs.join(' | ')} |`,
  ].join('\n');
}

async function main(): Promise<void> {
  const { values } = parseArgs({
    options: {
      'base-url': { type: 'string' },
      model: { type: 'string' },
      cli: { type: 'string', default: path.join(__dirname, '../../dist/cli.js') },
      fresh: { type: 'boolean' },
    },
  });
  const questions = loadQuestions().filter(({ live }) => live);
  if (values.fresh || savedRows().some(({ model }) => model !== (values.model ?? model)))
    rmSync(ROWS, { force: true });
  const open = questions.filter(({ id }) => !savedRows().some((row) => row.id === id));
  if (open.length > 0) {
    const server = await serverFor(values['base-url'], values.model);
    try {
      for (const question of open) {
        const row = await ask(question, values.cli, server);
        appendFileSync(ROWS, `${JSON.stringify(row)}\n`);
        console.error(`${row.id}: ${row.status} in ${row.seconds} s`);
      }
    } finally {
      await server.stop();
    }
  } else {
    console.error('Every question has a saved answer. Pass --fresh to ask again.');
  }
  const table = report(questions, savedRows());
  writeFileSync(resultsFile('questions.md'), `${table}\n`);
  console.log(table);
}

void main();
