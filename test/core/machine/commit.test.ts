import assert from 'node:assert/strict';
import { chmodSync, renameSync, rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { commitFiles } from '../../../core/workspace/git-commit';
import { call, calling, create, patch, useScripts } from '../../support/scripted';
import { type Files, tempWorkspace } from '../../support/temp-workspace';

async function repository(files: Files, commits = true) {
  const t = await tempWorkspace(files);
  t.git('init', '--initial-branch=main');
  for (const [key, value] of Object.entries({
    'user.name': 'Ann',
    'user.email': 'ann@example.com',
    'core.hooksPath': '.git/hooks',
  }))
    t.git('config', key, value);
  if (commits) {
    t.git('add', '.');
    t.git('commit', '-m', 'First');
  }
  const hook = (script: string) => {
    t.write('.git/hooks/pre-commit', `#!/bin/sh\n${script}\n`);
    chmodSync(t.path('.git/hooks/pre-commit'), 0o755);
  };
  const last = () => t.git('show', '--name-status', '--format=%B', '--no-renames').trim().split(/\n+/);
  return { ...t, hook, last, status: () => t.git('status', '--short') };
}

const failing = (code: string, words: RegExp) => (error) => {
  assert.equal(error.failure.code, code);
  assert.match(`${error.failure.cause} ${error.failure.cure}`, words);
  return true;
};

describe('committing files', () => {
  it('takes changed, new, deleted and moved files, names ignored ones, and leaves the rest as it was', async () => {
    const t = await repository({
      a: 'a\n',
      gone: 'g\n',
      old: 'o\n',
      mine: 'm\n',
      same: 's\n',
      '.gitignore': '*.log\n',
    });
    t.write('mine', 'staged\n');
    t.git('add', 'mine');
    for (const path of ['mine', 'a', 'd/[x].js', 'd/x.js', '-n', 'out.log', 'inner/f'])
      t.write(path, 'new\n');
    t.git('-C', 'inner', 'init');
    rmSync(t.path('gone'));
    renameSync(t.path('old'), t.path('moved'));
    const paths = ['a', 'd/[x].js', '-n', 'gone', 'old', 'moved', 'out.log', 'same', 'inner/f'];
    const made = await commitFiles(t.root, paths, '--amend $(x)\n\n# Kept');
    assert.deepEqual(t.last(), [
      '--amend $(x)',
      '# Kept',
      'A\t-n',
      'M\ta',
      'A\td/[x].js',
      'D\tgone',
      'A\tmoved',
      'D\told',
    ]);
    assert.equal(made.hash, t.git('rev-parse', '--short', 'HEAD').trim());
    assert.deepEqual(made.leftOut, [
      { path: 'out.log', reason: 'ignored by git' },
      { path: 'inner/f', reason: 'in a repository of its own' },
    ]);
    assert.equal(t.status(), 'MM mine\n?? d/x.js\n?? inner/\n');
    assert.equal(t.git('show', ':mine'), 'staged\n');
  });

  it('makes a first commit, from a workspace below the top', async () => {
    const t = await repository({ 'app/a': 'a\n', a: 'other\n' }, false);
    t.git('add', 'a');
    await commitFiles(t.path('app'), ['a'], 'Begin');
    assert.deepEqual([t.last(), t.status()], [['Begin', 'A\tapp/a'], 'A  a\n']);
  });

  it("runs the user's hook, and keeps what it reformats", async () => {
    const t = await repository({ 'a.js': 'a\n' });
    t.hook(`for f in $(git diff --cached --name-only -- '*.js'); do echo neat > $f; git add $f; done`);
    t.write('a.js', 'untidy\n');
    await commitFiles(t.root, ['a.js'], 'Tidy');
    assert.deepEqual([t.git('show', 'HEAD:a.js'), t.status()], ['neat\n', '']);
  });

  it('leaves the index as it was when a hook refuses, or is stopped', async () => {
    const t = await repository({ a: 'a\n' });
    for (const path of ['a', 'b']) t.write(path, 'new\n');
    t.hook('echo "a has a tab"; exit 3');
    await assert.rejects(commitFiles(t.root, ['a', 'b'], 'No'), failing('hook_refused', /a has a tab/));
    assert.equal(t.status(), ' M a\n?? b\n');

    t.hook('touch .git/began; sleep 60');
    const stop = new AbortController();
    const stopped = assert.rejects(
      commitFiles(t.root, ['a', 'b'], 'No', stop.signal),
      failing('cancelled', /stopped/),
    );
    while (!t.exists('.git/began')) await sleep(10);
    stop.abort();
    await stopped;
    assert.deepEqual(
      [t.status(), t.last()[0], t.exists('.git/index.lock')],
      [' M a\n?? b\n', 'First', false],
    );
  });

  it('gives cause and cure where there can be no commit', async () => {
    const bare = await tempWorkspace({ a: 'a\n' });
    await assert.rejects(commitFiles(bare.root, ['a'], 'M'), failing('no_repository', /git init/));
    const t = await repository({ a: 'a\n' });
    t.write('staged', 'x\n');
    t.git('add', 'staged');
    for (const paths of [['a'], []])
      await assert.rejects(commitFiles(t.root, paths, 'M'), failing('nothing_to_commit', /last commit/));
    t.write('a', 'new\n');
    await assert.rejects(commitFiles(t.root, ['a'], ' \n'), failing('bad_message', /empty/));
    t.git('config', 'user.name', '');
    await assert.rejects(commitFiles(t.root, ['a'], 'M'), failing('no_identity', /user\.name/));
    t.write('.git/MERGE_HEAD', t.git('rev-parse', 'HEAD'));
    await assert.rejects(commitFiles(t.root, ['a'], 'M'), failing('merge_under_way', /git merge --abort/));
  });
});

describe("committing a task's change", () => {
  let t: Awaited<ReturnType<typeof repository>>;
  const start = useScripts(async () => t);

  async function changed(prompt: string, before = () => {}) {
    t = await repository({ a: 'one\n', b: 'one\ntwo\n', c: 'one\n', d: 'd\n', '.gitignore': '*.log\n' });
    before();
    const edits = ['a', 'b', 'c'].map((path) => patch(path, 'one', 'uno'));
    const others = [create('x.log', 'x\n'), call('move_file', { path: 'd', new_path: 'e' })];
    const s = await start({
      mode: 'build',
      replies: [calling(...edits, ...others), 'It now counts in Spanish.'],
    });
    await s.ask(prompt);
    await s.approve();
    return {
      s,
      propose: () => s.session.proposeCommit(),
      commit: (message = 'Translate', task = 1) => s.session.send({ type: 'commit', task, message }),
    };
  }
  const IGNORED = 'Left out: x.log (ignored by git).';

  it('proposes first, then commits what it showed, and says so', async () => {
    const { s, propose, commit } = await changed('Translate.', () => {
      t.git('config', 'core.autocrlf', 'input');
      t.write('a', 'one\r\n');
    });
    assert.deepEqual(await propose(), {
      task: 1,
      message: 'Translate\n\nIt now counts in Spanish.',
      paths: ['a', 'b', 'c', 'd', 'e'],
      cautions: [IGNORED],
    });
    assert.equal(t.last()[0], 'First');
    await commit('My words');
    const hash = t.git('rev-parse', '--short', 'HEAD').trim();
    assert.equal(s.item('note', -1).content, `Committed 5 files as ${hash}. ${IGNORED}`);
    assert.deepEqual([t.last()[0], t.status()], ['My words', '']);
    await assert.rejects(propose(), failing('nothing_to_commit', /nothing/));
  });

  it("warns of each file that holds changes which are not the task's", async () => {
    const { propose } = await changed('Translate.', () => {
      t.write('b', 'one\nmine\n');
      t.write('c', 'staged\n');
      t.git('add', 'c');
      t.write('c', 'one\n');
    });
    t.write('a', 'uno\nlater\n');
    assert.deepEqual((await propose()).cautions, [
      'a also holds changes made since the task.',
      'b also holds uncommitted changes from before the task.',
      'c also holds other changes in the index, which the commit replaces.',
      IGNORED,
    ]);
  });

  it('needs trust, a change on disk and no task under way', async () => {
    const { s, commit } = await changed('Translate.');
    await assert.rejects(commit('M', 7), failing('not_now', /Task 7/));
    s.environment.isTrusted = () => false;
    await assert.rejects(commit(), failing('untrusted', /Trust/));
    s.environment.isTrusted = () => true;
    await s.session.send({ type: 'prompt', text: 'More.' });
    await assert.rejects(commit(), failing('not_now', /under way/));
    assert.equal(t.last()[0], 'First');
  });

  it('masks what a hook prints', async () => {
    const { commit } = await changed('Translate.', () => t.write('.env', 'DB_PASSWORD=k7Qm2xVb9Lp4\n'));
    t.hook('cat .env; exit 1');
    await assert.rejects(commit(), failing('hook_refused', /DB_PASSWORD=(?!k7Q)/));
  });

  it('proposes a message from the prompt and the answer as they now stand', async () => {
    const { s, propose } = await changed('Translate the numbers.\nAll of them.');
    const proposed = async () => (await propose()).message;
    assert.equal(await proposed(), 'Translate the numbers\n\nIt now counts in Spanish.');
    await s.session.send({ type: 'amend', op: 'exclude', items: [s.item('assistant', -1).id] });
    const items = [s.item('user').id];
    for (const [text, subject] of [
      [`Translate the numbers in a. ${'More words '.repeat(9)}`, 'Translate the numbers in a'],
      ['word '.repeat(30), `${'word '.repeat(14).trim()}…`],
      ['😀'.repeat(50), `${'😀'.repeat(35)}…`],
      ['x'.repeat(73), `${'x'.repeat(71)}…`],
      ['Carry out your plan for: a cache', 'a cache'],
    ]) {
      await s.session.send({ type: 'amend', op: 'revise', items, text });
      assert.equal(await proposed(), subject);
    }
    await s.session.send({ type: 'amend', op: 'exclude', items });
    assert.equal(await proposed(), 'Change a, b, c, x.log, d, e');
  });
});
