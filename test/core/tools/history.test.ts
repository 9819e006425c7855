import assert from 'node:assert/strict';
import { chmodSync } from 'node:fs';
import { estimateTokens } from '../../../core/context/tokens';
import { repositoryTools } from '../../../core/tools';
import { modelsWorkspace } from '../../../core/tools/environment';
import { readHistory } from '../../../core/tools/read/read-history';
import { call, calling, patch, useScripts } from '../../support/scripted';
import { type Files, tempWorkspace, type TempWorkspace } from '../../support/temp-workspace';

describe('read_history', () => {
  let t: TempWorkspace;
  const start = useScripts(async () => t);

  function commit(message: string, files: Files = {}, author = 'Ann') {
    for (const [path, content] of Object.entries(files)) t.write(path, content);
    t.git('add', '--force', '.');
    t.git(
      'commit',
      '--allow-empty',
      '-m',
      message,
      `--author=${author} <a@example.com>`,
      '--date=2024-05-06T12:00',
    );
    return t.git('rev-parse', '--short', 'HEAD').trim();
  }

  beforeEach(async () => {
    t = await tempWorkspace();
    t.git('init', '--initial-branch=main');
  });

  async function reader() {
    const { session, environment } = await start();
    const { state } = session;
    return async (args: object, budget = 2000) => {
      const workspace = modelsWorkspace(environment, state);
      const task = { prompt: '', attempt: { staged: [] } };
      const scope = { call: { arguments: args }, state, task, environment, workspace, budget };
      const { content } = (await (await readHistory.plan(args, scope as never)).run()).result;
      assert.ok(estimateTokens(content) <= budget, content);
      return content;
    };
  }

  it('gives the log of everything, of a folder, and of a file across a rename', async () => {
    const first = commit('Begin\n\nWith a body.', { 'old.js': 'one\ntwo\n', 'docs/a.md': 'a\n' });
    t.git('mv', 'old.js', '[n].js');
    const moved = commit('Rename', {}, 'Bob');
    const other = commit('Other', { 'n.js': 'n\n' });
    const read = await reader();
    const [begin, rename] = [`${first} 2024-05-06 Ann: Begin`, `${moved} 2024-05-06 Bob: Rename`];
    const all = `${other} 2024-05-06 Ann: Other\n${rename}\n${begin}`;
    assert.equal(await read({}), all);
    assert.equal(await read({ path: '', start_line: 0, end_line: 0, commit: '' }), all);
    assert.equal(await read({ path: 'docs' }), begin);
    assert.equal(await read({ path: '[n].js' }), `${rename}\n${begin}`);
    assert.match(await read({ path: '[n].js', start_line: 2 }), /Ann: Begin\n2\| two$/);
    t.write('new.js', 'x\n');
    assert.equal(await read({ path: 'new.js' }), 'No commit has changed new.js.');
    assert.equal(await read({ path: 'new.js', start_line: 1 }), 'Not committed:\n1| x');
    await assert.rejects(read({ path: 'nw.js' }), /new\.js/);
  });

  it('shows a commit, or its part in one path', async () => {
    const first = commit('Begin', { 'a.js': 'one\ntwo\n', 'b.js': 'b\n' });
    const hash = commit('Count on\n\nBecause.', {
      'a.js': 'one\nthree\n',
      'c.png': Buffer.of(0, 1, 0, 255, 0),
    });
    const read = await reader();
    const heading = `${hash} 2024-05-06 Ann: Count on\n\nBecause.`;
    assert.equal(
      await read({ commit: 'HEAD' }),
      `${heading}\na.js\n 1| one\n-| two\n+2| three\nc.png (new file; left out: binary)`,
    );
    assert.equal(
      await read({ commit: first, path: 'b.js' }),
      `${first} 2024-05-06 Ann: Begin\nb.js (new file)\n+1| b`,
    );
    assert.equal(await read({ commit: hash, path: 'b.js' }), `${heading}\nIt changes nothing in b.js.`);
  });

  it('keeps to a workspace below the top of its repository', async () => {
    commit('Both', { 'app/a.js': 'inside\n', 'b.js': 'outside\n' });
    commit('Elsewhere', { 'b.js': 'outside again\n' });
    t = { ...t, host: { ...t.host, root: t.path('app') } };
    const read = await reader();
    assert.match(await read({}), /^\w+ \S+ Ann: Both$/);
    assert.match(await read({ commit: 'HEAD~1' }), /Both\na\.js \(new file\)\n\+1\| inside$/);
    assert.match(await read({ path: 'a.js', start_line: 1 }), /Both\n1\| inside$/);
    await assert.rejects(read({ path: '../b.js' }), /outside/);
  });

  it('keeps to its budget, and gives all the rest by the calls that it names', async () => {
    for (let count = 0; count < 8; count++) commit(`Step number ${count}`);
    commit('Long', { 'a.js': Array.from({ length: 40 }, (_, line) => `line ${line}\n`).join('') });
    const read = await reader();
    for (const first of [{}, { commit: 'HEAD' }, { path: 'a.js', start_line: 1 }]) {
      const rows = new Set<string>();
      let pages = 0;
      for (let args = first; args; pages++) {
        const [body, next] = (await read(args, 120)).split(/\n\[.* For the rest: read_history (.*)\]$/);
        for (const row of body.split('\n')) rows.add(row);
        args = next && JSON.parse(next);
      }
      assert.ok(pages > 1);
      assert.deepEqual([...rows], (await read(first)).split('\n'));
    }
  });

  it('shows no secret file, and masks a secret elsewhere', async () => {
    const [old, now] = ['Zp4Lq8Wm2Xc7', 'k7Qm2xVb9Lp4'];
    commit('Begin', { '.env': `DB_PASSWORD=${old}\n` });
    t.git('mv', '.env', 'notes.txt');
    commit('Move');
    t.git('rm', 'notes.txt');
    t.git('commit', '-m', 'Remove');
    commit(`${'x'.repeat(110)} ${now}`, { '.env': `DB_PASSWORD=${now}\n`, 'a.js': `connect('${now}');\n` });
    const read = await reader();
    for (const args of [
      {},
      { commit: 'HEAD' },
      { commit: 'HEAD~2' },
      { commit: 'HEAD~3' },
      { path: 'a.js', start_line: 1 },
    ])
      assert.doesNotMatch(await read(args), /Zp4L|k7Qm|\.env/);
    assert.match(await read({ commit: 'HEAD' }), /may hold secrets is left out[^]*connect\(/);
    for (const args of [{}, { start_line: 1 }, { commit: 'HEAD' }])
      await assert.rejects(read({ path: '.env', ...args }), /off limits/);
    await assert.rejects(read({ commit: 'HEAD:.env' }), /no commit/);
  });

  it('takes no argument for an option, and runs no program that the repository names', async () => {
    commit('Begin', { '--output=made': 'one\n', '.gitattributes': '* diff=own filter=own\n' });
    commit('Next', { '--output=made': 'two\n' });
    const signed = t
      .git('cat-file', 'commit', 'HEAD')
      .replace('\n\n', '\ngpgsig -----BEGIN PGP SIGNATURE-----\n x\n -----END PGP SIGNATURE-----\n\n');
    t.write('../signed', signed);
    t.git('update-ref', 'HEAD', t.git('hash-object', '-w', '-t', 'commit', '../signed').trim());
    t.write('../program', `#!/bin/sh\ntouch '${t.path('ran')}'\n`);
    chmodSync(t.path('../program'), 0o755);
    for (const key of [
      'diff.own.textconv',
      'diff.own.command',
      'diff.external',
      'filter.own.clean',
      'core.pager',
      'gpg.program',
      'core.fsmonitor',
    ])
      t.git('config', key, t.path('../program'));
    t.git('config', 'log.showSignature', 'true');
    t.git('config', 'blame.ignoreRevsFile', 'missing');
    const read = await reader();
    const path = '--output=made';
    assert.match(await read({ path }), /Next\n.*Begin$/);
    assert.match(await read({ path, start_line: 1 }), /Next\n1\| two$/);
    assert.match(await read({ commit: 'HEAD' }), /\+1\| two$/);
    for (const commit of [path, 'HEAD~1..HEAD', 'nothing'])
      await assert.rejects(read({ commit }), /no commit/);
    assert.deepEqual([t.exists('ran'), t.exists('made')], [false, false]);
    t.git('log');
    assert.ok(t.exists('ran'), 'Plain git runs it.');
  });

  it('says so where there are no commits, no repository or no git, and is listed only where it can work', async () => {
    const read = await reader();
    await assert.rejects(read({}), /no commits yet/);
    const { PATH } = process.env;
    process.env.PATH = '';
    await assert.rejects(read({}), /git was not found/).finally(() => (process.env.PATH = PATH));
    assert.deepEqual(repositoryTools(t), [readHistory]);
    assert.deepEqual(repositoryTools({ ...t, isTrusted: () => false }), []);
    t = await tempWorkspace();
    assert.deepEqual(repositoryTools(t), []);
    await assert.rejects((await reader())({}), /not in a git repository/);
  });

  for (const mode of ['ask', 'plan', 'review', 'debug', 'build'] as const) {
    it(`is offered in ${mode}, and an answer may name what only the history has`, async () => {
      commit('Begin', { 'a.js': 'function oldName() {}\n' });
      const hash = commit('Drop it', { 'a.js': 'one\n' });
      t.write('a.js', 'one\ntwo\n');
      const replies = [
        calling(call('read_history', { commit: hash })),
        `Commit \`${hash}\` removed \`oldName\`.`,
      ];
      const s = await start({ mode, replies });
      s.server.choosing('no');
      await s.ask('Where did it go?');
      assert.ok(s.offered(0).includes('read_history'));
      assert.match(s.sent(1), /-\| function oldName/);
      assert.deepEqual([s.session.result().status, s.session.result().answer], ['done', replies[1]]);
    });
  }

  it("blames the lines as the model's edits have left them", async () => {
    const first = commit('Begin', { 'a.js': 'one\ntwo\n' });
    const second = commit('Add', { 'a.js': 'one\ntwo\nthree\n' }, 'Bob');
    const blame = call('read_history', { path: 'a.js', start_line: 1, end_line: 9 });
    const replies = [calling(patch('a.js', 'one', 'zero\none'), blame)];
    const s = await start({ mode: 'build', replies });
    await s.ask();
    assert.equal(
      s.item('tool_result', 1).content,
      `Not committed:\n1| zero\n${first} 2024-05-06 Ann: Begin\n2| one\n3| two\n${second} 2024-05-06 Bob: Add\n4| three`,
    );
  });

  describe('in the review of a branch', () => {
    const review = { type: 'prompt', text: 'Review it.', scope: { kind: 'branch', branch: 'main' } } as const;

    beforeEach(() => {
      commit('On main', { 'a.js': 'one\n', '.env': 'DB_PASSWORD=k7Qm2xVb9Lp4\n' });
      t.git('switch', '-c', 'topic');
    });

    it("comes unasked: the branch's own messages, masked, and not again once they are excluded", async () => {
      const first = commit('Count on\n\nSo that k7Qm2xVb9Lp4 works.', { 'a.js': 'two\n' });
      const second = commit('Count further', { 'a.js': 'three\n' });
      const s = await start({ mode: 'review' });
      await s.go(review);
      assert.match(s.sent(0), new RegExp(`${second} Count further\n${first} Count on\n\nSo that .+ works`));
      assert.doesNotMatch(s.sent(0), /On main|k7Qm/);
      await s.session.send({ type: 'amend', op: 'exclude', items: [s.item('attachment', 1).id] });
      t.write('a.js', 'four\n');
      await s.go(review);
      assert.match(s.sent(), /\+1\| four/);
      assert.doesNotMatch(s.sent(), /Count/);
    });

    it('is cut to the subjects where the messages are long', async () => {
      const hash = commit(`Count on\n\n${'Many words. '.repeat(2000)}`, { 'a.js': 'two\n' });
      const s = await start({ mode: 'review' });
      await s.go(review);
      assert.equal(
        s.item('attachment', 1).content,
        `The branch's commit messages, latest first:\n${hash} Count on`,
      );
    });
  });
});
