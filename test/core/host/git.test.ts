import assert from 'node:assert/strict';
import { gitDiff, type DiffScope } from '../../../core/host/git';
import { tempWorkspace, type Files } from '../../support/temp-workspace';

async function repository(files: Files) {
  const t = await tempWorkspace(files);
  t.git('init', '--initial-branch=main');
  t.git('add', '.');
  t.git('commit', '-m', 'First');
  return t;
}

async function pathsIn(root: string, scope: DiffScope = { kind: 'working' }) {
  return (await gitDiff(root, scope)).map(({ path }) => path);
}

describe('the git diff', () => {
  it('tells the working tree from the index', async () => {
    const t = await repository({ 'a.js': 'old\n', 'b.js': 'old\n', '.gitignore': '*.log\n' });
    t.write('a.js', 'staged\n');
    t.git('add', 'a.js');
    for (const path of ['b.js', 'new.js', 'x.log', 'node_modules/m/a.js']) t.write(path, 'one\ntwo\n');
    const [a, b, added, ...rest] = await gitDiff(t.root, { kind: 'working' });
    assert.match(a?.patch ?? '', /^-old\n\+staged$/m);
    assert.deepEqual([b?.path, added?.path, rest], ['b.js', 'new.js', []]);
    assert.match(added?.patch ?? '', /\+\+\+ b\/new.js\n@@ -0,0 \+1,2 @@\n\+one\n\+two\n$/);
    assert.deepEqual(await pathsIn(t.root, { kind: 'staged' }), ['a.js']);
  });

  it('compares with the point where the branch was left', async () => {
    const t = await repository({ 'a.js': 'a\n', 'b.js': 'b\n' });
    t.git('branch', 'feature');
    t.write('a.js', 'later on main\n');
    t.git('commit', '-am', 'Main');
    t.git('switch', 'feature');
    t.write('b.js', 'mine\n');
    t.git('commit', '-am', 'Feature');
    assert.deepEqual(await pathsIn(t.root, { kind: 'branch', branch: 'main' }), ['b.js']);
  });

  it('works before the first commit, and in a subfolder', async () => {
    const t = await tempWorkspace({ 'api/a.js': 'a\n', 'api/b.js': 'b\n', 'web/c.js': 'c\n' });
    t.git('init');
    t.git('add', 'api/a.js', 'web');
    assert.deepEqual(await pathsIn(t.path('api')), ['a.js', 'b.js']);
    assert.deepEqual(await pathsIn(t.path('api'), { kind: 'staged' }), ['a.js']);
  });

  it('names odd and renamed files rightly', async () => {
    const names = ['a b/c b/d.js', 'café.js', 'q"uo\tte.js'];
    const t = await repository({
      ...Object.fromEntries(names.map((name) => [name, 'old\n'])),
      from: 'same\n',
    });
    for (const name of names) t.write(name, 'diff --git a/x b/x\n');
    t.git('mv', 'from', 'to');
    assert.deepEqual(await pathsIn(t.root), [...names, 'to']);
  });

  it('shows no secret: changed, new, renamed or linked to', async () => {
    const t = await repository({ '.env': 'A=1\n', 'tls.key': 'hush\n'.repeat(9), '../outside': 'hush\n' });
    t.write('.env', 'A=hush\n');
    t.write('api/.env.local', 'hush\n');
    t.git('mv', 'tls.key', 'notes.txt');
    t.link('link', '../outside');
    const diff = await gitDiff(t.root, { kind: 'working' });
    assert.deepEqual(
      diff.map(({ path }) => path),
      ['link'],
    );
    assert.doesNotMatch(JSON.stringify(diff), /hush/);
  });

  it("runs none of the repository's diff helpers and ignores its formats", async () => {
    const t = await repository({ 'a.js': 'old\n', '.gitattributes': '*.js diff=own\n' });
    for (const key of ['diff.external', 'diff.own.textconv', 'core.fsmonitor'])
      t.git('config', key, 'touch ../ran; cat');
    t.git('config', 'diff.noprefix', 'true');
    t.git('config', 'color.ui', 'always');
    t.write('a.js', 'new\n');
    assert.deepEqual(await pathsIn(t.root), ['a.js']);
    assert.equal(t.exists('../ran'), false);
  });

  it('explains a missing repository, branch or git', async () => {
    await assert.rejects(pathsIn((await tempWorkspace()).root), /not in a git repository/);
    const t = await repository({ a: 'a' });
    for (const branch of ['nope', '--output=made', '', 'a\0']) {
      await assert.rejects(pathsIn(t.root, { kind: 'branch', branch }), /no branch/);
    }
    const { PATH } = process.env;
    process.env.PATH = t.root;
    await assert.rejects(
      pathsIn(t.root).finally(() => (process.env.PATH = PATH)),
      /git was not found/,
    );
  });
});
