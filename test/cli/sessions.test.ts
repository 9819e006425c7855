import assert from 'node:assert/strict';
import { readdirSync, utimesSync } from 'node:fs';
import { calling, read } from '../support/scripted';
import { useCli } from './support';

describe('sessions in the terminal', () => {
  const start = useCli();

  it('deletes old sessions for REINS_RETENTION_DAYS, but not the one that is resumed', async () => {
    const t = await start();
    const ids = [(await t.run()).last.session, (await t.run()).last.session];
    for (const id of ids) utimesSync(t.path(`../state/sessions/${id}/log.jsonl`), 0, 0);
    t.env.REINS_RETENTION_DAYS = 'a week';
    assert.equal((await t.reins('resume', ids[0])).code, 2);
    t.env.REINS_RETENTION_DAYS = '7';
    await t.reins('resume', ids[0]);
    assert.deepEqual(readdirSync(t.path('../state/sessions')), [ids[0]]);
  });

  it('stops at Ready, and resumes with only an id', async () => {
    const t = await start({ 'a.txt': 'alpha\n' });
    t.server.reply(calling(read('a.txt')));
    const { code, last } = await t.run('--stop-at-ready');
    assert.deepEqual([code, last.status, last.evidence], [3, 'ready', []]);
    const resumed = await t.launch('resume', last.session, '--json', '--state-dir', t.stateDir).ended;
    assert.deepEqual([resumed.code, resumed.last.turns], [0, 2]);
    assert.match(t.server.requests[1].raw, /alpha/);
  });

  it('names the calls that wait at Ready', async () => {
    const t = await start({ 'a.txt': 'alpha\n' });
    t.server.reply(calling(read('a.txt')));
    const { session } = (await t.run('--stop-at-ready')).last;
    t.server.reply(calling(read('b.txt')));
    const { stderr } = await t.reins('resume', session, '--stop-at-ready');
    assert.match(stderr, /^ {2}1\. read_file \{"path":"b\.txt"\}$/m);
  });

  it('lists, amends and previews the context, and sends exactly the preview after a failure', async () => {
    const t = await start({ 'a.txt': 'alpha\n' });
    t.server.reply(calling(read('a.txt')), { status: 500, body: 'oops' });
    const id = (await t.run()).last.session;
    assert.equal((await t.reins('request', id)).stdout, `${t.server.requests[1].raw}\n`);

    const { items, window } = (await t.reins('context', id, '--json')).last;
    const item = items.find(({ kind }: { kind: string }) => kind === 'tool_result');
    assert.deepEqual(
      [window, item.state, item.pinned, item.label.includes('a.txt')],
      [8192, 'active', false, true],
    );
    await t.reins('amend', id, 'elide', item.id);
    assert.match((await t.reins('context', id)).stdout, /elided by the user/);
    const preview = (await t.reins('request', id)).stdout;
    assert.equal((await t.reins('resume', id)).code, 0);
    assert.deepEqual([preview, preview.includes('alpha')], [`${t.server.requests[2].raw}\n`, false]);
  });

  it('takes over the lock of a killed process at once, and respects that of a live one', async () => {
    const t = await start();
    t.server.reply({ hold: 'start' });
    const { child, ended } = t.launch('run', 'Hi', '--json', ...t.model, ...t.places);
    await t.server.received();
    const [{ id }] = (await t.reins('sessions', '--json')).last.sessions;
    assert.match((await t.reins('resume', id)).stderr, /open in another window or terminal/);
    child.kill('SIGKILL');
    await ended;
    assert.equal((await t.reins('resume', id)).stdout, 'Done.\n');
    assert.equal(t.server.requests[1].raw, t.server.requests[0].raw);
  });

  it('goes on hiding what the session was told to hide', async () => {
    const t = await start({ 'a.txt': 'alpha\n' });
    t.server.reply(calling(read('a.txt')));
    await t.reins('resume', (await t.run('--secret', 'a.txt', '--stop-at-ready')).last.session);
    assert.doesNotMatch(t.server.requests[1].raw, /alpha/);
  });

  it('renames, forks, exports and deletes', async () => {
    const t = await start();
    const id = (await t.run()).last.session;
    await t.reins('rename', id, 'Kept');
    const fork = (await t.reins('fork', id)).stdout.trim();
    await t.reins('delete', id);
    assert.match(
      (await t.reins('export', fork, '--html')).stdout,
      /<h1>Kept \(fork\)<\/h1>[^]*<p>Done\.<\/p>/,
    );
    assert.match((await t.reins('export', id)).stderr, /There is no session/);
  });
});
