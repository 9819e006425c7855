import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Ledger } from '../../../core/changes/ledger';
import { takeSnapshot } from '../../../core/changes/snapshot';
import { createNodeHost } from '../../../core/workspace/node-host';
import { change, textOf } from '../../support/edits';
import { OWNER, treeOf } from '../../support/ledger';
import { type Files, type TempWorkspace, tempWorkspace } from '../../support/temp-workspace';

const GIT = 'git -c user.name=Test -c user.email=test@example.com -c protocol.file.allow=always';
const FILES = { 'a.txt': 'one\n', 'src/b.txt': 'two\n', '.gitignore': '*.log\n' };

const sh = (t: TempWorkspace, line: string) =>
  execSync(line.replaceAll(/(?<![.\w])git /g, `${GIT} `), { cwd: t.root, stdio: 'pipe' });

async function repository(files: Files = FILES, then = '') {
  const t = await tempWorkspace(files);
  sh(t, `git init -q && git add -A && git commit -qm first ${then && `&& ${then}`}`);
  return t;
}

/** What a command line changes, as `path: [before, after]`. */
async function effectOf(t: TempWorkspace, line: string, host = t.host) {
  // So that no file is young enough to be read again anyway.
  await sleep(60);
  const snapshot = await takeSnapshot(host, t.stateDir);
  sh(t, line);
  const found = await snapshot.changes();
  const texts = Object.fromEntries(found.changes.map((c) => [c.path, [textOf(c.before), textOf(c.after)]]));
  return { ...found, texts, snapshot };
}

