/** What every host must do alike. It runs for the terminal's host, and inside the editor for that one. */
import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ReinsError } from '../../core/base/errors';
import { ConflictError, Ledger } from '../../core/changes/ledger';
import { applyPatch } from '../../core/tools/edit/apply-patch';
import type { Check, Host, RunOptions } from '../../core/workspace/ports';
import { openWorkspace } from '../../core/workspace/workspace';
import { base64, change, failsWith, toolContext } from './edits';

type Files = Record<string, string | Uint8Array>;

export interface HostUnderTest {
  /** A host on an empty folder that no other test has had. */
  open(): Promise<{ host: Host; stateDir: string }>;
  /** The project's own root, where test/cases is. */
  checkout: string;
}

const utf16 = (text: string) => Buffer.from(text, 'utf16le');
const latin1 = (text: string) => Buffer.from(text, 'latin1');

/** Before and after. Each holds something that an editor would like to tidy. */
const AWKWARD_FILES: Record<string, [string | Buffer, string | Buffer]> = {
  'trailing space and no final newline': ['a  \nb\t\nc', 'a  \nB \nc'],
  'blank lines at the end': ['a\n\n\n', 'b\n\n\n\n'],
  'JSON that a formatter would spread': ['{"a":1,  "b":[1,2]}', '{"a":2,  "b":[1,2]}'],
  CRLF: ['a\r\nb\r\n', 'a\r\nx\r\ny\r\nb\r\n'],
  'mixed line ends': ['a\r\nb\nc\r\n', 'a\r\nB\nc\r\n'],
  'line ends that become mixed': ['a\nb\n', 'a\r\nb\n'],
  'CRLF that becomes LF': ['a\r\nb\r\n', 'a\nb\n'],
  'one line that gains CRLF': ['a', 'a\r\nb'],
  'lone CR': ['a\rb\r', 'a\rB\r'],
  'a line separator': ['a\u2028b\n', 'a\u2028c\n'],
  'UTF-8 with a mark': ['\ufeffa\n', '\ufeffé\n'],
  'a mark that goes': ['\ufeffa\n', 'a\n'],
  'UTF-16LE with a mark': [utf16('\ufeffa\r\n'), utf16('\ufeff😀\r\n')],
  'UTF-16BE with a mark': [utf16('\ufeffa\n').swap16(), utf16('\ufeffü\n').swap16()],
  'UTF-16 without a mark': [utf16('one two\n'), utf16('one three\n')],
  'Windows-1252': [latin1('Preço = 1\n'), latin1('Preço = 2\n')],
  'ASCII that becomes Windows-1252': ['Preco\n', latin1('Preço\n')],
  'an emoji that changes in its second half': ['😀\n', '😁\n'],
  'a binary file': [Buffer.of(0, 1, 2, 255), Buffer.of(0, 1, 3, 254)],
  'a file that is emptied': ['a\n', ''],
  'an empty file that is filled': ['', 'a\nb'],
};

export function nodeCheck(script: string, more: Partial<Check> = {}): Check {
  return { name: 'test', kind: 'test', command: `node -e "${script}"`, cwd: '.', definedBy: [], ...more };
}

export function runOptions(more: Partial<RunOptions> = {}): RunOptions {
  return { timeoutMs: 40_000, signal: new AbortController().signal, ...more };
}

/** Prints the id of a child that ignores polite signals, and then waits. */
export const STUBBORN_TREE = [
  `const stay = 'for (const s of [\\'SIGTERM\\', \\'SIGHUP\\']) process.on(s, () => {}); console.log(\\'child \\' + process.pid + \\'.\\'); setTimeout(() => {}, 60000)';`,
  `require('child_process').spawn(process.execPath, ['-e', stay], { stdio: 'inherit' });`,
].join('\n');

/** Cancels a run of `STUBBORN_TREE` once its child is up, and sees that the child ends too. */
export async function assertCancelEndsTree(host: Host, check: Check) {
  const controller = new AbortController();
  let heard = '';
  const onOutput = (text: string) => /child \d+\./.test((heard += text)) && controller.abort();
  const run = await host.checks.run(check, runOptions({ signal: controller.signal, onOutput }));
  assert.equal(run.outcome, 'cancelled');
  const pid = Number(/child (\d+)\./.exec(run.output)![1]);
  for (const deadline = Date.now() + 10_000; isAlive(pid); await sleep(20)) {
    assert.ok(Date.now() < deadline, 'The child outlived the cancel');
  }
}

function isAlive(pid: number) {
  try {
    process.kill(pid, 0);
    // In a container with no init, nobody reaps an orphan.
    return process.platform !== 'linux' || !/\) Z /.test(fs.readFileSync(`/proc/${pid}/stat`, 'latin1'));
  } catch {
    return false;
  }
}

