/**
 * The runtime's own CPU time a turn, early and late in one long session. Takes the number of turns.
 * The scripted model runs in another process, so that none of its time is counted.
 */
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { startMockServer } from '../test/support/mock-server';
import { calling, open, read } from '../test/support/scripted';
import { cpuMs } from './cpu';

const FILES = 200;
const TURNS_A_TASK = 20;
const ROWS = 5;
const BUNDLE = join(__dirname, '../node_modules/.cache/reins/long-session.js');

function sourceOf(file: number): string {
  return Array.from(
    { length: 12 },
    (_, at) => `export function step${file}x${at}(value) {\n  return value + ${at};\n}\n`,
  ).join('\n');
}

/** Reads one file after another, and ends each task with an answer. */
async function serve(): Promise<void> {
  const server = await startMockServer();
  let turn = 0;
  server.always(() => {
    server.requests.length = server.traffic.length = 0;
    turn += 1;
    return turn % TURNS_A_TASK === 0 ? 'Each adds a number.' : calling(read(`src/part${turn % FILES}.js`));
  });
  process.on('disconnect', () => void server.close());
  process.send?.(server.baseUrl);
}

async function measure(turns: number): Promise<void> {
  const model = fork(__filename, ['serve']);
  const [baseUrl] = (await once(model, 'message')) as [string];
  const t = await open({
    files: Object.fromEntries(Array.from({ length: FILES }, (_, at) => [`src/part${at}.js`, sourceOf(at)])),
    model: { help: 'standard' },
    turnBudget: TURNS_A_TASK + 1,
    environment: { endpointFor: () => Promise.resolve({ baseUrl }) },
  });
  const tasksARow = Math.ceil(turns / ROWS / TURNS_A_TASK);
  let done = 0;
  console.log('| Turns | Items | CPU a turn, ms | Memory, MB |\n|---|---|---|---|');
  for (let row = 0; row < ROWS; row++) {
    const [first, start] = [done, cpuMs()];
    for (let task = 0; task < tasksARow; task++) {
      const { status, failure } = await t.ask(`Explain step${t.session.state.tasks.length % FILES}x1.`);
      if (status !== 'done') throw new Error(`A task ended as ${status}: ${failure?.cause}`);
      done += t.session.state.tasks.at(-1)?.turns ?? 0;
    }
    const each = ((cpuMs() - start) / (done - first)).toFixed(1);
    const memory = Math.round(process.memoryUsage.rss() / 2 ** 20);
    console.log(`| ${first + 1} to ${done} | ${t.session.state.items.length} | ${each} | ${memory} |`);
  }
  await t.close();
  model.disconnect();
}

/** Runs this file as the product is built. From source, each `import()` is a round trip to the loader's thread. */
async function runBundled(turns = '500'): Promise<void> {
  const { build } = await import('esbuild');
  await build({
    entryPoints: [__filename],
    outfile: BUNDLE,
    bundle: true,
    platform: 'node',
    packages: 'external',
    supported: { 'dynamic-import': false },
  });
  const [code] = (await once(fork(BUNDLE, ['measure', turns], { execArgv: [] }), 'exit')) as [number | null];
  process.exitCode = code ?? 1;
}

const [role, turns] = process.argv.slice(2);
void (role === 'serve' ? serve() : role === 'measure' ? measure(Number(turns)) : runBundled(role));
