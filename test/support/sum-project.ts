/** A project with one bug and one check, for whole tasks with a scripted model. */
import * as fs from 'node:fs';
import { join } from 'node:path';
import { call, type MakeHost, patch, type Script, type Scripted, useScripts } from './scripted';

export const FILLER = Array.from({ length: 12 }, (_, index) => `// ${index}\n`).join('');
export const SUM = `const sum = (a, b) => a - b;\n${FILLER}module.exports = sum;\n`;
export const FIXED = SUM.replace('a - b', 'a + b');
export const CHECK = `require('fs').appendFileSync('runs.log', 'x');
const sum = require('./sum.js')(2, 3);
if (sum !== 5) { console.log('not ok 1 - adds two numbers\\n  error: got ' + sum); process.exit(1); }\n`;

export const FIX = patch('sum.js', 'a - b', 'a + b');
export const WRONG = patch('sum.js', 'a - b', 'a * b');
export const RENAME = patch('sum.js', 'module.exports = sum;', 'module.exports = sum; // exported');
export const VERIFY = call('run_verification', { check: 'test' });
export const SHELL = call('shell', { command: `node -e "require('fs').writeFileSync('ran', '')"` });
export const checkedBy = (script: string) => ({ checks: { test: `node ${script}` } });

/** The files in one stage of the workspace's journal. */
export function journalOf({ environment: { stateDir } }: Scripted, stage: string) {
  const [workspace] = fs.readdirSync(join(stateDir, 'journal'));
  const folder = join(stateDir, 'journal', workspace, stage);
  return fs.readdirSync(folder).map((name) => join(folder, name));
}

export function useSumProject(makeHost: MakeHost) {
  const open = useScripts(makeHost);
  const start = (script: Script) =>
    open({
      mode: 'build',
      ...script,
      files: { 'sum.js': SUM, 'check.js': CHECK, '.gitignore': 'runs.log\n', ...script.files },
    });
  const checked = (script: Script) => start({ environment: checkedBy('check.js'), ...script });
  return { open, start, checked };
}

export const runs = (t: Scripted) => (t.exists('runs.log') ? t.read('runs.log').length : 0);
export const hunksOf = async (t: Scripted) =>
  (await t.asking()).review!.files.flatMap(({ hunks }) => hunks.map(({ id }) => id));
