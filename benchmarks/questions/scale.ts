/**
 * The first look in a large tree, and the built CLI's first request there against a bare Node start and one
 * `grep -r`. Takes a number of files, for a made tree of real sources, or a folder, which is copied.
 */
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, linkSync, mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { searchFor } from '../../core/search/look';
import { createNodeHost } from '../../core/workspace/node-host';
import { MAX_SCANNED_BYTES } from '../../core/workspace/scan';
import { openWorkspace } from '../../core/workspace/workspace';
import { cachePath } from '../../scripts/conda';
import { CLI } from '../../test/cli/support';
import { startMockServer } from '../../test/support/mock-server';
import { tempFolder } from '../../test/support/temp-workspace';
import { cpuMs, watchBlocks } from '../cpu';
import { median, milliseconds } from '../statistics';
import { packageFolder } from './questions';

const SOURCES = {
  'express@4.21.2': 'lib',
  'axios@1.7.7': 'lib',
  'rxjs@7.8.1': 'src',
  'undici@6.19.8': 'lib',
};
const MAX_FILE_BYTES = 40_000;
const FILES_PER_FOLDER = 100;
const RUNS = Number(process.env.RUNS ?? 3);
const SOUGHT = 'function roundInvoice';
const NEEDLE =
  '// Rounds an invoice total to whole cents.\nfunction roundInvoice(total) {\n  return Math.round(total);\n}\n';
const PROMPTS = [
  'Where is roundInvoice defined?',
  'How is the value of an invoice total rounded when a request returns an error?',
  'What does billing.js export?',
];

/** Hard links, so that a large tree takes no room. */
function makeTree(root: string, count: number): void {
  const originals = Object.entries(SOURCES)
    .map(([spec, folder]) => path.join(packageFolder(spec), folder))
    .flatMap((folder) =>
      readdirSync(folder, { recursive: true, encoding: 'utf8' }).map((name) => path.join(folder, name)),
    )
    .filter((file) => /\.[jt]s$/.test(file) && statSync(file).size < MAX_FILE_BYTES);
  for (let index = 0; index < count; index += 1) {
    const folder = path.join(root, `part${Math.floor(index / FILES_PER_FOLDER)}`);
    if (index % FILES_PER_FOLDER === 0) mkdirSync(folder, { recursive: true });
    linkSync(originals[index % originals.length] ?? '', path.join(folder, `module${index}.js`));
  }
}

/** Without ignore files and large files, and with `node_modules` renamed, so that Reins and grep read the same. */
function copyTree(root: string, folder: string): void {
  mkdirSync(root, { recursive: true });
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    if (/^\.(?:git|gitignore|ignore)$/.test(entry.name)) continue;
    const from = path.join(folder, entry.name);
    const to = path.join(root, entry.name.replace(/^node_modules$/, 'modules'));
    if (entry.isDirectory()) copyTree(to, from);
    else if (entry.isFile() && statSync(from).size <= MAX_SCANNED_BYTES) copyFileSync(from, to);
  }
}

async function timeLook(root: string, prompt: string): Promise<string> {
  const workspace = openWorkspace(await createNodeHost(root));
  const query = { prompt, earlier: [], budget: 700, signal: new AbortController().signal };
  const [start, cpu, longestBlock] = [performance.now(), cpuMs(), watchBlocks()];
  const passages = await searchFor(workspace, query);
  const figures = [performance.now() - start, cpuMs() - cpu, longestBlock(), peakMegabytes()];
  const found = passages.some(({ fits, content }) => fits && content.includes(SOUGHT));
  return row(prompt, found, ...figures.map(Math.round));
}

/** From starting the process to the server's receiving its request. */
async function firstRequest(root: string, prompt: string): Promise<{ ms: number; found: boolean }> {
  const server = (await startMockServer()).always('Done.');
  const places = ['--base-url', server.baseUrl, '--cwd', root, '--state-dir', tempFolder()];
  const start = performance.now();
  const child = spawn(process.execPath, [CLI, 'run', prompt, ...places], { stdio: 'ignore' });
  const exited = once(child, 'exit');
  const request = await Promise.race([server.received(), exited.then(() => undefined)]);
  const ms = performance.now() - start;
  child.kill();
  await Promise.all([exited, server.close()]);
  if (!request) throw new Error('The CLI sent no request. Run npm run build first.');
  return { ms, found: request.raw.includes(SOUGHT) };
}

async function timeCli(root: string, prompt: string): Promise<string> {
  const runs = [];
  for (let run = 0; run < RUNS; run++) {
    const floor = await milliseconds(() => {
      spawnSync(process.execPath, ['-e', '0']);
      spawnSync('grep', ['-r', 'roundInvoice', root]);
    });
    runs.push({ floor, ...(await firstRequest(root, prompt)) });
  }
  const [cli, floor] = [median(runs.map((run) => run.ms)), median(runs.map((run) => run.floor))];
  const found = runs.every((run) => run.found);
  return row(prompt, found, Math.round(cli), Math.round(floor), (cli / floor).toFixed(1));
}

function peakMegabytes(): number {
  return Math.round(process.resourceUsage().maxRSS / 1024);
}

function row(...cells: readonly (string | number | boolean)[]): string {
  return `| ${cells.join(' | ')} |`;
}

function heading(...cells: readonly string[]): string {
  return `\n${row(...cells)}\n${row(...cells.map(() => '---'))}`;
}

async function main([tree = '20000']: readonly string[]): Promise<void> {
  const root = cachePath(`scale-${process.pid}`);
  try {
    if (/^\d+$/.test(tree)) makeTree(root, Number(tree));
    else copyTree(root, tree);
    writeFileSync(path.join(root, 'billing.js'), NEEDLE);
    console.log(`Peak memory before the first look: ${peakMegabytes()} MB`);
    console.log(heading('Prompt', 'Found', 'Look, ms', 'Own CPU, ms', 'Longest block, ms', 'Peak, MB'));
    for (const prompt of PROMPTS) console.log(await timeLook(root, prompt));
    console.log(heading('Prompt', 'Found', 'First request, ms', 'Node and grep, ms', 'Ratio'));
    for (const prompt of PROMPTS) console.log(await timeCli(root, prompt));
    console.log(`\n${(await openWorkspace(await createNodeHost(root)).files()).length} files`);
  } finally {
    rmSync(root, { recursive: true, force: true });
  }
}

void main(process.argv.slice(2));
