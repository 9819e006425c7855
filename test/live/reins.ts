import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { build, ROOT } from '../../scripts/build';
import { tempFolder } from '../support/temp-workspace';

let built: Promise<void> | undefined;

/** The 135M model is too small to be right, and may ramble on to the output limit. */
export const BRIEFLY = ['--temperature', '0', '--max-output', '48'];

export function assertAnswered(result) {
  assert.ok(result.status === 'done' || result.failure?.code === 'cut_off', result.reason);
  assert.match(result.answer, /\w/);
}

/** The built command line, in a copy of a real package from node_modules. */
export async function reinsIn(packageName: string, script = path.join(ROOT, 'dist/cli.js')) {
  await (built ??= build(['cli', 'engine', 'typescript']));
  const root = tempFolder();
  fs.cpSync(path.join(ROOT, 'node_modules', packageName), root, { recursive: true });
  const common = ['--json', '--cwd', root, '--state-dir', tempFolder()];

  async function run(...args: string[]) {
    const child = spawn(process.execPath, [script, ...args, ...common], {
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    const [stdout, stderr, [status]] = await Promise.all([
      text(child.stdout),
      text(child.stderr),
      once(child, 'exit'),
    ]);
    assert.notEqual(stdout, '', stderr);
    const lines = stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    return { status, lines, result: lines.at(-1) };
  }

  function textOf({ path: file, startLine, endLine }) {
    return fs
      .readFileSync(path.join(root, file), 'utf8')
      .split('\n')
      .slice(startLine - 1, endLine)
      .join('\n');
  }

  return { run, textOf };
}
