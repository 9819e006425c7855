import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { calling, patch } from '../support/scripted';
import { useCli } from './support';

const project = (a: number, b: number) => ({
  'a.js': `module.exports = ${a};\n`,
  'b.js': `module.exports = ${b};\n`,
  'all.test.js':
    "for (const name of ['a', 'b'])\n" +
    "  require('node:test')(`${name} is one`, () => require('assert').equal(require(`./${name}.js`), 1));\n",
});
const set = (name: string, from: number, to: number) => calling(patch(`${name}.js`, `= ${from}`, `= ${to}`));
const CHECKED = ['--mode', 'build', '--yes', '--check', 'test=node --test', '--repair-rounds', '0'];
const texts = { 'a.txt': 'one\n', 'b.txt': 'two\n' };

describe('what becomes of a change, at the command line', function () {
  this.timeout(180_000);
  const start = useCli();

  it('names an old failure, marks it as known, and takes the mark back', async () => {
    const t = await start(project(0, 7));
    t.server.reply(set('a', 0, 1));
    const { code, last } = await t.run(...CHECKED);
    assert.deepEqual([code, last.failure.code, last.failures.new], [3, 'old_failures', []]);
    assert.match(last.failures.old.join(), /^[^,]*b is one$/);

    const marked = await t.reins('known', last.session, '--json');
    assert.deepEqual(
      [marked.code, marked.last.status, marked.last.failures.known, t.server.requests.length],
      [0, 'done', last.failures.old, 2],
    );
    const [{ id, kind }] = (await t.reins('rules', '--json')).last.rules;
    assert.deepEqual(
      [kind, (await t.reins('rules', 'revoke', id, '--json')).last.rules],
      ['known_failure', []],
    );
  });

  it('offers /known in a conversation', async () => {
    const t = await start(project(0, 7));
    t.server.reply(set('a', 0, 1));
    const { code, stderr } = await t.piped('Mend a.\n/known\n', ...CHECKED);
    assert.match(stderr, /escalated: [^]*\/known marks[^]*done: [^]*Known failures: .*b is one/);
    assert.equal(code, 0);
  });

  for (const [key, code, value] of [
    ['k', 3, 5],
    ['r', 1, 1],
  ] as const) {
    it(`asks about new failures in "reins run", and takes "${key}"`, async () => {
      const t = await start(project(1, 1));
      t.server.reply(set('a', 1, 5));
      const terminal = t.inTerminal('run', 'Go', ...CHECKED);
      await terminal.sees(/New failures: .*a is one[^]*\[k] keep.*\[g] go on.*\[r] roll back.*later: /);
      terminal.press(`${key}\r`);
      assert.deepEqual([await terminal.exited, t.read('a.js')], [code, `module.exports = ${value};\n`]);
    });
  }

  it('goes on with the repair when told to', async () => {
    const t = await start(project(1, 1));
    const terminal = await t.chat(...CHECKED);
    t.server.reply(set('a', 1, 5));
    await terminal.enter('Go', /go on repairing.*later: /);
    t.server.reply(calling(patch('a.js', '= 5', '= 3 - 2')));
    assert.match(await terminal.enter('g'), /done: /);
    assert.equal(t.read('a.js'), 'module.exports = 3 - 2;\n');
  });

  it('revises at a message or a reason, and drops nothing', async () => {
    const t = await start(texts);
    const terminal = await t.chat('--mode', 'build');
    t.server.reply(calling(patch('a.txt', 'one', 'uno')));
    await terminal.enter('Translate', 'later: ');
    t.server.reply(calling(patch('b.txt', 'two', 'dos')));
    await terminal.enter('/mode ask', 'later: ');
    assert.equal(t.server.requests.length, 2);
    await terminal.enter('yes but the other too', /\+uno[^]*\+dos[^]*later: /);
    assert.match(t.server.requests[2].raw, /yes but the other too/);

    t.server.reply(calling(patch('b.txt', 'dos', 'due')));
    await terminal.enter('n', '(optional): ');
    await terminal.enter('Italian', /\+uno[^]*\+due[^]*later: /);
    assert.equal(t.read('a.txt'), 'one\n');
    await terminal.enter('y');
    assert.deepEqual([t.read('a.txt'), t.read('b.txt')], ['uno\n', 'due\n']);
  });

  it('writes as it goes once edits are accepted, and takes all back at the last review', async () => {
    const t = await start(texts);
    const terminal = await t.chat('--mode', 'build', '--check', 'test=node -v');
    const verify = { name: 'run_verification', arguments: {} };
    t.server.reply(calling(patch('a.txt', 'one', 'uno'), verify), calling(patch('b.txt', 'two', 'dos')));
    await terminal.enter('Translate', /\[a] accept edits for this task.*later: /);
    await terminal.enter('a', /\$ node -v[^]*later: /);
    await terminal.enter('a', /\+uno[^]*\+dos[^]*written already[^]*take all back.*later: /);
    assert.deepEqual([t.read('a.txt'), t.read('b.txt')], ['uno\n', 'dos\n']);
    await terminal.enter('n', '(optional): ');
    await terminal.enter('');
    assert.deepEqual([t.read('a.txt'), t.read('b.txt')], ['one\n', 'two\n']);
  });

  it('offers the switch to BUILD after an answer', async () => {
    const t = await start(texts);
    assert.match((await t.piped('Hello\n')).stderr, /\/handover does it in BUILD/);
  });

  describe('committing', () => {
    async function inRepository() {
      const t = await start({
        ...texts,
        '../edit.js': "require('fs').writeFileSync(process.argv[2], 'By hand');",
      });
      const git = (...args: string[]) => execFileSync('git', args, { cwd: t.root, encoding: 'utf8' }).trim();
      git('init', '-q');
      git('config', 'user.name', 'Test');
      git('config', 'user.email', 'test@example.com');
      git('add', '.');
      git('commit', '-qm', 'First');
      t.write('b.txt', 'mine\n');
      t.env.VISUAL = `node "${t.path('../edit.js')}"`;
      t.server.reply(calling(patch('a.txt', 'one', 'uno')));
      return { ...t, head: () => git('show', '--format=%s', '--name-only').split(/\n+/) };
    }

    it('shows the proposal, lets it be edited, and waits for a yes even under --yes', async () => {
      const t = await inRepository();
      const terminal = await t.chat('--mode', 'build', '--yes');
      assert.match(await terminal.enter('Translate it'), /\/commit commits it/);
      await terminal.enter('/commit', / {4}Translate it[^]*Files: a.txt\n.*later: /);
      assert.match(await terminal.enter('n'), /Nothing was committed/);
      await terminal.enter('/commit', 'later: ');
      await terminal.enter('e', /By hand[^]*later: /);
      assert.equal(t.head()[0], 'First');
      assert.match(await terminal.enter('y'), /Committed 1 file as \w+/);
      assert.deepEqual(t.head(), ['By hand', 'a.txt']);
    });

    it('commits from a script only with --yes, and never past a caution', async () => {
      const t = await inRepository();
      const { session } = (await t.run('--mode', 'build', '--yes')).last;
      const shown = await t.reins('commit', session, '--json');
      assert.deepEqual([shown.code, shown.last.committed, shown.last.paths], [3, false, ['a.txt']]);
      t.write('a.txt', 'uno, and mine\n');
      assert.deepEqual([(await t.reins('commit', session, '--yes')).code, t.head()[0]], [3, 'First']);
      t.write('a.txt', 'uno\n');
      const { code } = await t.reins('commit', session, 'Say uno', '--yes');
      assert.deepEqual([code, t.head()], [0, ['Say uno', 'a.txt']]);
    });
  });
});
