/** The first look in a made tree of real source files, against one `grep -r` of it. Takes the number of files. */
import { spawnSync } from 'node:child_process';
import { linkSync, mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { createNodeHost } from '../../core/host/node-host';
import { openWorkspace } from '../../core/host/workspace';
import { look } from '../../core/retrieval/look';
import { cachePath } from '../../scripts/conda';
import { milliseconds } from '../statistics';
import { packageFolder } from './questions';

const SOURCES = {
  'express@4.21.2': 'lib',
  'axios@1.7.7': 'lib',
  'rxjs@7.8.1': 'src',
  'undici@6.19.8': 'lib',
};
const MAX_FILE_BYTES = 40_000;
const FILES_PER_FOLDER = 100;
const NEEDLE =
  '// Rounds an invoice total to whole cents.\nfunction roundInvoice(total) {\n  return Math.round(total);\n}\n';
const PROMPTS = [
  'Where is roundInvoice defined?',
  'How is the value of an invoice total rounded when a request returns an error?',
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
  writeFileSync(path.join(root, 'part0', 'billing.js'), NEEDLE);
}

async function measure(root: string, prompt: string): Promise<string> {
  const grep = await milliseconds(() => spawnSync('grep', ['-r', 'invoice', root]));
  const workspace = openWorkspace(await createNodeHost(root));
  const delay = monitorEventLoopDelay({ resolution: 1 });
  let found = false;
  delay.enable();
  const elapsed = await milliseconds(async () => {
    const passages = await look(workspace, {
      prompt,
      earlier: [],
      budget: 700,
      signal: new AbortController().signal,
    });
    found = passages.some(({ fits, content }) => fits && content.includes('function roundInvoice'));
  });
  delay.disable();
  const figures = [elapsed, grep, delay.max / 1e6, process.resourceUsage().maxRSS / 1024].map(Math.round);
  return `| ${prompt} | ${String(found)} | ${figures.join(' | ')} |`;
}

async function main(): Promise<void> {
  const root = cachePath(`scale-${process.pid}`);
  try {
    makeTree(root, Number(process.argv[2] ?? 20_000));
    console.log(
      `Peak memory before the first look: ${Math.round(process.resourceUsage().maxRSS / 1024)} MB\n`,
    );
    console.log(
      '| Prompt | Found | Look, ms | grep, ms | Longest block, ms | Peak, MB |\n|---|---|---|---|---|---|',
    );
    for (const prompt of PROMPTS) console.log(await measure(root, prompt));
  } finally {
    rmSync(root, { recursive: true, force: true });
  }
}

void main();