describe('a snapshot', function () {
  this.timeout(20_000);

  for (const [kind, make] of [
    ['with git', repository],
    ['without git', tempWorkspace],
  ] as const) {
    describe(kind, () => {
      it('gives what was created, changed and deleted, and nothing that is ignored or a cache', async () => {
        const t = await make(FILES);
        t.write('notes.txt', 'mine\n');
        const { texts, unrecorded } = await effectOf(
          t,
          `echo ONE > a.txt; rm src/b.txt; echo more >> notes.txt; echo new > 'ü x.txt'; touch .gitignore x.log
           mkdir -p node_modules/p .cache; touch node_modules/p/i.js .cache/CACHEDIR.TAG .cache/data`,
        );
        assert.deepEqual(texts, {
          'a.txt': ['one\n', 'ONE\n'],
          'notes.txt': ['mine\n', 'mine\nmore\n'],
          'src/b.txt': ['two\n', null],
          'ü x.txt': [null, 'new\n'],
        });
        assert.deepEqual(unrecorded, []);
      });

      it('can be journaled and undone, modes and folders too', async () => {
        const t = await make(FILES);
        fs.chmodSync(t.path('src/b.txt'), 0o750);
        const visible = () => Object.entries(treeOf(t.root)).filter(([path]) => !path.startsWith('.git/'));
        const before = Object.fromEntries(visible());
        const { changes, snapshot } = await effectOf(t, 'mkdir x; mv src x/moved; echo 1 >> a.txt');
        const ledger = new Ledger(t.host, t.stateDir);
        await ledger.record(changes, OWNER);
        await ledger.revert(OWNER.session, OWNER.task);
        assert.deepEqual(Object.fromEntries(visible()), before);
        assert.equal(fs.statSync(t.path('src/b.txt')).mode & 0o777, 0o750);
        assert.equal((await snapshot.changes()).digest, await snapshot.digest());
      });

      it('sees a write that keeps the size and the date', async () => {
        const { texts } = await effectOf(
          await make(FILES),
          'cp -p a.txt ../a; echo uno > a.txt; touch -r ../a a.txt',
        );
        assert.deepEqual(texts, { 'a.txt': ['one\n', 'uno\n'] });
      });

      it('takes a file that is ignored or revealed for neither deleted nor created', async () => {
        const t = await make(FILES);
        t.write('old.log', 'precious\n');
        t.write('notes.txt', 'mine\n');
        const { texts, unrecorded } = await effectOf(t, 'echo notes.txt > .gitignore');
        assert.deepEqual([Object.keys(texts), unrecorded], [['.gitignore'], ['old.log']]);
      });

      it("starts from the user's edits between two commands", async () => {
        const t = await make(FILES);
        await effectOf(t, 'true');
        t.write('a.txt', 'own\n');
        assert.deepEqual((await effectOf(t, 'echo cmd > a.txt')).texts, { 'a.txt': ['own\n', 'cmd\n'] });
      });
    });
  }

  it('leaves the repository as it is', async () => {
    const t = await repository(FILES, 'echo staged > a.txt && git add a.txt && echo x > loose.txt');
    const before = treeOf(t.path('.git'));
    assert.deepEqual((await effectOf(t, 'echo 2 > a.txt; rm src/b.txt loose.txt')).changes.length, 3);
    assert.deepEqual(treeOf(t.path('.git')), before);
  });

  it('follows the files, whatever the command does with git', async () => {
    const t = await repository(FILES, 'git branch old && echo next > a.txt');
    const committed = await effectOf(t, 'git commit -qam second');
    assert.deepEqual([committed.texts, committed.digest], [{}, await committed.snapshot.digest()]);
    assert.deepEqual((await effectOf(t, 'git checkout -q old')).texts, { 'a.txt': ['next\n', 'one\n'] });
    t.write('a.txt', 'work\n');
    assert.deepEqual((await effectOf(t, 'git stash -q')).texts, { 'a.txt': ['work\n', 'one\n'] });
  });

  it('keeps the bytes of the disk where git stores others', async () => {
    const files = { 'crlf.txt': 'a\r\nb\r\n', 'mixed.txt': 'a\r\nb\n', 'big.up': 'lower\n' };
    const t = await tempWorkspace({ ...files, '.gitattributes': '*.txt text\n*.up filter=up\n' });
    sh(t, "git init -q && git config filter.up.clean 'tr a-z A-Z' && git add -A && git commit -qm first");
    assert.equal(t.git('show', 'HEAD:big.up', 'HEAD:crlf.txt'), 'LOWER\na\nb\n');
    const { texts } = await effectOf(t, 'rm *.txt big.up');
    assert.deepEqual(
      texts,
      Object.fromEntries(Object.entries(files).map(([path, text]) => [path, [text, null]])),
    );
  });

  it('sees a tracked file that is ignored or assumed unchanged', async () => {
    const t = await repository(
      FILES,
      'echo 1 > k.log && git add -f k.log && git update-index --assume-unchanged a.txt',
    );
    assert.deepEqual(Object.keys((await effectOf(t, 'echo 2 | tee k.log a.txt')).texts), ['a.txt', 'k.log']);
  });

  it('reaches into submodules and nested repositories', async () => {
    const other = await repository({ 'lib.txt': 'lib\n' });
    const t = await repository(
      FILES,
      `git submodule -q add ${other.root} sub && git clone -q ${other.root} nested`,
    );
    const { texts } = await effectOf(t, 'echo 1 | tee sub/lib.txt nested/lib.txt');
    assert.deepEqual(texts, { 'nested/lib.txt': ['lib\n', '1\n'], 'sub/lib.txt': ['lib\n', '1\n'] });
  });

  it('keeps to a workspace that is a folder of the repository', async () => {
    const t = await repository();
    const host = await createNodeHost(t.path('src'));
    const { texts } = await effectOf(t, 'echo 1 | tee a.txt src/b.txt src/c.log', host);
    assert.deepEqual(texts, { 'b.txt': ['two\n', '1\n'] });
  });

  it('names what it cannot undo', async () => {
    const t = await repository(
      { ...FILES, swap: 'file\n', big: Buffer.alloc(17 * 1024 * 1024) },
      'ln -s a.txt link',
    );
    const { changes, unrecorded } = await effectOf(
      t,
      'ln -sf swap link; chmod +x a.txt; rm swap; mkdir swap; touch swap/in; echo >> big',
    );
    assert.deepEqual([changes, unrecorded], [[], ['a.txt', 'big', 'link', 'swap', 'swap/in']]);
  });

  it('names a file whose blob the command destroyed', async () => {
    const { changes, unrecorded } = await effectOf(await repository(), 'rm -rf .git a.txt');
    assert.deepEqual([changes, unrecorded], [[], ['a.txt']]);
  });

  it('leaves out the state folder, and what the editor saved', async () => {
    const t = await repository();
    fs.mkdirSync(t.path('state'));
    const host = { ...t.host, files: { ...t.host.files, watchSaves: () => () => ['a.txt'] } };
    const found = await effectOf(
      { ...t, stateDir: t.path('state') },
      'echo 1 | tee a.txt src/b.txt state/x',
      host,
    );
    assert.deepEqual([Object.keys(found.texts), found.unrecorded], [['src/b.txt'], []]);
  });

  it('gives the digest of the tree as it was before a change', async () => {
    const t = await repository(FILES, 'chmod +x src/b.txt');
    const { changes, snapshot, digest } = await effectOf(
      t,
      'echo 1 | tee a.txt c.txt; rm src/b.txt; git add -A',
    );
    const later = await takeSnapshot(t.host, t.stateDir);
    assert.notEqual(digest, await snapshot.digest());
    assert.deepEqual([await later.digest(), await later.digest(changes)], [digest, await snapshot.digest()]);
    assert.notEqual(await later.digest([change('a.txt', 'one\n', '1\n')]), await snapshot.digest());
  });

  it('trusts the stamps that another process saved only while they hold', async () => {
    const t = await repository(
      Object.fromEntries(Array.from({ length: 250 }, (_, n) => [`f${n}`, `${n}\n`])),
    );
    await effectOf(t, 'true');
    assert.equal(fs.readdirSync(join(t.stateDir, 'stamps')).length, 1);
    t.write('f1', 'x\n');
    const { texts } = await effectOf(t, 'rm f1 f2', { ...t.host });
    assert.deepEqual(texts, { f1: ['x\n', null], f2: ['2\n', null] });
  });
});
