/**
 * Kills a process with SIGKILL at a random moment of an apply, an undo or a recovery, 200 times, and
 * then recovers. Every file must be whole, the set all there or all gone, and the ledger must know
 * which. A kill that comes after the work is over is not counted. No power cut is simulated.
 */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { join, sep } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { build } from 'esbuild';
import { Ledger } from '../core/changes/ledger';
import { tempFolder, tempWorkspace, type TempWorkspace } from '../test/support/temp-workspace';
import { AFTER, BEFORE, CHANGES, OWNER } from './crash/fixture';

const KILLS = 200;
const VICTIM = join(tempFolder(), 'victim.js');

type Job = 'work' | 'recover';

/** How long each job last took when it ran to its end. The kill comes at a random share of that. */
const durations: Record<Job, number> = { work: 1000, recover: 1000 };

/** Gives the operation that the kill interrupted, or `undefined` if it came too late. */
async function kill({ root, stateDir }: TempWorkspace, job: Job): Promise<string | undefined> {
  const child = spawn(process.execPath, [VICTIM, root, stateDir, job], {
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  let [output, started] = ['', 0];
  let timer: NodeJS.Timeout | undefined;
  child.stdout.on('data', (chunk: Buffer) => {
    output += chunk.toString();
    started ||= performance.now();
    timer ??= setTimeout(() => child.kill('SIGKILL'), Math.random() * 1.2 * durations[job]);
    if (!output.endsWith('idle\n')) return;
    durations[job] = performance.now() - started;
    child.kill('SIGKILL');
  });
  await once(child, 'close');
  clearTimeout(timer);
  if (child.signalCode !== 'SIGKILL') throw new Error('The victim failed by itself.');
  const operation = output.trim().split('\n').at(-1);
  return operation === 'idle' ? undefined : operation;
}

function filesIn(folder: string): Record<string, string> {
  return Object.fromEntries(
    readdirSync(folder, { recursive: true, encoding: 'utf8' })
      .filter((path) => statSync(join(folder, path)).isFile())
      .map((path) => [path.replaceAll(sep, '/'), readFileSync(join(folder, path), 'utf8')]),
  );
}

function stageOf({ root, stateDir }: TempWorkspace, operation: string): string {
  const files = filesIn(root);
  const start = operation === 'undo' ? AFTER : BEFORE;
  const whole = [BEFORE, AFTER].some((state) => isDeepStrictEqual(files, state));
  if (!whole) return 'files half written';
  if (operation === 'recovery') return 'files already back';
  if (!isDeepStrictEqual(files, start)) return 'files all written';
  const journaled = Object.keys(filesIn(stateDir)).some((path) => /\/writing\/.*\.json$/.test(path));
  return journaled ? 'intent journaled, no file written' : 'before the intent was journaled';
}

/** What is wrong after recovery, if anything. A leftover temporary file counts as a difference. */
async function faultAfterRecovery({ root, host, stateDir }: TempWorkspace): Promise<string | undefined> {
  const ledger = new Ledger(host, stateDir);
  await ledger.recover();
  const applied = (await ledger.outcomes(OWNER.session))[0]?.state === 'applied';
  if (!isDeepStrictEqual(filesIn(root), applied ? AFTER : BEFORE)) return 'the files are not as recorded';
  if ((await ledger.recover()).length > 0) return 'recovery did not finish';
  await ledger.revert(OWNER.session, OWNER.task);
  return isDeepStrictEqual(filesIn(root), BEFORE) ? undefined : 'undo did not give the old bytes';
}

async function main(): Promise<void> {
  const entryPoints = [join(__dirname, 'crash/victim.ts')];
  await build({ entryPoints, outfile: VICTIM, bundle: true, platform: 'node', logLevel: 'error' });
  const [stages, faults]: [string[], string[]] = [[], []];
  while (stages.length < KILLS) {
    const workspace = await tempWorkspace(BEFORE);
    const strike = async (job: Job): Promise<string | undefined> => {
      const operation = await kill(workspace, job);
      const stage = operation && `${operation} | ${stageOf(workspace, operation)}`;
      if (stage) stages.push(stage);
      return stage;
    };
    const stage = await strike('work');
    if (stage?.includes('half') && stages.length < KILLS && Math.random() < 0.5) await strike('recover');
    const fault = await faultAfterRecovery(workspace);
    if (fault) faults.push(`${stage ?? 'no kill'}: ${fault}`);
  }
  const summary = summaryOf(stages, faults);
  writeFileSync(join(__dirname, 'results/crash.md'), summary);
  console.log(summary);
  process.exitCode = faults.length > 0 ? 1 : 0;
}

function summaryOf(stages: readonly string[], faults: readonly string[]): string {
  const count = (stage: string): number => stages.filter((each) => each === stage).length;
  return [
    '# Crash recovery\n',
    `\`npx tsx benchmarks/crash.ts\` with Node ${process.version} on ${process.platform}, ${cpus()[0]?.model ?? ''}.`,
    `${stages.length} SIGKILLs during work on a set of ${CHANGES.length} files. Wrong after recovery: ${faults.length}.\n`,
    '| Killed in | With | Kills |\n|---|---|---|',
    ...[...new Set(stages)].sort().map((stage) => `| ${stage} | ${count(stage)} |`),
    ...faults.map((fault) => `\n- ${fault}`),
    '',
  ].join('\n');
}

void main();