export async function stageOn(subject: HostUnderTest, files: Files = {}) {
  const { host, stateDir } = await subject.open();
  const path = (name: string) => join(host.root, name);
  const write = (name: string, content: string | Uint8Array) => {
    fs.mkdirSync(dirname(path(name)), { recursive: true });
    fs.writeFileSync(path(name), content);
  };
  for (const [name, content] of Object.entries(files)) write(name, content);
  const ledger = new Ledger(host, stateDir);
  return {
    host,
    stateDir,
    path,
    write,
    bytes: (name: string) => fs.readFileSync(path(name)),
    read: (name: string) => fs.readFileSync(path(name), 'utf8'),
    listing: () => fs.readdirSync(host.root, { recursive: true }).map(String).sort(),
    apply: (...changes: ReturnType<typeof change>[]) =>
      ledger.apply(changes, { id: 'set', session: 's', task: 1 }),
    undo: () => ledger.revert('s', 1),
  };
}

export function filesContract(subject: HostUnderTest) {
  for (const [what, [before, after]] of Object.entries(AWKWARD_FILES)) {
    it(`writes exactly the bytes given, and takes them back: ${what}`, async () => {
      const name = what.startsWith('JSON') ? 'a.json' : 'a.txt';
      const t = await stageOn(subject, { [name]: before });
      await t.apply(change(name, before, after));
      assert.deepEqual(t.bytes(name), Buffer.from(after));
      await t.undo();
      assert.deepEqual(t.bytes(name), Buffer.from(before));
      assert.deepEqual([...t.host.files.unsaved()], []);
    });
  }

  it('edits, creates, moves and deletes in one set, and undoes it', async () => {
    const t = await stageOn(subject, { 'a.txt': 'a\n', 'b.txt': 'b\n', 'run.sh': 'run\n', 'gone.txt': 'x' });
    fs.chmodSync(t.path('run.sh'), 0o755);
    const [listing, { mode }] = [t.listing(), fs.statSync(t.path('run.sh'))];
    await t.apply(
      change('a.txt', 'a\n', 'A\n'),
      change('b.txt', 'b\n', 'B\n'),
      change('new/deep/c.txt', null, 'c  '),
      change('run.sh', 'run\n', null, { mode }),
      change('go.sh', null, 'run\n', { mode, movedFrom: 'run.sh' }),
      change('gone.txt', 'x', null),
    );
    assert.deepEqual(['a.txt', 'b.txt', 'new/deep/c.txt', 'go.sh'].map(t.read), [
      'A\n',
      'B\n',
      'c  ',
      'run\n',
    ]);
    assert.equal(fs.statSync(t.path('go.sh')).mode, mode);
    assert.deepEqual(
      ['run.sh', 'gone.txt'].filter((name) => t.listing().includes(name)),
      [],
    );

    await t.undo();
    assert.deepEqual(t.listing(), listing);
    assert.deepEqual(['a.txt', 'b.txt', 'run.sh', 'gone.txt'].map(t.read), ['a\n', 'b\n', 'run\n', 'x']);
  });

  it('writes one file again and again, with outside changes in between', async () => {
    const t = await stageOn(subject, { 'a.txt': '0\n' });
    for (let round = 1; round <= 3; round++) {
      await t.host.files.write([{ path: 'a.txt', bytes: Buffer.from(`round ${round}\n`) }]);
      assert.equal(t.read('a.txt'), `round ${round}\n`);
      t.write('a.txt', `somebody else, ${'again '.repeat(round)}\n`);
    }
    assert.deepEqual([...t.host.files.unsaved()], []);
  });

  it('refuses to write a read-only file', async () => {
    const t = await stageOn(subject, { 'a.txt': 'a\n' });
    fs.chmodSync(t.path('a.txt'), 0o444);
    await assert.rejects(
      t.host.files.write([{ path: 'a.txt', bytes: Buffer.from('b\n') }]),
      failsWith('read_only'),
    );
    assert.equal(t.read('a.txt'), 'a\n');
  });

  it('rolls the rest back when a file turns read-only during the write', async () => {
    const t = await stageOn(subject, { 'a.txt': 'a\n', 'b.txt': 'b\n' });
    const { files } = t.host;
    const write: typeof files.write = async (writes) => {
      await files.write(writes.filter(({ path }) => path !== 'b.txt'));
      fs.chmodSync(t.path('b.txt'), 0o444);
      await files.write(writes.filter(({ path }) => path === 'b.txt'));
    };
    const set = [change('a.txt', 'a\n', 'A\n'), change('c.txt', null, 'c\n'), change('b.txt', 'b\n', 'B\n')];
    const ledger = new Ledger({ ...t.host, files: { ...files, write } }, t.stateDir);
    await assert.rejects(ledger.apply(set, { id: 'set', session: 's', task: 1 }), failsWith('apply_failed'));
    assert.deepEqual(t.listing().map(t.read), ['a\n', 'b\n']);
    assert.deepEqual([...files.unsaved()], []);
  });

  it('overwrites no newer work, in applying or in undoing', async () => {
    const t = await stageOn(subject, { 'a.txt': 'newer\n', 'b.txt': 'b\n' });
    await assert.rejects(
      t.apply(change('b.txt', 'b\n', 'B\n'), change('a.txt', 'a\n', 'A\n')),
      failsWith('conflict'),
    );
    await t.apply(change('b.txt', 'b\n', 'B\n'), change('a.txt', 'newer\n', 'A\n'));
    t.write('a.txt', 'newest\n');
    await assert.rejects(t.undo(), ConflictError);
    assert.deepEqual(t.listing().map(t.read), ['newest\n', 'B\n']);
  });

  it('saves nothing where nothing is unsaved', async () => {
    const t = await stageOn(subject, { 'a.txt': 'a  ' });
    await t.host.files.save(['a.txt', 'missing.txt']);
    assert.deepEqual(t.listing().map(t.read), ['a  ']);
  });

  const cases = fs.readFileSync(join(subject.checkout, 'test/cases/edits.jsonl'), 'utf8').trim().split('\n');
  for (const { id, path, before_base64, mode, symlink, call, expect } of cases.map((line) =>
    JSON.parse(line),
  )) {
    it(`passes the edit case ${id}`, async () => {
      const t = await stageOn(subject, { [path]: Buffer.from(before_base64, 'base64') });
      if (mode) fs.chmodSync(t.path(path), parseInt(mode, 8));
      if (symlink) fs.symlinkSync(t.path(path), t.path(symlink));
      const modeBefore = fs.statSync(t.path(path)).mode;
      const context = await toolContext({ open: () => openWorkspace(t.host) }, [path]);
      const patching = applyPatch.perform(call, context);

      if (expect.refused) await assert.rejects(patching, ReinsError);
      else await t.apply(...(await patching).staged!);
      assert.equal(base64(t.bytes(path)), expect.after_base64 ?? before_base64);
      assert.equal(fs.statSync(t.path(path)).mode, modeBefore);
      if (symlink) assert.ok(fs.lstatSync(t.path(symlink)).isSymbolicLink());
      assert.deepEqual([...t.host.files.unsaved()], []);
    });
  }
}

