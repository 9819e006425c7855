import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { type Script, useScripts } from '../../support/scripted';

const lines = (name: string, count: number) =>
  Array.from({ length: count }, (_, index) => `const ${name}${index} = ${index};\n`).join('');

describe('REVIEW', () => {
  const open = useScripts();
  const start = async (script: Script) => {
    const t = await open({ mode: 'review', files: { 'a.js': lines('a', 20), '.env': 'A=1\n' }, ...script });
    const git = (...args: string[]) =>
      execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args], {
        cwd: t.path('.'),
        stdio: 'pipe',
      });
    git('init');
    git('add', '.');
    git('commit', '-m', 'Start');
    return { t, git };
  };

  it('sends the diff with its line numbers and without secrets, and keeps the findings that have a place', async () => {
    const { t } = await start({
      replies: [
        '- a.js:11: off by one\n- a.js:400: invented\n- gone.js:1: invented',
        '- a.js:11: off by one\n- a.js:20: not shown',
      ],
    });
    t.write('a.js', lines('a', 20).replace('a10 = 10', 'a10 = 11'));
    t.write('.env', 'A=hunter2\n');
    const { findings, remarks } = await t.ask('Review.');
    assert.match(t.sent(), /-\| const a10 = 10;\n\+11\| const a10 = 11;/);
    assert.doesNotMatch(t.sent(), /hunter2/);
    assert.deepEqual(findings, [{ path: 'a.js', line: 11, text: 'a.js:11: off by one' }]);
    assert.match(t.sent(), /Not in this repository: a\.js:400, gone\.js\./);
    assert.match(remarks.join(), /a\.js:20/);
  });

  it('keeps a finding in a file whose path has spaces', async () => {
    const { t } = await start({ replies: ['- my app/b.js:2: off by one'] });
    t.write('my app/b.js', lines('b', 3));
    const { findings } = await t.ask('Review.');
    assert.deepEqual(findings, [{ path: 'my app/b.js', line: 2, text: 'my app/b.js:2: off by one' }]);
  });

  it('looks at the staged changes alone when asked', async () => {
    const { t, git } = await start({});
    t.write('staged.js', 'staged\n');
    git('add', 'staged.js');
    t.write('loose.js', 'loose\n');
    await t.go({ type: 'prompt', text: 'Review.', scope: { kind: 'staged' } });
    assert.deepEqual([t.sent().includes('staged.js'), t.sent().includes('loose.js')], [true, false]);
  });

  it('goes through a diff larger than the window in parts, missing no line', async () => {
    const { t } = await start({ model: { window: 2048 }, turnBudget: 2 });
    t.write('b.js', lines('b', 400));
    t.server.always(() => `- b.js:${t.server.requests.length}: point`);
    const { status, findings } = await t.ask('Review.');
    const all = t.server.requests.map((_, index) => t.sent(index)).join();
    assert.deepEqual([status, findings.length], ['done', t.server.requests.length]);
    assert.ok(t.server.requests.length > 2);
    for (const line of lines('b', 400).trim().split('\n')) assert.ok(all.includes(line), line);
  });

  it('names a staged secret to the user and not to the model, also when it is all there is', async () => {
    const { t, git } = await start({ replies: ['No findings.'] });
    const named = ['Left out of the diff (may hold secrets): .env.'];
    const review = async () => {
      await t.go({ type: 'prompt', text: 'Review.', scope: { kind: 'staged' } });
      return t.session.outcome();
    };
    t.write('.env', 'A=hunter2\n');
    git('add', '.');
    const alone = await review();
    assert.deepEqual([alone.failure?.code, alone.remarks], ['nothing_to_review', named]);
    t.write('b.js', 'b\n');
    git('add', '.');
    const { status, remarks } = await review();
    assert.deepEqual([status, remarks], ['done', named]);
    t.server.reply('Still none.');
    assert.deepEqual((await t.ask('Review again.')).remarks, named);
    assert.doesNotMatch(t.sent(), /hunter2|\.env/);
  });

  it('names what an attached diff leaves out', async () => {
    const { t } = await start({ replies: ['No findings.'] });
    const attach = () =>
      t.session.send({ type: 'attach', attachment: { kind: 'diff', scope: { kind: 'working' } } });
    t.write('.env', 'A=hunter2\n');
    await assert.rejects(attach(), /nothing that can be shown.*\.env/);
    t.write('b.js', 'b\n');
    await attach();
    assert.deepEqual((await t.ask('Review.')).remarks, ['Left out of the diff (may hold secrets): .env.']);
  });

  it('masks a key on both sides of the diff, in every part and when attached', async () => {
    const [old, fresh] = ['q7Vb2Lx9Rt4M', 'w8Zc1Hn6Kd3P'].map((half) => half + [...half].reverse().join(''));
    const { t } = await start({ model: { window: 2048 }, files: { 'z.js': `const apiKey = '${old}';\n` } });
    t.write('b.js', lines('b', 200));
    t.write('z.js', `const apiKey = '${fresh}';\n`);
    t.server.always('No findings.');
    await t.ask('Review.');
    assert.match(t.sent(), /-\| const apiKey = '\[masked:\w+\]';\n\+1\| const apiKey = '\[masked/);
    await t.session.send({ type: 'attach', attachment: { kind: 'diff', scope: { kind: 'working' } } });
    assert.doesNotMatch(readFileSync(t.log(), 'utf8'), new RegExp(`${old}|${fresh}`));
  });

  it('refuses 200,000 changed lines before any request', async () => {
    const { t } = await start({});
    t.write('b.js', lines('b', 200_000));
    assert.deepEqual(
      [(await t.ask('Review.')).failure?.code, t.server.requests.length],
      ['diff_too_large', 0],
    );
  });

  it('says so when there is nothing to review', async () => {
    const { t } = await start({});
    assert.deepEqual(
      [(await t.ask('Review.')).failure?.code, t.server.requests.length],
      ['nothing_to_review', 0],
    );
  });
});
