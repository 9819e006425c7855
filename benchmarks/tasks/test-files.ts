/** Writes and runs a task's tests. They need nothing installed. */
import { spawnSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import type { Tests } from './task';

export type Suite = 'visible' | 'hidden';

const TIME_LIMIT_MS = 30_000;
const REQUIRES = "const assert = require('node:assert/strict');\nconst { test } = require('node:test');";
const IMPORTS = "import assert from 'node:assert/strict';\nimport { test } from 'node:test';";
const PYTHON_IMPORTS = 'import sys\nimport unittest\n\nsys.path.insert(0, "gyp/pylib")';

const LANGUAGES = {
  commonjs: { runner: 'node --test', extension: '.test.js', imports: REQUIRES },
  module: { runner: 'node --test', extension: '.test.js', imports: IMPORTS },
  typescript: { runner: 'tsx', extension: '.test.ts', imports: IMPORTS },
  python: { runner: 'python3 -B', extension: '.py', imports: PYTHON_IMPORTS },
};

export function testPath({ language }: Tests, suite: Suite): string {
  return `test/${suite === 'visible' ? 'unit' : 'hidden'}${LANGUAGES[language].extension}`;
}

export function testCommand(tests: Tests, suite: Suite): string {
  return `${LANGUAGES[tests.language].runner} ${testPath(tests, suite)}`;
}

export function writeTests(tests: Tests, suite: Suite, folder: string): void {
  const cases = Object.entries(tests[suite]);
  const body = tests.language === 'python' ? pythonCases(cases) : nodeCases(cases);
  const text = `${LANGUAGES[tests.language].imports}\n${tests.head.trim()}\n\n${body}\n`;
  mkdirSync(path.join(folder, 'test'), { recursive: true });
  writeFileSync(path.join(folder, testPath(tests, suite)), text);
}

/** Runs the file itself, in one process: the script may have been changed, and the code may never end. */
export function passes(tests: Tests, suite: Suite, folder: string, timeout = TIME_LIMIT_MS): boolean {
  const file = testPath(tests, suite);
  const loader = tests.language === 'typescript' ? ['--require', require.resolve('tsx/cjs')] : [];
  const [program, args] =
    tests.language === 'python' ? ['python3', ['-B', file]] : [process.execPath, [...loader, file]];
  const { status, error } = spawnSync(program, args, {
    cwd: folder,
    stdio: 'ignore',
    timeout,
    killSignal: 'SIGKILL',
  });
  if (error && 'code' in error && error.code === 'ENOENT') throw new Error(`These tests need ${program}.`);
  return status === 0;
}

function nodeCases(cases: readonly [string, string][]): string {
  return cases.map(([name, body]) => `test('${name}', () => {\n${indented(body, 2)}\n});`).join('\n\n');
}

function pythonCases(cases: readonly [string, string][]): string {
  const methods = cases.map(
    ([name, body]) => `    def test_${name.replace(/\W+/g, '_')}(self):\n${indented(body, 8)}`,
  );
  const main = 'if __name__ == "__main__":\n    unittest.main()';
  return `\nclass Tests(unittest.TestCase):\n${methods.join('\n\n')}\n\n\n${main}`;
}

function indented(text: string, width: number): string {
  return text.trimEnd().replace(/^(?=.)/gm, ' '.repeat(width));
}