export function checksContract(subject: HostUnderTest) {
  it('runs a check in its folder, and streams its output as plain text', async () => {
    const t = await stageOn(subject, { 'pkg/marker.txt': 'found' });
    let heard = '';
    const script = `console.log('\\x1b[32m' + require('fs').readFileSync('marker.txt') + '\\x1b[0m')`;
    const run = await t.host.checks.run(
      nodeCheck(script, { cwd: 'pkg' }),
      runOptions({ onOutput: (text) => (heard += text) }),
    );
    assert.deepEqual(run, { outcome: 'passed', exitCode: 0, output: 'found\n' });
    assert.equal(heard, 'found\n');
  });

  it('gives the exit code and the error stream of a red check, a shell command too', async () => {
    const { host } = await stageOn(subject);
    const run = await host.checks.run(
      nodeCheck(`console.error('red'); process.exit(3)`, { name: 'shell' }),
      runOptions(),
    );
    assert.deepEqual(run, { outcome: 'failed', exitCode: 3, output: 'red\n' });
  });

  it('tells a check that cannot start from one that fails', async () => {
    const { host } = await stageOn(subject);
    for (const more of [{ command: 'reins-no-such-program' }, { cwd: 'no-such-folder' }]) {
      assert.equal((await host.checks.run(nodeCheck('', more), runOptions())).outcome, 'not_started');
    }
  });

  it('stops a check at its time limit', async () => {
    const { host } = await stageOn(subject);
    const run = await host.checks.run(
      nodeCheck('setTimeout(() => {}, 60000)'),
      runOptions({ timeoutMs: 200 }),
    );
    assert.equal(run.outcome, 'timed_out');
  });

  it('ends the whole process tree on a cancel', async () => {
    const { host } = await stageOn(subject, { 'tree.js': STUBBORN_TREE });
    await assertCancelEndsTree(host, nodeCheck('', { command: 'node tree.js' }));
  });

  it('does not start a check that is already cancelled', async () => {
    const t = await stageOn(subject);
    const check = nodeCheck(`require('fs').writeFileSync('ran', '')`);
    assert.equal(
      (await t.host.checks.run(check, runOptions({ signal: AbortSignal.abort() }))).outcome,
      'cancelled',
    );
    assert.deepEqual(t.listing(), []);
  });
}
